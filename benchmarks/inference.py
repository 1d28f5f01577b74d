"""Do the intervals, the tests, the live interval and the planned power keep their promises in simulated studies?

python -m benchmarks.inference [coverage] [level] [live] [power] [scores] [--studies 2000]
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import stats

from benchmarks.simulated_studies import BANDIT, GAIN, GSLIM, RECOMMENDATIONS, draw_group, draw_scores, tally
from study_app.analysis.planning.assumptions import assumptions_from
from study_app.analysis.planning.power import Assumptions, effect_for_size, power
from study_app.analysis.stats.estimates import ALPHA, Estimate, Ratio, independent_difference
from study_app.analysis.stats.inference import Rule, contrasts, margin, p_value, pooled
from study_app.analysis.stats.ratios import difference, ratio, sides
from study_app.analysis.stats.sequential import live_margin, live_p
from study_app.settings.outcomes import AnalysisPlan
from study_app.tidy.flow import Flow
from study_app.tidy.manifest import Design
from study_app.tidy.measures import MEASURES
from study_app.tidy.tallies import Tallies

ARMS = ("gslim", "bandit")
PLAN = AnalysisPlan.of(
    Design(
        arms={arm: {} for arm in ARMS},
        scales=[{"id": "effort", "statements": ["a", "b", "c"]}],
        after=[
            {"id": "liking", "kind": "likert", "text": "?"},
            {"id": "hours", "kind": "number", "text": "?", "min": 0, "max": 168},
        ],
        comparison=[{"id": "variety", "text": "?"}],
    )
)
RULE = Rule(PLAN)
PAPERS = [name for name, measure in PLAN.measures.items() if measure.family == "paper"]
SCORES = [name for name in PLAN.measures if name not in PAPERS]
POPULATION = 300_000  # an arm, to find the true values
LOOKS_BEYOND_PLAN = 4


def study(rng, size, *, effect):
    """Draw a study like the paper's, or one in which all three recommenders are the same."""
    first, control = (GSLIM, GAIN) if effect else (BANDIT, BANDIT)
    return tally({"gslim": draw_group(rng, size, first, control), "bandit": draw_group(rng, size, BANDIT, control)})


def study_of_scores(rng, size, *, effect):
    """Draw a study with the outcomes that are not the paper's."""
    first, second = draw_scores(rng, (size,), 0.5 if effect else 0), draw_scores(rng, (size,))
    scores = {name: np.concatenate([first[name], second[name]]) for name in first}
    finishers = [int(each["finished"].sum()) for each in (first, second)]
    flows = {arm: Flow(completed=n, idle=size - n) for arm, n in zip(ARMS, finishers, strict=True)}
    nothing = np.zeros((2 * size, 0), int)
    return Tallies(np.repeat(ARMS, size), nothing, nothing, nothing, scores, flows)


def intervals(tallies, outcomes):
    """Return the cells by (outcome, recommender), and the contrasts by (outcome, first, second)."""
    measures = [PLAN.measures[name] for name in outcomes]
    cells = {(m.name, each): pooled(ratio(tallies, m, each), m) for m in measures for each in PLAN.having(m)}
    return cells | {(c.outcome, c.first, c.second): c for c in contrasts(tallies, RULE, outcomes)}


def coverage(rng, size, studies, population=POPULATION, draw=study, outcomes=PAPERS):
    """Return how often each interval holds the truth. A missing interval counts as a miss."""
    everyone = intervals(draw(rng, population, effect=True), outcomes)
    truth = {key: each.value if len(key) == 2 else each.difference for key, each in everyone.items()}
    hits = defaultdict(int)
    for _ in range(studies):
        for key, each in intervals(draw(rng, size, effect=True), outcomes).items():
            hits[key] += each.low is not None and each.low <= truth[key] <= each.high
    return {key: count / studies for key, count in hits.items()}


def level_of_scores(rng, size, studies):
    """Return how often each further outcome's tests reject under no effect."""
    rejected = defaultdict(int)
    for _ in range(studies):
        for each in contrasts(study_of_scores(rng, size, effect=False), RULE, SCORES):
            rejected[each.outcome, each.first, each.second] += each.p is not None and each.p < ALPHA
    return {key: count / studies for key, count in rejected.items()}


