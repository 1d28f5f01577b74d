"""Is the study ready to launch? These checks are quick and only read, so the dashboard can show them too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from study_app.settings import Settings
from study_app.settings.analysis import AnalysisOptions
from study_app.settings.model import About
from study_app.settings.outcomes import AnalysisPlan
from study_app.settings.recruitment import Ending
from study_app.storage import control
from study_app.study import Study
from study_app.study.copying import completion_digest
from study_app.study.design_lock import check_design
from study_app.study.folder import INHERITED_CODE
from study_app.tidy.names import arm_of
from trainer.errors import InputError

_UNPAID: dict[Ending, str] = {"no_consent": "decline", "full": "find the study full"}
_LEFT_TO_FILL_IN = re.compile(r"\bTODO\b|\bTBD\b|\bFIXME\b|\bXXX+\b|[Ll]orem ipsum")
_DENIES_COOKIES = re.compile(r"\bno cookies?\b|\bnot (use|set) (any )?cookies\b|\bkeine Cookies\b", re.IGNORECASE)


@dataclass(frozen=True)
class Finding:
    problem: str
    cure: str
    blocks: bool = True  # False for what may be meant as it is


def findings(study: Study) -> list[Finding]:
    """Those that block the launch come first."""
    settings = study.settings
    found = [*_files(study), *_texts(settings), *_codes(settings), *_inherited_codes(study), *_targets(settings)]
    return sorted(found, key=lambda finding: not finding.blocks)


def _files(study: Study) -> Iterator[Finding]:
    try:
        study.check_secret()
        study.check_room()
        with study.database.read() as connection:
            check_design(study, connection)
            state = control.read(connection)
    except InputError as error:
        yield Finding("The study cannot start.", str(error))
        return
    if state.state != "open":
        yield Finding(f"The study is {state.state}, so it admits nobody.", "Reopen it on the dashboard.")
    if state.remembers and _DENIES_COOKIES.search(study.settings.texts.consent or ""):
        yield Finding(
            "The consent text says that there are no cookies, but one lets a browser continue where it left off.",
            "Correct consent under [texts]. docs/ethics.md lists what is stored.",
        )


def _texts(settings: Settings) -> Iterator[Finding]:
    if not (settings.study.contact or "").strip():
        cure = "Set contact under [study] to a name and an email address. The one under [details] is never shown."
        yield Finding("Participants have nobody to ask.", cure)
    for key, value in settings.by_key().items():
        is_shown = key.startswith(("study.", "texts.", "recruitment.")) or isinstance(value, list)
        if is_shown and (placeholder := _LEFT_TO_FILL_IN.search(str(value))):
            yield Finding(f'{key} still holds "{placeholder[0]}".', "Fill it in, in study.toml.")
    if settings.study.title == About().title:
        yield Finding("The title is the default one.", "Set title under [study].", blocks=False)
    if not settings.texts.consent:
        cure = "Set consent under [texts] to the text that your ethics board approved, if it is another."
        yield Finding("The consent text is the default one, which names no institution.", cure, blocks=False)
    if not settings.texts.debriefing:
        yield Finding("The last page has no debriefing.", "Set debriefing under [texts].", blocks=False)


def _codes(settings: Settings) -> Iterator[Finding]:
    recruitment = settings.recruitment
    if not (site := recruitment.site):
        if recruitment.completion_code:
            yield Finding(
                "Everyone gets one completion code and gives no id, so you cannot tell who finished.",
                "Set platform under [recruitment], or remove completion_code to give each finisher their own.",
                blocks=False,
            )
        return
    paid = recruitment.way_back("completion", "id")
    for ending, who in _UNPAID.items():
        back = recruitment.way_back(ending, "id")
        cure = f"Get a code of its own for them from {site.name}, and set {ending}_code under [recruitment]."
        if (back.url and back.url == paid.url) or (back.code and back.code == paid.code):
            yield Finding(f"Those who {who} get the finishers' code or link, and would be paid.", cure)
        elif recruitment.platform == "prolific" and not back.code and not back.url:
            yield Finding(f"Those who {who} get no code, and must return the submission themselves.", cure, False)


def _inherited_codes(study: Study) -> Iterator[Finding]:
    note = study.folder / INHERITED_CODE
    if note.exists() and note.read_text() == completion_digest(study.settings):
        yield Finding(
            "The completion code or link is still the earlier study's. A platform usually gives each study its own.",
            f"Set the new codes and links under [recruitment]. If they really are the same, delete {note}.",
            blocks=study.settings.recruitment.platform in ("sona", "connect"),  # on the others, you may choose a code
        )


def _targets(settings: Settings) -> Iterator[Finding]:
    planned = settings.analysis.planned_per_arm
    has_plan = planned != AnalysisOptions().planned_per_arm
    plan = "the plan" if has_plan else "the default plan"
    compared = {arm_of(name) for name in AnalysisPlan.of(settings).pair or ()}
    for name, arm in settings.arms.items():
        if name in compared and arm.target and arm.target < planned:
            yield Finding(
                f"The arm {name} is full at {arm.target:,} finishers, but {plan} needs {planned:,}.",
                f"Raise target under [arms.{name}], or run `gslim plan` and set planned_per_arm under [analysis].",
                blocks=has_plan,
            )
    if unlimited := [name for name, arm in settings.arms.items() if not arm.target]:
        yield Finding(
            f"There is no target for {', '.join(unlimited)}, so recruitment goes on until you close it.",
            "Work out a sample size with `gslim plan`, and set target under each arm.",
            blocks=False,
        )
