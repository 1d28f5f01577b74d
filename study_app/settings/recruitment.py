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
# What mail programs and chat apps take into a link from the sentence around it.
AFTER_A_LINK = " \t\r\n.,;:!?)]>/'\""


@dataclass(frozen=True)
class Platform:
    name: str
    parameter: str
    id_pattern: str
    id_format: str  # the pattern in words
    placeholder: str
    checks_codes: bool = False  # it refuses a completion code that it did not give out
    forgiven_checks: int = 0  # so many failed attention checks are no ground for a rejection
    session_parameter: str = ""  # carries the id of the submission


PLATFORMS = {
    "prolific": Platform(
        name="Prolific",
        parameter="PROLIFIC_PID",
        id_pattern=r"[0-9a-f]{24}",
        id_format=N_("It has 24 letters and digits."),
        placeholder="{{%PROLIFIC_PID%}}",
        checks_codes=True,
        forgiven_checks=1,
        session_parameter="SESSION_ID",
    ),
    "sona": Platform(
        name="SONA",
        parameter="survey_code",
        id_pattern=r"[0-9]{2,7}",
        id_format=N_("It is your survey code, a number of up to seven digits."),
        placeholder="%SURVEY_CODE%",
    ),
    "connect": Platform(
        name="CloudResearch Connect",
        parameter="participantId",
        id_pattern=r"(-?[0-9a-f]){32}",
        id_format=N_("It has 32 letters and digits."),
        placeholder="",  # Connect adds the parameter itself
        checks_codes=True,
    ),
    "generic": Platform(
        name=N_("the recruitment site"),
        parameter="id",
        id_pattern=r"[a-z0-9][a-z0-9_.@+-]{0,63}",
        id_format=N_("It has up to 64 characters, and no spaces."),
        placeholder="ID",
    ),
}
_PROLIFIC_URL = "https://app.prolific.com/submissions/complete?cc={code}"
_URL_FOR_CODE: dict[tuple[str, Ending], str] = {
    ("prolific", "completion"): _PROLIFIC_URL,
    ("prolific", "no_consent"): _PROLIFIC_URL,
    ("prolific", "full"): _PROLIFIC_URL,
    ("connect", "completion"): "https://connect.cloudresearch.com/participant/project/{code}/complete",
}


def id_key(recruitment_id: str) -> str:
    """The form in which ids are compared, so that "Anna17." is "anna17" and "01004" is "1004"."""
    key = recruitment_id.lower().rstrip(".")
    return (key.lstrip("0") or "0") if key.isdigit() else key


@dataclass(frozen=True)
class WayBack:
    code: str | None
    url: str | None


class Recruitment(Options):
    """Where participants come from. In a URL, {id} stands for the participant's id and {code} for the code."""

    platform: Literal["none", "prolific", "sona", "connect", "generic"] = "none"
    """One of "none" (an open link), "prolific", "sona", "connect" (CloudResearch) and "generic". It cannot change
    once people have taken part."""

    id_parameter: str | None = None
    """The link's parameter that carries the id. By default PROLIFIC_PID, survey_code, participantId or id."""

    completion_code: str | None = None
    """Shown once every answer is stored. By default each finisher gets a code of their own."""

    completion_url: Url | None = None
    """Where finishers return to. For Prolific and Connect it follows from the code."""

    no_consent_code: str | None = None
    """Shown to those who decline."""

    no_consent_url: Url | None = None
    """Where those who decline return to. For Prolific it follows from the code."""

    full_code: str | None = None
    """Shown to those who arrive when the study is full or closed, or who took part in an earlier one."""

    full_url: Url | None = None
    """Where they return to. For Prolific it follows from the code."""

    idle_minutes: float = Field(default=30, gt=0)
    """After this long without an answer, a participant counts as dropped out and frees their place. They may still
    finish, unless the study is closed."""

    admit_earlier: bool = False
    """In a study made with `gslim init --from`, also let in those who took part in the earlier one."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.site and self.site.checks_codes and not (self.completion_code or self.completion_url):
            raise ValueError(f"set completion_code to the code that {self.site.name} gave the study")
        if self.platform == "sona" and "{id}" not in (self.completion_url or ""):
            raise ValueError("set completion_url to SONA's client-side completion URL, ending in survey_code={id}")
        return self

    @property
    def site(self) -> Platform | None:
        return PLATFORMS.get(self.platform)

    @property
    def parameter(self) -> str:
        return self.id_parameter or (self.site.parameter if self.site else "")

    @property
    def session_parameter(self) -> str:
        return self.site.session_parameter if self.site else ""

    @property
    def link_query(self) -> str:
        """What follows the study's address in the link that is given to the platform."""
        if not self.site or not self.site.placeholder:
            return ""
        query = f"?{self.parameter}={self.site.placeholder}"
        if session := self.session_parameter:
            query += f"&{session}={{{{%{session}%}}}}"
        return query

    @property
    def forgiven_checks(self) -> int:
        return self.site.forgiven_checks if self.site else 0

    def read_id(self, given: str) -> str | None:
        """Return the id as the platform spells it, or None if this is no id."""
        spelt = given.strip().rstrip(AFTER_A_LINK)
        if self.platform == "sona":
            spelt = spelt.lstrip("0")  # a survey code is a number
        text = spelt.lower()
        if not self.site or text == self.parameter.lower() or _PLACEHOLDER.fullmatch(text):
            return None
        return spelt if re.fullmatch(self.site.id_pattern, text) else None

    def way_back(self, ending: Ending, recruitment_id: str | None, own_code: str | None = None) -> WayBack:
        if self.site and self.site.checks_codes:
            own_code = None
        code = getattr(self, f"{ending}_code") or own_code
        url = getattr(self, f"{ending}_url") or (code and _URL_FOR_CODE.get((self.platform, ending)))
        if not url:
            return WayBack(code, None)
        for name, value in (("{id}", recruitment_id), ("{code}", code)):
            url = url.replace(name, quote(value or "", safe=""))
        return WayBack(code, url)
