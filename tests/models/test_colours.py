from trainer.colours import colours


def test_many_own_names_get_distinct_colours_and_built_in_names_keep_theirs():
    found = colours([*"abcdefghijkl", "bandit", "gain", "gslim"])
    assert len(set(found.values())) == 15
    assert found["gslim"] == colours(["gslim"])["gslim"]
