"""Reading a platform's list of submissions: Prolific's export, or any table of ids and statuses."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from study_app.settings.recruitment import Recruitment
from trainer.errors import InputError

MAX_BYTES = 20 * 10**6
MAX_VALUE_LENGTH = 200

_ID_HEADINGS = ("Participant id", "recruitment_id", "id", "survey_code", "participant")
_CODE_HEADINGS = ("own_code", "Completion code", "code")
_WITHHELD = {"", "CONSENT_REVOKED", "DATA_EXPIRED"}
_LONGEST_NUMBER = 7  # a shorter id, such as "42", can equal an age or a count by chance
# Columns that say who someone is, or would let their row be found in the platform's own list.
_IDENTIFYING = re.compile(r"(.*[ _-])?(p?id|name|e-?mail|code|at|ip|phone)|.*(address|url)", re.IGNORECASE)


@dataclass(frozen=True)
class Submission:
    line: int
    id: str
    status: str  # in lower case, with spaces between its words
    session_id: str
    completion_code: str
    demographics: dict[str, str]


@dataclass(frozen=True)
class SubmissionList:
    name: str
    submissions: list[Submission]
    offered: list[str]  # the columns that can be kept as demographics
    kept: list[str]


def read_submissions(
    file: Path,
    recruitment: Recruitment,
    demographics: Sequence[str] = (),
    *,
    id_column: str | None = None,
    status_column: str | None = None,
) -> SubmissionList:
    """Read the table. On an open link people have no id, so their own completion codes stand for it."""
    from trainer.sheets import read_sheet  # here, so that a worker loads Arrow only when a file is uploaded
    from trainer.sheets.header import find_header

    if file.is_file() and file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is larger than {MAX_BYTES // 10**6} MB, so it is not a list of submissions.")
    ids = (_ID_HEADINGS[0], recruitment.parameter, *_ID_HEADINGS[1:]) if recruitment.site else (*_CODE_HEADINGS, "id")
    wanted: dict[str, Sequence[str]] = {
        "id": (id_column,) if id_column else ids,
        "status": (status_column or "Status",),
    }
    optional: dict[str, Sequence[str]] = {}
    if recruitment.session_parameter:
        optional["session"] = ("Submission id", recruitment.session_parameter)
    if recruitment.site:
        optional["code"] = ("Completion code",)
    header = find_header(file, wanted | optional, optional, None)
    if "platform_status" in header.headings and not status_column:
        raise InputError(f"{file} is this program's payment file. Give the list that the platform exports.")
    others = [heading for place, heading in enumerate(header.headings) if place not in header.places.values()]
    offered = [heading for heading in others if heading and not _IDENTIFYING.fullmatch(heading)]
    kept = list(dict.fromkeys(_choose(name, offered, file) for name in demographics))

    sheet = read_sheet(file, wanted | optional | {f"kept {name}": (name,) for name in kept}, optional=optional)
    submissions = []
    for row, cells in enumerate(zip(*map(sheet.text, sheet.columns), strict=True)):
        try:
            submissions.append(_submission(int(sheet.lines[row]), dict(zip(sheet.columns, cells, strict=True)), kept))
        except ValueError as problem:
            raise sheet.error(row, str(problem)) from None
    return SubmissionList(file.name, submissions, offered, kept)


def _submission(line: int, cells: dict[str, str], kept: list[str]) -> Submission:
    if max(map(len, cells.values())) > MAX_VALUE_LENGTH:
        raise ValueError(f"a cell has more than {MAX_VALUE_LENGTH} characters.")
    given, session = _plain(cells["id"]), _plain(cells.get("session", ""))
    status = " ".join(re.findall(r"[^\W_]+", _plain(cells["status"]).casefold()))
    if not given or not status:
        raise ValueError(f"the {'status' if given else 'id'} is empty. Fill it in, or remove the line.")
    facts = {name: value for name in kept if (value := _plain(cells[f"kept {name}"])).upper() not in _WITHHELD}
    ids = [each.lower() for each in (given, session) if len(each) > _LONGEST_NUMBER]
    for name, value in facts.items():
        if "@" in value or any(each in value.lower() for each in ids):
            raise ValueError(f'"{name}" holds an id or an address, so it cannot be kept.')
    return Submission(line, given, status, session, _plain(cells.get("code", "")), facts)


def _plain(cell: str) -> str:
    """The cell as it was meant: a spreadsheet may have saved the number 1004 as 1004.0."""
    text = "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFKC", cell).split())))
    return re.sub(r"^(\d+)[.,]0$", r"\1", text)


def _choose(name: str, offered: list[str], file: Path) -> str:
    for heading in offered:
        if heading.casefold() == name.strip().casefold():
            return heading
    raise InputError(
        f'{file} has no column "{name}" that can be kept. Ids, codes, names and times cannot. '
        f"These can: {', '.join(offered) or 'none'}."
    )
