"""Squaring the study's records with the platform's list of submissions, and the list of whom to approve."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from study_app.settings.recruitment import id_key
from study_app.storage import audit, enrolment, moderation, receipts
from study_app.storage.enrolment import Enrolled
from study_app.storage.receipts import Receipt
from study_app.storage.tidy import RETURNED
from study_app.study import earlier, erasure
from study_app.study.folder import Study
from study_app.study.submissions import Submission, SubmissionList
from trainer.errors import InputError

EXCLUSION_REASONS = {RETURNED: "Returned on the platform", "rejected": "Rejected on the platform"}
SETTLED = {*EXCLUSION_REASONS, "approved", "partially approved", "screened out"}  # nothing is left to approve
PAYABLE = {"approved", "partially approved", "awaiting review"}
UNPAID = {*EXCLUSION_REASONS, "timed out"}
CHANCE_OVERLAP = 0.1  # two studies on one platform can share this part of their people


class Match(NamedTuple):
    submission: Submission
    person: Enrolled | Receipt

    @property
    def effect(self) -> Literal["excluded", "restored"] | None:
        """What the status does to the record. An admin's own decision stands as long as the status is the same."""
        submission, person = self
        if isinstance(person, Receipt) or submission.status == person.platform_status:
            return None
        if submission.status in EXCLUSION_REASONS:
            return None if person.exclusion_reason else "excluded"
        return "restored" if submission.status in PAYABLE and _is_struck_off(person) else None


@dataclass
class Reconciliation:
    """What a list of submissions says about the study's people. The lists of text hold their ids."""

    source: SubmissionList
    matches: list[Match] = field(default_factory=list)
    withdrew: list[str] = field(default_factory=list)
    other_submission: list[str] = field(default_factory=list)
    only_in_file: list[str] = field(default_factory=list)
    only_in_study: list[str] = field(default_factory=list)

    @property
    def statuses(self) -> list[tuple[str, int]]:
        return Counter(match.submission.status for match in self.matches).most_common()

    @property
    def returned(self) -> list[Match]:
        return [match for match in self.matches if match.submission.status == RETURNED]

    @property
    def findings(self) -> dict[str, list[str]]:
        """What will change and what needs a look, each with the people concerned."""

        def those(condition: Callable[[Match], bool]) -> list[str]:
            return [_described(match.submission) for match in self.matches if condition(match)]

        findings = {
            "Will leave the results": those(lambda match: match.effect == "excluded"),
            "Will count again": those(lambda match: match.effect == "restored"),
            "Submitted on the platform, but did not finish here": those(
                lambda match: match.submission.status in PAYABLE and not match.person.finished
            ),
            "Finished here, but not due for payment on the platform": those(
                lambda match: match.submission.status in UNPAID and match.person.finished
            ),
            "Withdrew before finishing": self.withdrew,
            "Left as they are, because they came here with another submission": self.other_submission,
            "Only in the file": self.only_in_file,
            "Only in the study": self.only_in_study,
        }
        return {heading: people for heading, people in findings.items() if people}


def compare(study: Study, source: SubmissionList) -> Reconciliation:
    """Say what `apply` would do."""
    with study.database.snapshot() as connection:
        return _compare(study, connection, source)


def apply(study: Study, source: SubmissionList, *, erase_returned: bool, by_account: str) -> str:
    """Take in the statuses and demographics, all or nothing, and say in a sentence what was done."""
    with study.database.write() as connection:
        found = _compare(study, connection, source)
        for match in found.matches:
            _take_in(connection, match, bool(source.kept), by_account)
        changes = Counter(match.effect for match in found.matches)
        erasable = [match.person for match in found.returned] if erase_returned else []
        codes = [person.code for person in erasable if isinstance(person, Enrolled)]
        erasure.erase_records(study, connection, codes)
        own_codes = [person.own_code for person in erasable]
        receipts.discard(connection, own_codes)
        for code in codes:
            audit.record(connection, by_account, "erased", code)
        done = (
            f"Matched: {len(found.matches)}. Excluded: {changes['excluded']}. Restored: {changes['restored']}. "
            f"Erased: {len(erasable)}. Demographics kept: {', '.join(source.kept) or 'no change'}."
        )
        audit.record(connection, by_account, "reconciled", detail=done)
        erasure.note_in_folder(study, connection, returned=own_codes)
    if erasable:
        erasure.remove_traces(study)
    return done


