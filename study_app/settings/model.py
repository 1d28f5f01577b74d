"""The sections of study.toml."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from study_app.settings.analysis import AnalysisOptions
from study_app.settings.hashing import digest, settings_that_count
from study_app.settings.outcomes import AnalysisPlan
from study_app.settings.protocol import ProtocolOptions
from study_app.settings.recruitment import Recruitment
from study_app.settings.survey import PRESET_AFTER, PRESET_BEFORE, ComparisonQuestion, Scale, SurveyQuestion
from study_app.settings.wording import N_
from trainer.options import Options
from trainer.options.arms import ArmOptions, Plan, check_arm_names
from trainer.options.data import CatalogueOptions, DetailsOptions, RatingsOptions

DATA_SECTIONS = ("ratings", "details", "catalogue")
DATA_DIGEST_DIGITS = 12

# What people see or get, and what was declared: none of it can change once a real participant exists.
_LOCKED: dict[str, Any] = {
    "study": {"item", "items", "language"},
    "protocol": True,
    "arms": {"__all__": {*ArmOptions.model_fields, "weight"}},
    "texts": {"instructions"},
    "recruitment": {"platform"},  # each participant is paid by the one that sent them
    "analysis": True,  # the live interval holds only for a contrast that was fixed in advance
    "before": True,
    "between": True,
    "after": True,
    "scales": True,
    "comparison": True,
}
_PRIVATE: dict[str, Any] = {
    "study": {"contact"},
    "details": {"contact"},
    "recruitment": set(Recruitment.model_fields) - {"platform", "idle_minutes"},
    "server": True,
}


class About(Options):
    """What participants are told about the study."""

    title: str = Field(default=N_("Film recommendation study"), min_length=1)
    """The heading of the first page."""

    contact: str | None = None
    """Whom participants can ask, such as a name and an email address. Shown on every page."""

    item: str = Field(default="film", min_length=1)
    """The word for one item."""

    items: str = Field(default=N_("films"), min_length=1)
    """The word for several items."""

    language: str = Field(default="en", pattern=r"^[a-z]{2,3}(_[A-Z]{2})?$")
    """The language of the participants' pages: "en", "de", or one that you translate in the study folder."""


class StudyArm(ArmOptions):
    """One block for each arm, under the arm's name."""

    weight: int = Field(default=1, ge=1, le=20)
    """The arm's share of the participants, relative to the other arms."""

    target: int | None = Field(default=None, ge=1)
    """The number of finishers at which this arm is full. On an open link, people who are under way hold places too;
    with a recruitment platform, they only steer the allocation. By default there is no limit."""


class Texts(Options):
    """Your own texts, in Markdown. Put a long one between triple quotes."""

    consent: str | None = None
    """The information and consent text. By default, a short description of the study and of what it stores."""

    instructions: str | None = None
    """A page between consent and the first question. By default there is none."""

    debriefing: str | None = None
    """Shown on the last page."""


class Quality(Options):
    """When a finisher is flagged. A flag never removes anyone."""

    min_median_seconds: float = Field(default=2, ge=0)
    """Flag those whose median time per item is below this."""

    max_failed_checks: int = Field(default=0, ge=0)
    """Flag those who fail more attention checks than this."""


class Dashboard(Options):
    """What admins and researchers see."""

    hide_outcomes: bool = False
    """Keep answers and results off the dashboard and out of its downloads until an admin reveals them."""


class Server(Options):
    """How the study is reached."""

    behind_proxy: bool = False
    """Trust X-Forwarded-Proto, -Host and -Prefix. Only for when every request comes through a proxy that sets them."""


