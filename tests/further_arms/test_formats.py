"""The methods for grids, pairs and searches against their definitions."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.stats import logistic

from tests.further_arms.test_maths import PLAIN, ridge
from tests.models.direct import best_of, dense, random_ratings
from trainer.arms import Answers, Training
from trainer.arms.contract import synthetic_ratings
from trainer.arms.features import pair_features
from trainer.arms.questionnaires import dynamic, greedy_slim
from trainer.arms.recommenders import regression
from trainer.formats import EQUAL, NONE, PICKED, RATING, Grid, Pair, Search
from trainer.models import greedy_answers, question_search

RATINGS = synthetic_ratings(300, 45)


def one_user(format, items, coded):
    return Answers(np.array([items]), np.array([coded], np.float32), np.zeros(1, np.uint64), format=format)


def answer_columns(x, question):
    """Users × answers, written out from the formats' descriptions."""
    if len(question) == 1:
        return (x[:, question] >= 4).astype(float)

    def choice(left, right):
        if left and right:
            return [left > right, right > left, left == right]
        return [left >= 4, right >= 4, False]

    return np.array([choice(*stars) for stars in x[:, question]], float)


def direct_greedy(x, questions, l1, lf, count):
    """Each round solves every open question's rows against the whole residual, and computes the loss itself."""
    residual, chosen, rows = x.copy(), [], []
    columns = [answer_columns(x, question) for question in questions]
    for _ in range(count):
        drops, options = np.zeros(len(questions)), {}
        for number, (question, f) in enumerate(zip(questions, columns, strict=True)):
            if not set(question) & set(np.ravel(chosen)):
                w = np.maximum(f.T @ residual - l1 / 2, 0) / np.maximum(lf + f.sum(axis=0), 1)[:, None]
                w[:, question] = 0
                after = ((residual - f @ w) ** 2).sum() + lf * (w**2).sum() + l1 * w.sum()
                drops[number], options[number] = (residual**2).sum() - after, w
        best = best_of(drops, list(options))
        residual -= columns[best] @ options[best]
        chosen.append(questions[best])
        rows.append(options[best])
    return chosen, np.array(rows)


