"""Do the intervals, the tests, the live interval and the planned power keep their promises in simulated studies?

python -m benchmarks.inference [coverage] [level] [live] [power] [--studies 2000]
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import stats

from benchmarks.simulated_studies import BANDIT, GAIN, GSLIM, RECOMMENDATIONS, draw_group, tally
from study_app.analysis.live import live_contrast
from study_app.analysis.measures import difference, outcomes_of, ratio, sides
from study_app.analysis.planning.assumptions import assumptions_from
from study_app.analysis.planning.power import Assumptions, effect_for_size, power
from study_app.analysis.stats.estimates import ALPHA, Ratio, independent_difference
from study_app.analysis.stats.inference import Rule, contrasts, margin, p_value, pooled
from study_app.settings.analysis import AnalysisOptions

ARMS = ("gslim", "bandit")
RULE = Rule(AnalysisOptions())
CELLS = [(outcome, name) for name in (*ARMS, "gain") for outcome in outcomes_of(name)]
POPULATION = 300_000  # an arm, to find the true values
LOOKS_BEYOND_PLAN = 4


def study(rng, size, *, effect):
    """Draw a study like the paper's, or one in which all three recommenders are the same."""
    first, control = (GSLIM, GAIN) if effect else (BANDIT, BANDIT)
    return tally({"gslim": draw_group(rng, size, first, control), "bandit": draw_group(rng, size, BANDIT, control)})


def coverage(rng, size, studies, population=POPULATION):
    """Return how often each interval holds the truth. A missing interval counts as a miss."""
    everyone = study(rng, population, effect=True)
    truth = {cell: ratio(everyone, *cell).value for cell in CELLS}
    for each in contrasts(everyone, ARMS, RULE):
        truth[each.outcome, each.first, each.second] = each.difference
    hits = defaultdict(int)
    for _ in range(studies):
        tallies = study(rng, size, effect=True)
        found = {cell: pooled(ratio(tallies, *cell), cell[0]) for cell in CELLS}
        found |= {(c.outcome, c.first, c.second): c for c in contrasts(tallies, ARMS, RULE)}
        for key, each in found.items():
            hits[key] += each.low is not None and each.low <= truth[key] <= each.high
    return {key: count / studies for key, count in hits.items()}


def level(rng, size, studies):
    """Return how often each test rejects under no effect; also any after Holm's adjustment, and one per answer."""
    rejected = defaultdict(int)
    for _ in range(studies):
        tallies = study(rng, size, effect=False)
        tested = [each for each in contrasts(tallies, ARMS, RULE) if each.p is not None]
        for each in tested:
            rejected[each.outcome, each.first, each.second] += each.p < ALPHA
        rejected["holm"] += any(each.p_holm < ALPHA for each in tested)
        a, b = (side.value for side in sides(tallies, "positive", *ARMS))
        naive_error = np.sqrt((a + b) * (1 - (a + b) / 2) / (size * RECOMMENDATIONS))
        rejected["per answer"] += abs(a - b) > stats.norm.isf(ALPHA / 2) * naive_error
    return {key: count / studies for key, count in rejected.items()}


def live(rng, size, studies, outcome="positive", pair=ARMS):
    """Under no effect, look after every two finishers up to the plan, then after every ten to four times the plan."""
    options = AnalysisOptions(outcome=outcome, contrast=pair, planned_per_arm=size)
    last = LOOKS_BEYOND_PLAN * size
    place = np.tile(np.arange(last), 2)
    wrong, wrong_ordinary, widths = 0, 0, []
    for _ in range(studies):
        tallies = study(rng, last, effect=False)
        excluded = excluded_ordinary = False
        for seen in (*range(2, size), *range(size, last + 1, 5)):
            so_far = tallies.only(place < seen)
            interval = live_contrast(so_far, options, ARMS)
            excluded |= interval is not None and not interval.low <= 0 <= interval.high
            needed = seen == size or (seen < size and not excluded_ordinary)
            if needed and (estimate := difference(so_far, outcome, *pair)) and estimate.varies:
                excluded_ordinary |= p_value(estimate) < ALPHA
                if seen == size and interval:
                    widths.append((interval.high - interval.low) / (2 * margin(estimate)))
        wrong, wrong_ordinary = wrong + excluded, wrong_ordinary + excluded_ordinary
    return {"wrong": wrong / studies, "ordinary": wrong_ordinary / studies, "width": float(np.mean(widths))}


def stated_power(rng, size, studies):
    """Return (planned, simulated) power, for beta-binomial answers that follow the stated assumptions exactly."""
    results = {}
    for baseline, icc, wanted in ((0.526, 0.05, 0.8), (0.526, 0.3, 0.8), (0.15, 0.15, 0.9), (0.3, 0.15, 0.5)):
        assumed = Assumptions("positive", baseline, RECOMMENDATIONS, icc, dropout=0)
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
    for each in contrasts(pilot, ARMS, RULE):
        if each.first == "gslim":
            assumed = assumptions_from(pilot, each.outcome, (each.first, each.second), dropout=0, rating_sd=1)
            planned[each.outcome, each.first, each.second] = power(assumed, each.difference, size)
    for _ in range(studies):
        tallies = draw(size)
        for key in planned:
            estimate = difference(tallies, *key)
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
    else:
        for name, check in (("stated assumptions", stated_power), ("a pilot", pilot_power)):
            gaps = [abs(planned - simulated) for planned, simulated in check(rng, size, studies).values()]
            yield f"Largest gap in power, {len(gaps)} plans from {name}", f"{100 * max(gaps):.1f} points"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["coverage", "level", "live", "power"])
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 50])
    arguments = parser.parse_args()
    print(f"| Check, over {arguments.studies:,} simulated studies | People an arm | Result |\n| --- | --- | --- |")
    for part in arguments.parts:
        for size in arguments.sizes:
            for check, result in report(part, np.random.default_rng(size), size, arguments.studies):
                print(f"| {check} | {size} | {result} |", flush=True)