class Settings(Options):
    # In the order of study.toml, where what most people change comes first.
    study: About = About()
    texts: Texts = Texts()
    recruitment: Recruitment = Recruitment()
    protocol: ProtocolOptions = ProtocolOptions()
    arms: dict[str, StudyArm] = Field(default={"gslim": StudyArm(), "bandit": StudyArm()}, min_length=1)
    analysis: AnalysisOptions = AnalysisOptions()
    ratings: RatingsOptions
    details: DetailsOptions = DetailsOptions()
    catalogue: CatalogueOptions = CatalogueOptions()
    quality: Quality = Quality()
    dashboard: Dashboard = Dashboard()
    server: Server = Server()
    before: tuple[SurveyQuestion, ...] = ()
    between: tuple[SurveyQuestion, ...] = ()
    after: tuple[SurveyQuestion, ...] = ()
    scales: tuple[Scale, ...] = ()
    comparison: tuple[ComparisonQuestion, ...] = ()

    _check_arm_names = field_validator("arms")(check_arm_names)

    @model_validator(mode="after")
    def _check_question_ids(self) -> Self:
        ids = [question.id for stage in self.survey.values() for question in stage]
        ids += [name for scale in self.scales for name in (scale.id, *scale.statement_ids)]
        ids += [question.id for question in self.comparison]
        if repeated := {name for name in ids if ids.count(name) > 1}:
            raise ValueError(f'two questions have the id "{min(repeated)}"; give each its own')
        return self

    @model_validator(mode="after")
    def _check_comparison(self) -> Self:
        single = [name for name, arm in self.arms.items() if len(arm.recommenders) < 2]
        if self.comparison and single and not self.protocol.control:
            raise ValueError(
                f'comparison: the arm "{single[0]}" has only one list, so there is nothing to show side by side; '
                "give it a second recommender, or set control = true under [protocol]"
            )
        return self

    @model_validator(mode="after")
    def _check_analysis(self) -> Self:
        AnalysisPlan.of(self).check()
        return self

    @cached_property
    def survey(self) -> dict[str, tuple[SurveyQuestion, ...]]:
        """The optional questions by stage, with the preset's."""
        before, after = (PRESET_BEFORE, PRESET_AFTER) if self.protocol.survey_preset else ((), ())
        return {"before": before + self.before, "between": self.between, "after": after + self.after}

    @property
    def plan(self) -> Plan:
        trained = set(ArmOptions.model_fields)
        return Plan(
            arms={name: ArmOptions(**arm.model_dump(include=trained)) for name, arm in self.arms.items()},
            questions=self.protocol.questions,
            recommendations=self.protocol.recommendations,
            seed=self.protocol.seed,
            control=self.protocol.control,
            pool=self.protocol.pool,
        )

    @property
    def data_digests(self) -> dict[str, str]:
        """What a bundle remembers of each data setting: enough to see a change, and no path."""
        dump = settings_that_count(self, _PRIVATE)
        return {
            f"{name}.{key}": digest(value)[:DATA_DIGEST_DIGITS]
            for name in DATA_SECTIONS
            for key, value in dump[name].items()
        }

    def data_changed_since(self, digests: Mapping[str, object]) -> list[str]:
        """The data settings that differ from those that a bundle remembers."""
        now = self.data_digests
        return [key for key in {**now, **digests} if now.get(key) != digests.get(key)]

    def by_key(self, include: dict[str, Any] | None = None) -> dict[str, object]:
        """The settings under dotted keys, such as "protocol.questions"."""
        return _flatten(self.model_dump(mode="json", include=include))

    @cached_property
    def locked(self) -> dict[str, object]:
        return self.by_key(_LOCKED)

    @property
    def shareable(self) -> dict[str, Any]:
        """What may be published with the data: no completion code, link, contact address or folder name."""
        return self._without_folders(self.model_dump(mode="json", exclude=_PRIVATE))

    @property
    def hash(self) -> str:
        """The hash of the shareable settings, which a preregistration and an export both state."""
        return digest(self._without_folders(settings_that_count(self, _PRIVATE)))

    def _without_folders(self, dump: dict[str, Any]) -> dict[str, Any]:
        for name in DATA_SECTIONS:
            paths = {key: value for key, value in getattr(self, name) if key == "source" or isinstance(value, Path)}
            dump[name] |= {key: PureWindowsPath(path).name for key, path in paths.items()}  # splits at / and \\
        return dump


def _flatten(table: dict[str, Any], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in table.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
