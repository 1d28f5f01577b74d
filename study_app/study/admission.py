"""Letting a person in: once, to an arm with room, and back to their own record if they return."""

from dataclasses import dataclass
from random import SystemRandom
from typing import Literal

from sqlalchemy import Connection

from study_app.protocol.allocation import allocate
from study_app.storage import control, enrolment, receipts, standing, throttle, visits
from study_app.study import answering, earlier
from study_app.study.design_lock import is_current
from study_app.study.folder import Study

Availability = Literal["open", "paused", "closed", "full"]
Acquaintance = Literal["has_record", "withdrew", "took_part_earlier"]

# Whoever guesses recruitment ids gets into only a few records, and into each only a few times.
RETURNS = throttle.Limit("returns", tries=30, seconds=60)
RETURNS_TO_ONE_RECORD = 5
RETURN_SECONDS = 600

_CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # no character that is easily taken for another
_CODE_LENGTH = 7

_random = SystemRandom()


class StaleServer(Exception):
    """Another process launched the study with a different protocol or bundle after this one started."""


@dataclass(frozen=True)
class Invitation:
    """What the first page knew. It travels signed in the consent form, so that showing the page stores nothing."""

    nonce: str
    consent_version: str
    recruitment_id: str | None = None
    session_id: str | None = None
    instead_of: str | None = None  # marks the remembered record that this visitor says is someone else's
    kind: Literal["real", "preview", "simulated"] = "real"
    arm: str | None = None  # chosen beforehand for previews and simulated participants, which take no real place
    rehearsal: str | None = None  # the pass that gave the kind and the arm

    def token(self, study: Study) -> str:
        return study.key(f"token {self.nonce}")[:32]


def own_code(study: Study, token: str) -> str:
    """The completion code of whoever consented with this token.

    It derives from the token, which is not stored. So after a withdrawal the personal link still finds the receipt,
    while nothing in the database ties the receipt to the record.
    """
    digest = bytes.fromhex(study.key(f"own code {token}"))
    return "C" + "".join(_CODE_ALPHABET[byte % len(_CODE_ALPHABET)] for byte in digest[:_CODE_LENGTH])


def availability(study: Study, connection: Connection) -> Availability:
    """Whether a newcomer can join."""
    return _availability(control.read(connection), _arms_with_room(study, connection))


def recognise(study: Study, connection: Connection, recruitment_id: str | None) -> Acquaintance | None:
    """What the study knows of this id, or None for a newcomer."""
    if not recruitment_id:
        return None
    if enrolment.with_recruitment_id(connection, recruitment_id):
        return "has_record"
    if receipts.has_id_hash(connection, earlier.id_hash(study, recruitment_id)):
        return "withdrew"
    return "took_part_earlier" if earlier.took_part(study, recruitment_id) else None


def admit(study: Study, invitation: Invitation, *, consents: bool) -> Literal["admitted", "throttled", "refused"]:
    """Make the invitation's token work, if it may. Without consent, only an existing record is continued."""
    token, recruitment_id = invitation.token(study), invitation.recruitment_id
    with study.database.write() as connection:
        if visits.find(connection, token):
            return "admitted"
        state = control.read(connection)
        if not is_current(study, state):
            raise StaleServer("study.toml or the bundle changed after this server started. Restart it.")

        if record := recruitment_id and enrolment.with_recruitment_id(connection, recruitment_id):
            this_record = throttle.Limit(throttle.RETURN_KEY + str(record.id), RETURNS_TO_ONE_RECORD, RETURN_SECONDS)
            if not throttle.allow(connection, RETURNS, this_record):
                return "throttled"
            enrolment.add_token(connection, token, record.id, owner=False)
            return "admitted"
        if not consents or recognise(study, connection, recruitment_id):
            return "refused"

        arm = invitation.arm
        if arm is None:
            with_room = _arms_with_room(study, connection)
            if _availability(state, with_room) != "open":
                return "refused"
            weights = {name: each.weight for name, each in study.settings.arms.items()}
            arm, block = allocate(state.block, weights, with_room, _random)
            control.change(connection, block=block)
        _enrol(study, connection, invitation, arm)
        return "admitted"


def is_too_late(study: Study, visit: visits.Visit) -> bool:
    """Whether an unfinished visit went idle in a closed study. If it could go on, no result would ever be final."""
    if visit.kind != "real" or visit.active_at > standing.minutes_ago(study.settings.recruitment.idle_minutes):
        return False
    with study.database.read() as connection:
        return control.read(connection).state == "closed"


def _availability(state: control.Control, with_room: list[str]) -> Availability:
    return "full" if state.state == "open" and not with_room else state.state


def _arms_with_room(study: Study, connection: Connection) -> list[str]:
    arms, recruitment = study.settings.arms, study.settings.recruitment
    targets = {name: arm.target for name, arm in arms.items() if arm.target}
    places = standing.places(connection, targets, recruitment.idle_minutes) if targets else {}
    filled = {name for name, each in places.items() if each.finished >= targets[name]}
    held = {name for name, each in places.items() if each.finished + each.held >= targets[name]}
    if recruitment.site and held == set(arms):
        # A platform counts places itself. When it sends someone now, that is to replace a person who has left.
        return [name for name in arms if name not in filled]
    return [name for name in arms if name not in held]


def _enrol(study: Study, connection: Connection, invitation: Invitation, arm: str) -> None:
    token, seed = invitation.token(study), _random.getrandbits(62)
    participant = enrolment.add_participant(
        connection,
        kind=invitation.kind,
        arm=arm,
        seed=seed,
        recruitment_id=invitation.recruitment_id,
        session_id=invitation.session_id,
        receipt=own_code(study, token),
        consent_version=invitation.consent_version,
    )
    enrolment.add_token(connection, token, participant, owner=True)
    answering.begin(study, connection, participant, arm, seed)