@pytest.mark.parametrize(("seed", "l1", "lf", "memory"), [(0, 0, 0, 10**9), (1, 8, 1, 0), (2, 2, 64, 2000)])
@pytest.mark.parametrize("format", [Grid(4), Pair()], ids=["grid", "pair"])
def test_greedy_slim_equals_a_direct_implementation(monkeypatch, format, seed, l1, lf, memory):
    monkeypatch.setattr(greedy_answers, "MEMORY", memory)
    matrix = random_ratings(seed, 120, 22, stars="half")
    training, size = Training(matrix, 8, control=2, format=format), 2 if format == Pair() else 1
    questions = [list(each) for each in combinations(np.flatnonzero(training.askable), size)]
    chosen, rows = direct_greedy(dense(matrix), questions, l1, lf, 8 // size)
    method = greedy_slim.GreedySlim(greedy_slim.GreedySlim.fit(training, {"l1": l1, "lf": lf}))
    items = method.arrays["questions"]
    assert items.tolist() == np.ravel(chosen).tolist()

    coded = format.respond(dense(matrix)[:, items].reshape(120, -1, format.size)).reshape(120, -1)
    answers = Answers(np.tile(items, (120, 1)), coded, np.zeros(120, np.uint64), format=format)
    expected = sum(answer_columns(dense(matrix), question) @ w for question, w in zip(chosen, rows, strict=True))
    assert_allclose(method.scores(answers), expected, atol=1e-5)


def test_pairs_come_from_the_items_of_the_first_unpenalised_grids(monkeypatch):
    monkeypatch.setattr(greedy_slim, "SPARE_ITEMS", 3)
    questions = greedy_slim.question_set(Training(csr_array(RATINGS), 4, format=Pair()))
    first, _ = direct_greedy(RATINGS.astype(float), [[item] for item in range(45)], 0, 0, 7)
    assert questions.items.tolist() == [list(pair) for pair in combinations(sorted(np.ravel(first)), 2)]


def test_the_partner_in_a_pair_is_the_best_by_leave_one_out_ndcg():
    ratings = synthetic_ratings(150, 18, 1)
    gains, discount = 2**ratings - 1, 1 / np.log2(np.arange(10) + 2)

    def features(partner):
        return pair_features(ratings.T, np.zeros(150) if partner == NONE else ratings[:, partner])

    def ndcg(pair):
        inputs, allowed, values = answer_columns(ratings, pair), np.delete(gains, pair, axis=1), []
        for user in np.flatnonzero(allowed.any(axis=1)):
            scores = ridge(inputs, allowed, np.arange(150) != user, question_search.PENALTY, inputs[user])
            found, best = allowed[user, np.argsort(-scores)[:10]], -np.sort(-allowed[user])[:10]
            values.append(found @ discount / (best @ discount))
        return np.mean(values)

    pools = [(np.ones(18, bool), 1)]
    first, second = question_search.choose_questions(features, np.arange(18), gains, pools, 2, stage=2, paired=True)
    merits = {item: ndcg([first, item]) for item in range(18) if item != first}
    assert merits[second] > max(merits.values()) - 0.003 > np.median(list(merits.values()))  # the search approximates


def fitted(format, **changes):
    return regression.Regression(
        regression.Regression.fit(Training(csr_array(RATINGS), 4, format=format), PLAIN | changes)
    )


@pytest.mark.parametrize("with_likelihood", [1000, 2])
@pytest.mark.parametrize(("format", "coded"), [(Grid(4), [PICKED, 0, 0, PICKED]), (Pair(), [0, PICKED, EQUAL, EQUAL])])
def test_regression_reads_picks_and_choices_also_of_rare_items(monkeypatch, format, coded, with_likelihood):
    monkeypatch.setattr(regression, "WITH_LIKELIHOOD", with_likelihood)
    reader, items = fitted(format), [1, 7, 20, 40]
    panel = RATINGS[np.random.default_rng(0).permutation(300)]
    questions = np.reshape(items, (-1, 2 if format == Pair() else 1))
    inputs = np.hstack([answer_columns(panel, question) for question in questions])
    own = [0, 1, 0, 0, 0, 1] if format == Pair() else [1, 0, 0, 1]
    expected = ridge(inputs, reader.arrays["users"] @ reader.arrays["items"].T, 1, PLAIN["shrinkage"], own)
    assert_allclose(reader.scores(one_user(format, items, coded))[0], expected, atol=1e-3)


def test_the_likelihood_of_a_choice_follows_from_who_knows_and_likes_what():
    reader, items = fitted(Pair()), np.array([3, 4])
    (a, b), (x, y) = (reader.arrays[name][reader.arrays["slots"][items]] for name in ("chance", "stars"))
    noise = reader.arrays["noise"] / regression.LOGISTIC_SLOPE
    higher, lower = (logistic.sf(0.5, gap, noise * 2**0.5) for gap in (x - y, y - x))
    left = a * b * higher + a * (1 - b) * logistic.sf(3.5, x, noise)
    right = a * b * lower + b * (1 - a) * logistic.sf(3.5, y, noise)
    equal = a * b * (1 - higher - lower)
    answers = [(PICKED, 0), (0, PICKED), (EQUAL, EQUAL), (0, 0)]
    for coded, chance in zip(answers, [left, right, equal, 1 - left - right - equal], strict=True):
        assert_allclose(reader.weights(Pair(), items, np.float32(coded), 1), chance / chance.sum(), atol=1e-6)


def test_naming_favourites_does_not_make_one_resemble_those_who_like_everything():
    items, coded = np.array([0, 3, 6]), np.full(3, PICKED, np.float32)
    likes = fitted(Search(3)).arrays["likes"]
    named, picked = (fitted(format).weights(format, items, coded, 1) @ likes for format in (Search(3), Grid(3)))
    assert named < picked
    scores = fitted(Search(3), sharpness=0.3).scores(one_user(Search(3), items, coded))[0]
    assert scores[9::3].mean() > 3 * scores[10::3].mean()


def dynamic_with_every_user(monkeypatch, format, **changes):
    monkeypatch.setattr(dynamic, "_thin", lambda weights, draws: (np.arange(len(weights)), weights))
    parameters = {name: parameter.grid[0] for name, parameter in dynamic.Dynamic.space_for(format).items()}
    training = Training(csr_array(RATINGS), 2 * format.size, format=format, pools=("all", "long_tail"))
    return dynamic.Dynamic(dynamic.Dynamic.fit(training, parameters | changes))


@pytest.mark.parametrize(("caution", "picked"), [(0, []), (0, [0, 2]), (1, []), (1, [0, 2])])
def test_each_item_of_a_dynamic_grid_adds_most_explained_variance_for_its_cost(monkeypatch, caution, picked):
    method = dynamic_with_every_user(monkeypatch, Grid(4), caution=caution)
    arrays, shown, picks = method.arrays, method.arrays["opening"], np.isin(np.arange(4), picked)
    chance, is_open = arrays["chance"].astype(float), ~np.isin(arrays["candidates"], shown)
    asked = chance[arrays["slots"][shown]]
    weights = np.where(picks[:, None], asked, 1 - asked).prod(axis=0)
    joint = np.cov(np.vstack([chance, arrays["tastes"].T]), aweights=weights, ddof=0)
    among, with_taste, means = joint[:45, :45], joint[:45, 45:], np.average(chance, axis=1, weights=weights)
    np.fill_diagonal(among, means * (1 - means) + dynamic.LEAST_VARIANCE)  # a pick is 0 or 1, not its chance
    gains = np.average(arrays["users"] @ arrays["items"].T, axis=0, weights=weights)[arrays["candidates"]] * is_open
    cost = sum((gains * pool / np.sort(gains * pool)[-10:].mean()) ** 4 for pool in arrays["pools"])

    def explained(grid):
        return np.trace(with_taste[grid].T @ np.linalg.solve(among[np.ix_(grid, grid)], with_taste[grid]))

    grid = []
    for _ in range(4):
        left = [item for item in np.flatnonzero(is_open) if item not in grid]
        grid.append(
            max(left, key=lambda item: (explained([*grid, item]) - explained(grid)) / np.exp(caution * cost[item]))
        )
    assert method.questions(one_user(Grid(4), shown, PICKED * picks))[0].tolist() == arrays["candidates"][grid].tolist()


@pytest.mark.parametrize(("familiarity", "stars"), [(0, [5, 0]), (0.45, [0, 2]), (2, [4, 4])])
def test_a_dynamic_question_explains_most_variance_times_its_familiarity(monkeypatch, familiarity, stars):
    method = dynamic_with_every_user(monkeypatch, RATING, familiarity=familiarity)
    arrays, items = method.arrays, np.array([0, 1])
    weights = method.weights(RATING, items, np.float32(stars), 1).astype(float)

    def merit(slot):
        knowing = weights * arrays["chance"][slot]
        known, overall = knowing.sum(), weights @ arrays["tastes"]
        groups = [(share.sum(), share @ arrays["tastes"] / share.sum()) for share in (knowing, weights - knowing)]
        between = sum(size * ((mean - overall) ** 2).sum() for size, mean in groups)
        # Among those who know it, a regression of taste on the rating.
        with_taste = np.cov(arrays["stars"][slot], arrays["tastes"].T, aweights=knowing, ddof=0)[0, 1:]
        return (between + known * (with_taste**2).sum() / arrays["variances"][slot]) * known**familiarity

    expected = arrays["candidates"][np.argsort([-merit(slot) for slot in range(45)])]
    assert method.questions(one_user(RATING, items, stars))[0, :10].tolist() == expected[:10].tolist()