def running_estimates(first, second=None):
    """Return Welch's estimate, or that of one sample, after 2, 3, ... participants an arm: studies × looks."""
    count = np.arange(2, first.shape[1] + 1)

    def mean_and_variance(values):
        sums, squares = values.cumsum(axis=1)[:, 1:], np.square(values).cumsum(axis=1)[:, 1:]
        return sums / count, np.maximum(squares - sums**2 / count, 0) / (count - 1) / count

    (a, of_a), (b, of_b) = mean_and_variance(first), (0, 0) if second is None else mean_and_variance(second)
    variance = np.where(of_a + of_b > 1e-12, of_a + of_b, np.nan)
    df = (count - 1) * variance**2 / (of_a**2 + of_b**2)
    return Estimate(a - b, np.sqrt(variance), df, count, spread=np.nan)


def live_scores(rng, size, studies):
    """Under no effect, look after every two finishers up to four times the plan. Return how often it ever misleads."""
    first, second = (draw_scores(rng, (studies, LOOKS_BEYOND_PLAN * size)) for _ in ARMS)
    for each in (first, second):
        each["seconds"] = np.log(each["seconds"])
    estimates = {(name, *ARMS): running_estimates(first[name], second[name]) for name in SCORES}
    estimates["variety", "gslim", "gain"] = running_estimates(first["variety"] - first["gain.variety"])
    return {key: float((live_p(each, size) < ALPHA).any(axis=1).mean()) for key, each in estimates.items()}


def level(rng, size, studies):
    """Return how often each test rejects under no effect; also any after Holm's adjustment, and one per answer."""
    rejected = defaultdict(int)
    for _ in range(studies):
        tallies = study(rng, size, effect=False)
        tested = [each for each in contrasts(tallies, RULE, PAPERS) if each.p is not None]
        for each in tested:
            rejected[each.outcome, each.first, each.second] += each.p < ALPHA
        rejected["holm"] += any(each.p_holm < ALPHA for each in tested)
        a, b = (side.value for side in sides(tallies, MEASURES["positive"], ARMS))
        naive_error = np.sqrt((a + b) * (1 - (a + b) / 2) / (size * RECOMMENDATIONS))
        rejected["per answer"] += abs(a - b) > stats.norm.isf(ALPHA / 2) * naive_error
    return {key: count / studies for key, count in rejected.items()}


def estimated(tallies, outcome, *pair):
    return difference(pair, *sides(tallies, MEASURES[outcome], pair))


def live(rng, size, studies, outcome="positive", pair=ARMS):
    """Under no effect, look after every two finishers up to the plan, then after every ten to four times the plan."""
    last = LOOKS_BEYOND_PLAN * size
    place = np.tile(np.arange(last), 2)
    wrong, wrong_ordinary, widths = 0, 0, []
    for _ in range(studies):
        tallies = study(rng, last, effect=False)
        excluded = excluded_ordinary = False
        for seen in (*range(2, size), *range(size, last + 1, 5)):
            estimate = estimated(tallies.only(place < seen), outcome, *pair)
            if not (estimate and estimate.varies):
                continue
            reach = live_margin(estimate, size)
            excluded |= reach is not None and abs(estimate.value) > reach
            if seen <= size and not excluded_ordinary:
                excluded_ordinary = p_value(estimate) < ALPHA
            if seen == size and reach:
                widths.append(reach / margin(estimate))
        wrong, wrong_ordinary = wrong + excluded, wrong_ordinary + excluded_ordinary
    return {"wrong": wrong / studies, "ordinary": wrong_ordinary / studies, "width": float(np.mean(widths))}