def approval_list(study: Study) -> str:
    """The finishers whose submission is not settled, one to a line, as Prolific's bulk approval takes them."""
    if not study.settings.recruitment.site:
        raise InputError("This study has no recruitment platform. The payment file lists the finishers' codes.")
    with study.database.snapshot() as connection:
        finishers = [each for each in _people(connection) if each.finished]
    due = [each for each in finishers if each.platform_status not in SETTLED and not _is_struck_off(each)]
    # The platform takes either kind of id, but not a mixture.
    by_submission = all(each.session_id for each in due)
    ids = (each.session_id if by_submission else each.recruitment_id for each in due)
    return "".join(f"{each}\n" for each in sorted(filter(None, ids)))


def _people(connection: Connection) -> list[Enrolled | Receipt]:
    return [*enrolment.everyone(connection), *receipts.all_receipts(connection)]


def _is_struck_off(person: Enrolled | Receipt) -> bool:
    """Whether an earlier list excluded them."""
    return isinstance(person, Enrolled) and person.exclusion_reason in EXCLUSION_REASONS.values()


def _compare(study: Study, connection: Connection, source: SubmissionList) -> Reconciliation:
    found = Reconciliation(source)
    rows = defaultdict(list)
    for submission in source.submissions:
        rows[id_key(submission.id)].append(submission)
    listed, people = len(rows), _people(connection)

    for person in people:
        known_as = person.recruitment_id or person.own_code
        theirs = rows.pop(id_key(known_as), [])
        if not theirs:
            found.only_in_study.append(f"{known_as} ({'finished' if person.finished else 'not finished'})")
        elif same := [each for each in theirs if _may_be_same(each.session_id, person.session_id)]:
            found.matches.append(Match(_only_one(same, source), person))
        else:
            found.other_submission.append(_described(theirs[0]))
    withdrawn = receipts.all_id_hashes(connection)
    for submission, *_ in rows.values():
        side = found.withdrew if earlier.id_hash(study, submission.id) in withdrawn else found.only_in_file
        side.append(_described(submission))

    if doubt := _doubt(study, found, min(listed, len(people))):
        raise InputError(f"{source.name} does not seem to belong to this study: {doubt}. Nothing was changed.")
    return found


def _doubt(study: Study, found: Reconciliation, possible_matches: int) -> str | None:
    """Why the file is taken for another study's, if it is. The same people often take part in many studies."""
    if any(match.submission.session_id and match.person.session_id for match in found.matches):
        return None  # a submission's id belongs to one study alone
    if found.other_submission:
        return "it names people who took part here, but with other submission ids"
    matched = len(found.matches) + len(found.withdrew)
    if not matched:
        example = f', such as "{found.source.submissions[0].id}",' if found.source.submissions else ""
        return f"none of its ids{example} is a participant's"
    if matched < CHANCE_OVERLAP * possible_matches:
        return f"only {matched} of its ids are those of participants"
    recruitment = study.settings.recruitment
    ours = [recruitment.completion_code, recruitment.completion_url, recruitment.no_consent_code, recruitment.full_code]
    ours += [match.person.own_code for match in found.matches]
    codes = {each.completion_code.upper() for each in found.source.submissions} - {"", "NOCODE"}
    if codes and not any(code in each.upper() for each in filter(None, ours) for code in codes):
        return f'none of its completion codes, such as "{min(codes)}", is this study\'s'
    return None


def _take_in(connection: Connection, match: Match, with_demographics: bool, by_account: str) -> None:
    submission, person = match
    status, session_id = submission.status, person.session_id or submission.session_id or None
    if isinstance(person, Receipt):
        receipts.keep(connection, [replace(person, platform_status=status, session_id=session_id)])
        return
    values: dict[str, object] = {"platform_status": status, "session_id": session_id}
    if status == RETURNED:  # returning takes back the consent to share them
        values["demographics"] = None
    elif with_demographics:
        values["demographics"] = submission.demographics or None
    if match.effect:
        values["exclusion_reason"] = EXCLUSION_REASONS.get(status)
        audit.record(connection, by_account, match.effect, person.code, f"{status} on the platform")
    moderation.amend(connection, person.code, **values)


def _may_be_same(session_id: str, stored: str | None) -> bool:
    return not session_id or not stored or session_id.lower() == stored.lower()


def _only_one(submissions: list[Submission], source: SubmissionList) -> Submission:
    first = submissions[0]
    for other in submissions[1:]:
        if other.status != first.status:
            raise InputError(
                f'{source.name}: "{first.id}" is {first.status} in line {first.line}, and {other.status} in line '
                f"{other.line}. Remove the line that does not hold."
            )
    return first


def _described(submission: Submission) -> str:
    return f"{submission.id} ({submission.status})"
