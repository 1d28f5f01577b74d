from study_app.settings.file import parse_settings
from study_app.settings.model import Settings, StudyArm
from study_app.settings.protocol import ProtocolOptions
from study_app.settings.survey import SurveyQuestion
from trainer.options import Options
from trainer.options.data import RatingsOptions

TABLE = {
    "ratings": {"source": "ml-1m"},
    "protocol": {"questions": 8},
    "arms": {"gslim": {}, "b": {"method": "bandit"}},
    "after": [{"id": "remarks", "kind": "text", "text": "Any remarks?"}],
}


def with_new_setting(model):
    return type(model.__name__, (model,), {"__annotations__": {"added": int}, "added": 1})


LaterSection = with_new_setting(Options)


class LaterSettings(Settings):
    """The model as a later release might have it."""

    ratings: with_new_setting(RatingsOptions)
    protocol: with_new_setting(ProtocolOptions)
    arms: dict[str, with_new_setting(StudyArm)]
    after: tuple[with_new_setting(SurveyQuestion), ...]
    added: LaterSection = LaterSection()

    def _check_analysis(self):
        return self  # this release's check would refuse the questions' added setting


def test_settings_that_are_added_later_change_no_hash():
    now, later = parse_settings(TABLE), LaterSettings.model_validate(TABLE | {"added": {"added": 1}})
    assert later.hash == now.hash
    assert later.data_changed_since(now.data_digests) == []


def test_a_later_setting_counts_once_it_is_used():
    changes = [
        {},
        {"ratings": {"source": "ml-1m", "added": 2}},
        {"protocol": {"questions": 8, "added": 2}},
        {"arms": {"gslim": {"added": 2}, "b": {"method": "bandit"}}},
        {"after": [TABLE["after"][0] | {"added": 2}]},
        {"added": {"added": 2}},
    ]
    studies = [LaterSettings.model_validate(TABLE | change) for change in changes]
    assert len({study.hash for study in studies}) == len(changes)
    assert studies[1].data_changed_since(studies[0].data_digests) == ["ratings.added"]
    assert studies[0].data_changed_since(studies[1].data_digests) == ["ratings.added"]


def test_private_settings_stay_out_of_the_hash():
    private = {"study": {"contact": "lab@example.org"}, "recruitment": {"completion_code": "SECRET"}}
    assert parse_settings(TABLE | private).hash == parse_settings(TABLE).hash
