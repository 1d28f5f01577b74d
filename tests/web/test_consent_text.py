import pytest

from study_app.settings.file import parse_settings
from study_app.storage import control
from study_app.web.consent import consent_text


@pytest.fixture
def text_for(base_settings):
    return lambda **sections: consent_text(parse_settings(base_settings | sections), remembers=True)


def test_it_gives_the_numbers_where_they_hold_for_everyone(text_for):
    arms = {name: {"method": name, "questions": 7} for name in ("gslim", "pop")}
    text = text_for(arms=arms, protocol={"control": False})
    assert "rate **7 films**" in text
    assert "**5 recommendations**" in text


@pytest.mark.parametrize(
    "difference",
    [{"questions": 5}, {"until_known": 3}, {"format": "grid"}, {"format": "pair"}, {"recommender": ["ease", "slim"]}],
)
def test_it_names_nothing_in_which_the_arms_differ(text_for, difference):
    task = text_for(arms={"gslim": {}, "other": {"method": "pop"} | difference}).split("\n")[0]
    told, _ = task.split("It takes up to about")
    assert not any(word in told for word in (*"0123456789", "rate", "grid", "pair", "pick"))


def test_its_duration_is_the_longest_arms(text_for):
    long = {"method": "pop", "questions": 50}
    assert "about 15 minutes" in text_for(arms={"long": long})
    assert "about 15 minutes" in text_for(arms={"gslim": {}, "long": long})


def test_a_study_of_other_things_has_no_film_wording(text_for):
    text = text_for(study={"item": "book", "items": "books"}, recruitment={"platform": "generic"})
    assert ("books" in text, "film" in text.lower()) == (True, False)


@pytest.mark.parametrize(("language", "version_in_0_1_0"), [("en", "vd06f748fc0"), ("de", "v4858fd21c4")])
def test_a_study_that_began_under_the_first_release_keeps_its_text(open_study, launch, language, version_in_0_1_0):
    with open_study().database.write() as connection:
        control.change(connection, remembers=False)
    assert launch(study={"language": language}).extensions["site"].consent_version == version_in_0_1_0
