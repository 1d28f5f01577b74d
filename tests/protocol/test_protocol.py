from collections import Counter
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from study_app.protocol.allocation import allocate
from study_app.protocol.lists import merge
from study_app.protocol.steps import outline
from study_app.settings.file import parse_settings

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def sequence(weights, with_room, seed, length):
    random, block, arms = Random(seed), [], []
    for _ in range(length):
        arm, block = allocate(block, weights, with_room, random)
        arms.append(arm)
    return arms


@seeded
@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.integers())
def test_arms_stay_within_a_block_of_their_weights(shares, seed):
    weights, counts = dict(enumerate(shares)), Counter()
    for arm in sequence(weights, weights, seed, 200):
        counts[arm] += 1
        rounds = [counts[each] / weight for each, weight in weights.items()]
        assert max(rounds) - min(rounds) <= 3 + 1e-9


def test_each_place_is_a_fair_draw():
    runs = [sequence({"a": 1, "b": 1}, "ab", seed, 12) for seed in range(1000)]
    assert all(440 < place.count("a") < 560 for place in zip(*runs, strict=True))


def test_a_full_arm_gets_nobody():
    assert allocate(["a", "a", "b"], {"a": 1, "b": 1}, ["b"], Random(0)) == ("b", [])
    assert set(sequence({"a": 1, "b": 1}, ["b"], 0, 20)) == {"b"}


@seeded
@given(st.permutations(range(16)), st.integers(1, 5), st.integers())
def test_merging_keeps_both_lists_and_fills_up(order, length, seed):
    asked, own = set(order[:4]), order[4 : 4 + length]
    entries = merge(own, range(16), asked, Random(seed))

    def ranked(field):
        return [
            entry.column for entry in sorted((e for e in entries if getattr(e, field)), key=lambda e: getattr(e, field))
        ]

    unasked = [column for column in range(16) if column not in asked]
    assert len({entry.column for entry in entries}) == len(entries) == 2 * length
    assert (ranked("own_rank"), ranked("control_rank")) == (own, unasked[:length])
    overlap = len(set(own) & set(unasked[:length]))
    assert ranked("filler_rank") == [column for column in unasked[length:] if column not in own][:overlap]


def test_the_shown_order_does_not_give_the_source_away():
    first = [merge([10, 11], range(10), set(), Random(seed))[0].own_rank is None for seed in range(1000)]
    assert 440 < sum(first) < 560


def test_checks_are_spread_over_the_pages():
    steps = outline(parse_settings({"ratings": {"source": "x"}, "protocol": {"attention_checks": 2}}))
    assert "".join(step.kind[0] for step in steps) == "qqqqqcqqqqqrrrrrcrrrrr"
