"""Letting a person in: once, to an arm with room, and back to their own record if they return."""

import time
from dataclasses import dataclass
from random import SystemRandom
from typing import Literal

from sqlalchemy import Connection

from study_app.protocol.allocation import allocate
from study_app.storage import control, enrolment, throttle, visits
from study_app.study.design_lock import is_current
from study_app.study.folder import Study

Door = Literal["open", "paused", "closed", "full"]

# Whoever guesses recruitment ids gets only a few tries, at one record and at all of them.
RETURNS = throttle.Limit("returns", tries=30, seconds=60)
RETURNS_TO_ONE_RECORD = 5
RETURN_SECONDS = 600

_random = SystemRandom()


class StaleServer(Exception):
    """Another process launched the study with a different protocol or bundle after this one started."""


@dataclass(frozen=True)
class Invitation:
    """What the first page knew. It travels signed in the consent form, so that showing the page stores nothing."""

    nonce: str
    consent_version: str
    recruitment_id: str | None = None
    kind: Literal["real", "preview", "simulated"] = "real"
    arm: str | None = None  # chosen beforehand for previews and simulated participants, which take no real place

    def token(self, study: Study) -> str:
        return study.key(f"token {self.nonce}")[:32]


def active_since(study: Study) -> float:
    return time.time() - 60 * study.settings.recruitment.idle_minutes


def arms_with_room(study: Study, connection: Connection) -> list[str]:
    arms = study.settings.arms
    limited = [name for name, arm in arms.items() if arm.target]
    taken = enrolment.places_taken(connection, limited, active_since(study)) if limited else {}
    return [name for name, arm in arms.items() if not arm.target or taken[name] < arm.target]


def door(state: control.Control, with_room: list[str]) -> Door:
    return "full" if state.state == "open" and not with_room else state.state


def admit(study: Study, invitation: Invitation, *, consents: bool) -> Door | Literal["admitted", "throttled"]:
    """Make the invitation's token work, or say why not. Without consent, only an existing record is continued."""
    token, recruitment_id = invitation.token(study), invitation.recruitment_id
    with study.database.write() as connection:
        if visits.find(connection, token):
            return "admitted"
        state = control.read(connection)
        if not is_current(study, state):
            raise StaleServer("study.toml or the bundle changed after this server started. Restart it.")
        with_room = arms_with_room(study, connection)
        found = door(state, with_room) if invitation.kind == "real" else "open"
        joins = consents and found == "open"

        returning = enrolment.with_recruitment_id(connection, recruitment_id) if recruitment_id else None
        if returning:
            this_record = throttle.Limit(throttle.RETURN_KEY + str(returning), RETURNS_TO_ONE_RECORD, RETURN_SECONDS)
            if not throttle.allow(connection, RETURNS, this_record):
                return "throttled"
            enrolment.add_token(connection, token, returning, owner=False)
            return "admitted"
        if not joins:
            return "throttled" if recruitment_id and not throttle.allow(connection, RETURNS) else found

        arm = invitation.arm
        if arm is None:
            weights = {name: each.weight for name, each in study.settings.arms.items()}
            arm, block = allocate(state.block, weights, with_room, _random)
            control.change(connection, block=block)
        seed = _random.getrandbits(62)
        participant = enrolment.add_participant(
            connection,
            kind=invitation.kind,
            arm=arm,
            seed=seed,
            recruitment_id=recruitment_id,
            consent_version=invitation.consent_version,
        )
        enrolment.add_token(connection, token, participant, owner=True)
        visits.add_steps(connection, participant, study.path.steps_to_add(arm, seed, [], 0))
        return "admitted"