def stated_power(rng, size, studies):
    """Return (planned, simulated) power, for beta-binomial answers that follow the stated assumptions exactly."""
    results = {}
    for baseline, icc, wanted in ((0.526, 0.05, 0.8), (0.526, 0.3, 0.8), (0.15, 0.15, 0.9), (0.3, 0.15, 0.5)):
        assumed = Assumptions(MEASURES["positive"], baseline, RECOMMENDATIONS, icc, dropout=0)
        levels = np.array([baseline + effect_for_size(assumed, size, wanted).effect, baseline])[:, None]
        chances = rng.beta(levels * (1 / icc - 1), (1 - levels) * (1 / icc - 1), (studies, 2, size))
        shown = np.full(size, RECOMMENDATIONS)
        estimates = [
            independent_difference(Ratio(a, shown), Ratio(b, shown)) for a, b in rng.binomial(RECOMMENDATIONS, chances)
        ]
        results[f"baseline {baseline}, ICC {icc}"] = wanted, np.mean([p_value(each) < ALPHA for each in estimates])
    return results


def pilot_power(rng, size, studies, population=POPULATION):
    """Return (planned, simulated) power for every contrast with gslim, planned from a very large pilot."""
    better = replace(GSLIM, unknown=0.35, positive_if_known=0.85, positive_if_unknown=0.5)

    def draw(people):
        return tally({"gslim": draw_group(rng, people, better), "bandit": draw_group(rng, people, BANDIT)})

    pilot, planned, found = draw(population), {}, defaultdict(int)
    for each in contrasts(pilot, RULE, PAPERS):
        if each.first == "gslim":
            assumed = assumptions_from(pilot, MEASURES[each.outcome], (each.first, each.second), dropout=0, rating_sd=1)
            planned[each.outcome, each.first, each.second] = power(assumed, each.difference, size)
    for _ in range(studies):
        tallies = draw(size)
        for key in planned:
            estimate = estimated(tallies, *key)
            found[key] += bool(estimate and estimate.varies and p_value(estimate) < ALPHA)
    return {key: (planned[key], found[key] / studies) for key in planned}


def _span(shares):
    return f"{min(shares):.1%} to {max(shares):.1%}"


def report(part, rng, size, studies):
    if part == "coverage":
        covered = coverage(rng, size, studies)
        for name, length in (("cells", 2), ("contrasts", 3)):
            shares = [share for key, share in covered.items() if len(key) == length]
            yield f"Coverage of {len(shares)} {name}", _span(shares)
    elif part == "level":
        rejected = level(rng, size, studies)
        yield "False positives of a test that ignores participants", f"{rejected.pop('per answer'):.1%}"
        yield "Any false positive after Holm's adjustment", f"{rejected.pop('holm'):.1%}"
        yield f"False positives of each of {len(rejected)} tests", _span(rejected.values())
    elif part == "live":
        for outcome, pair in (("positive", ARMS), ("positive", ("gslim", "gain")), ("positive_among_unknown", ARMS)):
            seen = live(rng, size, studies, outcome, pair)
            yield (
                f"Live interval ever excludes zero: {outcome}, {' − '.join(pair)}",
                f"{seen['wrong']:.1%}, at {seen['width']:.2f} × the width (a watched p-value: {seen['ordinary']:.1%})",
            )
    elif part == "scores":
        covered = coverage(rng, size, studies, draw=study_of_scores, outcomes=SCORES)
        rejected, watched = level_of_scores(rng, size, studies), live_scores(rng, size, studies)
        for name in SCORES:
            cells, differences = ([v for k, v in covered.items() if k[0] == name and len(k) == n] for n in (2, 3))
            once, ever = (max(v for k, v in each.items() if k[0] == name) for each in (rejected, watched))
            yield (
                name,
                f"cells cover {_span(cells)}, contrasts {_span(differences)}; false positives {once:.1%}, "
                f"and {ever:.1%} watched live",
            )
    else:
        for name, check in (("stated assumptions", stated_power), ("a pilot", pilot_power)):
            gaps = [abs(planned - simulated) for planned, simulated in check(rng, size, studies).values()]
            yield f"Largest gap in power, {len(gaps)} plans from {name}", f"{100 * max(gaps):.1f} points"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["coverage", "level", "live", "power", "scores"])
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 50])
    arguments = parser.parse_args()
    print(f"| Check, over {arguments.studies:,} simulated studies | People an arm | Result |\n| --- | --- | --- |")
    for part in arguments.parts:
        for size in arguments.sizes:
            for check, result in report(part, np.random.default_rng(size), size, arguments.studies):
                print(f"| {check} | {size} | {result} |", flush=True)
