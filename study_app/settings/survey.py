"""Optional questions before and after the main part."""

from typing import Literal, Self

from pydantic import Field, model_validator

from study_app.settings.wording import N_
from trainer.options import Options

MAX_TEXT_LENGTH = 2000
AGREEMENT = (
    N_("Strongly disagree"),
    N_("Disagree"),
    N_("Neither agree nor disagree"),
    N_("Agree"),
    N_("Strongly agree"),
)


class SurveyQuestion(Options):
    """An optional question, on a page of its own. Repeat the block for each question."""

    id: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    """Its name in the export: small letters, digits and underscores."""

    kind: Literal["choice", "likert", "text"]
    """One of "choice", "likert" and "text" (up to 2,000 characters)."""

    text: str = Field(min_length=1)
    """The wording."""

    options: tuple[str, ...] = ()
    """The answers to choose from. A Likert question has five points of agreement unless these replace them."""

    required: bool = False
    """Whether an answer is needed to go on."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.options or (AGREEMENT if self.kind == "likert" else ())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.id.startswith("check_"):
            raise ValueError("ids that start with check_ belong to the attention checks; choose another id")
        if self.kind == "text" and self.options:
            raise ValueError('a text question has no options; remove them, or set kind = "choice"')
        if self.kind != "text" and (len(self.labels) < 2 or len(set(self.labels)) < len(self.labels)):
            raise ValueError('give two or more options, all different, such as options = ["Yes", "No"]')
        return self


PRESET_BEFORE = (
    SurveyQuestion(
        id="unvalidated_frequency",
        kind="choice",
        text=N_("How often do you follow a recommendation from an app or a website?"),
        options=(N_("Less than monthly"), N_("About monthly"), N_("About weekly"), N_("Several times a week")),
    ),
)
PRESET_AFTER = (
    SurveyQuestion(id="unvalidated_effort", kind="likert", text=N_("Giving my ratings took little effort.")),
    SurveyQuestion(id="unvalidated_taste", kind="likert", text=N_("The recommendations suited my taste.")),
    SurveyQuestion(id="unvalidated_discovery", kind="likert", text=N_("I found something new that I want to try.")),
    SurveyQuestion(id="unvalidated_comment", kind="text", text=N_("Is there anything that you would like to tell us?")),
)
