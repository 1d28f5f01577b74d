"""Recruitment platforms: how a participant's id arrives, and how they are sent back."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self
from urllib.parse import quote

from pydantic import Field, model_validator

from study_app.settings.wording import N_
from trainer.options import Options

Ending = Literal["completion", "no_consent", "full"]
Url = Annotated[str, Field(pattern=r"^https?://[^\s]+$")]

# What arrives when a platform, a script or a person leaves the placeholder unfilled.
_PLACEHOLDER = re.compile(r"null|none|undefined|x+|.*_not_available|(prolific_p|participant_?|worker_?)?id|survey_code")


@dataclass(frozen=True)
class Platform:
    name: str
    parameter: str
    id_pattern: str
    placeholder: str


PLATFORMS = {
    "prolific": Platform("Prolific", "PROLIFIC_PID", r"[0-9a-f]{24}", "{{%PROLIFIC_PID%}}"),
    "sona": Platform("SONA", "survey_code", r"[0-9]{2,7}", "%SURVEY_CODE%"),
    "connect": Platform("CloudResearch Connect", "participantId", r"[a-z0-9-]{8,64}", ""),
    "generic": Platform(N_("the recruitment site"), "id", r"[a-z0-9][a-z0-9_.@+-]{0,63}", "ID"),
}
_CHECK_CODES = ("prolific", "connect")
_PROLIFIC_URL = "https://app.prolific.com/submissions/complete?cc={code}"
_URL_FOR_CODE: dict[tuple[str, Ending], str] = {
    ("prolific", "completion"): _PROLIFIC_URL,
    ("prolific", "no_consent"): _PROLIFIC_URL,
    ("prolific", "full"): _PROLIFIC_URL,
    ("connect", "completion"): "https://connect.cloudresearch.com/participant/project/{code}/complete",
}


@dataclass(frozen=True)
class WayBack:
    code: str | None
    url: str | None


class Recruitment(Options):
    """Where participants come from. In a URL, {id} stands for the participant's id and {code} for the code."""

    platform: Literal["none", "prolific", "sona", "connect", "generic"] = "none"
    """One of "none" (an open link), "prolific", "sona", "connect" (CloudResearch) and "generic"."""

    id_parameter: str | None = None
    """The link's parameter that carries the id. By default PROLIFIC_PID, survey_code, participantId or id."""

    completion_code: str | None = None
    """Shown once every answer is stored. By default each finisher gets a code of their own."""

    completion_url: Url | None = None
    """Where finishers return to. For Prolific and Connect it follows from the code."""

    no_consent_code: str | None = None
    """Shown to those who decline."""

    no_consent_url: Url | None = None
    """Where those who decline are sent. For Prolific it follows from the code."""

    full_code: str | None = None
    """Shown to those who arrive when the study is full or closed."""

    full_url: Url | None = None
    """Where they return to. For Prolific it follows from the code."""

    idle_minutes: float = Field(default=30, gt=0)
    """After this long without an answer, a participant counts as dropped out and frees their place. They may still
    finish."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.platform in _CHECK_CODES and not (self.completion_code or self.completion_url):
            raise ValueError(f"set completion_code to the code that {PLATFORMS[self.platform].name} gave the study")
        if self.platform == "sona" and "{id}" not in (self.completion_url or ""):
            raise ValueError("set completion_url to SONA's client-side completion URL, ending in survey_code={id}")
        return self

    @property
    def site(self) -> Platform | None:
        return PLATFORMS.get(self.platform)

    @property
    def parameter(self) -> str:
        return self.id_parameter or (self.site.parameter if self.site else "")

    def read_id(self, given: str) -> str | None:
        """Return the id as the platform spells it, or None if this is no id."""
        text = given.strip().lower()
        if not self.site or text == self.parameter.lower() or _PLACEHOLDER.fullmatch(text):
            return None
        return given.strip() if re.fullmatch(self.site.id_pattern, text) else None

    def way_back(self, ending: Ending, recruitment_id: str | None, own_code: str | None = None) -> WayBack:
        # A platform that checks codes would refuse one of ours.
        code = getattr(self, f"{ending}_code") or (None if self.platform in _CHECK_CODES else own_code)
        url = getattr(self, f"{ending}_url") or (code and _URL_FOR_CODE.get((self.platform, ending)))
        if not url:
            return WayBack(code, None)
        for name, value in (("{id}", recruitment_id), ("{code}", code)):
            url = url.replace(name, quote(value or "", safe=""))
        return WayBack(code, url)
