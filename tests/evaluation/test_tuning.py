"""Splits, the search, and what tuning may and may not see."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from scipy.sparse import csr_array

from trainer.arms import Parameter, Training, Unsuitable
from trainer.arms.contract import interview, synthetic_ratings
from trainer.arms.questionnaires.greedy_slim import GreedySlim
from trainer.arms.recommenders import bandit
from trainer.errors import InputError
from trainer.evaluation import replay, tuning
from trainer.evaluation.early_stopping import EarlyStopping
from trainer.evaluation.experiment import Experiment, evaluate
from trainer.evaluation.recipe import Recipe
from trainer.evaluation.search import best_first, search
from trainer.evaluation.splits import hold_out, set_aside, validation_folds
from trainer.evaluation.tuning import Aim, fit_arms
from trainer.options.arms import ArmOptions

RATINGS = synthetic_ratings(200, 50)
MATRIX = csr_array(RATINGS)
AIM = Aim(5, 5, ("long_tail",))


def test_a_tenth_of_the_users_are_held_out_whole():
    kept, test = hold_out(MATRIX, seed=0)
    assert np.array_equal(test.known.toarray(), RATINGS[test.rows])
    assert np.array_equal(kept.toarray(), np.delete(RATINGS, test.rows, axis=0))
    assert (len(test), len(hold_out(MATRIX, 0, most=7)[1])) == (20, 7)
    assert set(test.rows) != set(hold_out(MATRIX, seed=1)[1].rows)


@pytest.mark.parametrize(("users", "sizes"), [(18, [3] * 5), (200, [40] * 5), (5436, [1087] * 3), (20_000, [3000])])
def test_fewer_users_get_more_folds(users, sizes):
    folds = validation_folds(csr_array(np.ones((users, 1))), seed=0)
    assert [(len(held), kept.shape[0]) for kept, held in folds] == [(size, users - size) for size in sizes]
    assert len({row for _, held in folds for row in held.rows}) == sum(sizes)


def test_a_fifth_of_each_users_ratings_is_set_aside():
    test = hold_out(MATRIX, seed=0)[1]
    aside = set_aside(test, seed=0)
    assert np.array_equal((aside.known + aside.targets).toarray(), RATINGS[test.rows])
    assert np.diff(aside.targets.indptr).tolist() == [max(1, round(n / 5)) for n in np.diff(test.known.indptr)]
    assert set_aside(test, seed=1).targets.indices.tolist() != aside.targets.indices.tolist()


@pytest.mark.parametrize("peak", [(0, 0), (19, 19), (7, 13), (10, 1)])
def test_the_search_finds_a_peak_in_a_fraction_of_the_grid(peak):
    scores = search([20, 20], lambda point: -float(np.hypot(*np.subtract(point, peak))))
    assert best_first(scores)[0] == peak
    assert len(scores) <= 50


def test_the_search_passes_over_unusable_points():
    assert best_first(search([20], lambda point: point[0] if point[0] < 12 else None))[0] == (11,)
    assert len(search([6, 7], lambda point: None, exhaustive=True)) == 42


def test_early_stopping_gives_up_on_clear_losers_only_and_finds_the_best_of_a_full_comparison():
    rng = np.random.default_rng(0)
    ease = rng.random((2, 3000))  # of each user, for every setting alike
    ease[1, ::7] = np.nan
    merits = [0.05, 0, 0.049, 0.06, 0.03]
    settings = [ease + merit + rng.normal(0, 0.1, ease.shape) for merit in merits]
    stopping = EarlyStopping(3000)
    scores, users = zip(*(stopping.judge(np.hsplit(values, 6)) for values in settings), strict=True)
    assert users == (3000, 500, 3000, 3000, 500)
    in_full = [np.nanmean(values, axis=1).mean() for values in settings]
    assert scores == pytest.approx(in_full, abs=0.01)
    assert (np.argmax(scores), max(scores)) == (np.argmax(in_full), pytest.approx(max(in_full)))


class Watched(GreedySlim):
    """Greedy SLIM with a dial: at 0 it is unusable, and at 2 it ranks backwards."""

    space: ClassVar = {"dial": Parameter([0, 1, 2])}
    seen: ClassVar = []

    @classmethod
    def fit(cls, training, parameters):
        cls.seen.append(training)
        if not parameters["dial"]:
            raise Unsuitable("turn the dial.")
        arrays = super().fit(training, {"l1": 1, "lf": 1})
        return arrays | {"weights": arrays["weights"] if parameters["dial"] == 1 else 1 / (1 + arrays["weights"])}


class Short(Watched):
    @classmethod
    def fit(cls, training, parameters):
        if parameters["dial"] == 1 and training.questions > AIM.questions:
            raise Unsuitable("too few questions.")
        return super().fit(training, parameters)


def watched(**parameters):
    Watched.seen.clear()
    return ArmOptions(method="tests.evaluation.test_tuning:Watched", parameters=parameters)


def test_tuning_takes_the_best_usable_value_and_shares_g_across_the_grid():
    fitted = fit_arms([Recipe.of("mine", watched())], Training(MATRIX, 5), AIM, exhaustive=True)["mine"]
    assert fitted.parameters == {"dial": 1}
    assert [(trial.score is None, trial.users) for trial in fitted.trials] == [(True, 0), (False, 200), (False, 200)]
    folds = Watched.seen[:-1]
    assert (len(folds), len({id(training.gram) for training in folds})) == (11, 5)
    assert Watched.seen[-1].matrix is MATRIX


def test_tuning_fits_for_the_aims_questions_and_spares_a_hopeless_value_its_other_folds():
    fitted = fit_arms([Recipe.of("mine", watched())], Training(MATRIX, 20), AIM)["mine"]
    assert (fitted.parameters, [trial.users for trial in fitted.trials]) == ({"dial": 1}, [0, 200, 40])
    assert [training.questions for training in Watched.seen] == [5] * 7 + [20]


def test_the_best_value_that_allows_all_questions_is_fitted():
    options = ArmOptions(method="tests.evaluation.test_tuning:Short")
    fitted = fit_arms([Recipe.of("mine", options)], Training(MATRIX, 20), AIM)["mine"]
    assert fitted.parameters == {"dial": 2}


def test_a_fixed_value_is_not_tuned_and_is_refused_if_unusable():
    assert fit_arms([Recipe.of("mine", watched(dial=2))], Training(MATRIX, 5), AIM)["mine"].trials == []
    assert len(Watched.seen) == 1
    with pytest.raises(InputError, match='"mine" cannot be fitted: turn the dial'):
        fit_arms([Recipe.of("mine", watched(dial=0))], Training(MATRIX, 5), AIM)


def test_no_fit_sees_a_test_user():
    evaluation = evaluate(MATRIX, Experiment({"mine": watched()}, questions=[3], protocols=["paper"]))
    tested = {row.tobytes() for row in RATINGS[evaluation.users]}
    assert len(tested) == 20
    assert len(Watched.seen) == 8
    assert not tested & {row.tobytes() for training in Watched.seen for row in training.matrix.toarray()}


def test_a_replay_in_batches_is_the_interview_that_participants_get(monkeypatch):
    monkeypatch.setattr(replay, "BATCH_SIZES", (7, 7))
    kept, test = hold_out(MATRIX, seed=0)
    test.seeds[:] = np.arange(len(test))
    options = ArmOptions(parameters={"rank": 5, "sigma": 1}, novelty=0.5)
    arm = fit_arms([Recipe.of("bandit", options)], Training(kept, 5, control=3), AIM)["bandit"].arm
    checkpoints = [replay.Checkpoint(questions, "long_tail") for questions in (5, 2)]
    ratings = RATINGS[test.rows]
    for checkpoint, measures in replay.replay(arm, test, checkpoints, [4]).items():
        answers = interview(arm, ratings, checkpoint.questions)
        items = arm.recommend(answers, arm.popularity.long_tail, 4).items
        assert measures["precision@4"] == pytest.approx((np.take_along_axis(ratings, items, axis=1) > 0).mean(axis=1))
        assert measures["known"] == pytest.approx((answers.ratings > 0).mean(axis=1))
        assert measures["popularity"] == pytest.approx((kept.toarray() > 0).sum(axis=0)[items].mean(axis=1))


def test_until_known_stops_each_user_where_they_would_stop_alone():
    kept, test = hold_out(MATRIX, seed=0)
    options = ArmOptions(format="grid", grid_size=3, questions=4, until_known=2, parameters={"rank": 5, "sigma": 1})
    arm = fit_arms([Recipe.of("bandit", options)], Training(kept, 5), AIM)["bandit"].arm
    end = replay.Checkpoint(4, "all")
    measures = replay.replay(arm, test, [end], [5])[end]
    assert len(set(measures["pages"])) > 2
    for user, pages in enumerate(measures["pages"].astype(int)):
        picks = interview(arm, RATINGS[test.rows[[user]]], 4, int(test.seeds[user])).ratings > 0
        assert pages == min([4, *(page for page in range(1, 5) if picks[:, : 3 * page].sum() >= 2)])
        fixed = replay.Checkpoint(pages, "all")
        alone = replay.replay(replace(arm, until_known=None), test[user : user + 1], [fixed], [5])[fixed]
        assert {name: values[user] for name, values in measures.items()} == pytest.approx(
            {name: values[0] for name, values in alone.items()}
        )


def test_a_pairing_is_tuned_by_the_lists_of_its_own_recommender():
    def fitted(recommender):
        options = ArmOptions(recommender=recommender, parameters={"l1": 1})
        return fit_arms([Recipe.of("gslim", options)], Training(MATRIX, 5), AIM)["gslim"]

    alone, both = fitted("ease"), fitted(["ease", "itemknn"])
    assert all(len({trial.parameters[key] for trial in alone.trials}) > 3 for key in ("lf", "penalty"))
    assert alone.parameters == max(alone.trials, key=lambda trial: trial.score).parameters
    assert list(both.arms) == ["ease", "itemknn"]
    assert both.parameters.items() > alone.parameters.items()


def test_arms_of_different_lengths_share_nothing_that_depends_on_the_length():
    recipes = [
        Recipe.of(name, ArmOptions(method="bandit", questions=pages, parameters={"rank": 5, "sigma": 1}))
        for name, pages in (("short", 2), ("long", 7))
    ]
    fitted = fit_arms(recipes, Training(MATRIX, 5), AIM)
    assert [each.arm.questionnaire.arrays["favourites"].shape[1] for each in fitted.values()] == [2, 7]


def test_large_data_is_tuned_on_a_part_with_the_same_short_head_and_then_fitted_whole(monkeypatch):
    monkeypatch.setattr(tuning, "TUNING_ITEMS", 30)
    monkeypatch.setattr(bandit, "TUNING_USERS", 50)
    seen, scores = set(), bandit.WeightedUsers.scores

    def watching(self, answers):
        seen.add((len(self.arrays["users"]), len(self.arrays["items"])))
        return scores(self, answers)

    monkeypatch.setattr(bandit.WeightedUsers, "scores", watching)
    recipes = [Recipe.of("bandit", ArmOptions(parameters={"rank": 5})), Recipe.of("mine", watched())]
    training = Training(MATRIX, 5)
    arrays = fit_arms(recipes, training, AIM)["bandit"].arm.recommender.arrays
    assert (seen, len(arrays["users"]), len(arrays["items"])) == ({(50, 30)}, 200, 50)
    assert {each.matrix.shape[1] for each in Watched.seen} == {50}
    heads = [np.count_nonzero(~fold.popularity.long_tail) for fold, _ in tuning._folds(training, True)]
    assert heads == pytest.approx([np.count_nonzero(~training.popularity.long_tail)] * 5, abs=1)
