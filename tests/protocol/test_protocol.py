from collections import Counter
from random import Random
from string import ascii_lowercase

from hypothesis import given, settings
from hypothesis import strategies as st

from study_app.protocol.allocation import allocate
from study_app.protocol.lists import merge
from study_app.protocol.outline import outline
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
@given(st.lists(st.permutations("abcdefgh"), min_size=1, max_size=4), st.integers(1, 5), st.integers())
def test_merging_keeps_every_list_and_fills_up(orders, length, seed):
    lists, spare = [order[:length] for order in orders], list(ascii_lowercase)
    shown, fillers = merge(lists, spare, Random(seed))

    listed = set().union(*lists)
    assert len(set(shown)) == len(shown) == len(lists) * length
    assert set(shown) == listed | set(fillers)
    assert fillers == [item for item in spare if item not in listed][: len(shown) - len(listed)]


def test_the_shown_order_does_not_give_the_source_away():
    first = [merge(["ab", "cd"], [], Random(seed))[0][0] in "ab" for seed in range(1000)]
    assert 440 < sum(first) < 560


def letters(arm="gslim", **sections):
    steps = outline(parse_settings({"ratings": {"source": "x"}} | sections), arm)
    return "".join(step.kind[0] for step in steps)


def test_checks_are_spread_over_the_pages():
    assert letters(protocol={"attention_checks": 2}) == "qqqqqcqqqqqrrrrrcrrrrr"


def test_each_arm_has_its_own_format_length_and_number_of_lists():
    arms = {
        "short": {"method": "gslim", "questions": 2},
        "wall": {"method": "gslim", "format": "grid", "questions": 3, "recommender": ["ease", "slim"]},
        "typed": {"method": "pop", "format": "search"},
    }
    protocol = {"recommendations": 2}
    assert [letters(arm, arms=arms, protocol=protocol) for arm in arms] == ["qqrrrr", "gggrrrrrr", "srrrr"]
    assert letters("wall", arms=arms, protocol=protocol | {"control": False}) == "gggrrrr"


def test_scales_and_questions_stand_where_they_were_asked_for():
    def question(name):
        return [{"id": name, "kind": "likert", "text": "Fine?"}]

    scales = [{"id": when, "when": when, "statements": ["a", "b"]} for when in ("after", "between", "before")]
    sections = {"before": question("x"), "between": question("y"), "after": question("z"), "scales": scales}
    sections |= {"comparison": [{"id": "best", "text": "Best?"}], "protocol": {"questions": 1, "recommendations": 1}}
    steps = outline(parse_settings({"ratings": {"source": "x"}} | sections), "gslim")
    assert [f"{step.kind} {step.position}" for step in steps] == [
        "scale 3", "before 1", "question 1", "scale 2", "between 1", "recommendation 1", "recommendation 2",
        "comparison 1", "scale 1", "after 1",
    ]  # fmt: skip
