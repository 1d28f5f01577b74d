"""Taking one answer."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from study_app.protocol.answers import answer
from study_app.protocol.steps import Step
from study_app.protocol.summary import summarise
from study_app.storage import visits
from study_app.study.folder import Study


@dataclass(frozen=True)
class Place:
    """Where a participant stands."""

    visit: visits.Visit
    steps: list[Step]

    @property
    def current(self) -> Step | None:
        """The step to show: none after the last, or after a withdrawal."""
        return next((step for step in self.steps if step.number == self.visit.steps_done), None)


def locate(study: Study, token: str) -> Place | None:
    with study.database.read() as connection:
        visit = visits.find(connection, token)
        return Place(visit, visits.steps_of(connection, visit.id)) if visit else None


def submit(study: Study, place: Place, form: Mapping[str, str]) -> Place | None:
    """Commit the form's answer and return the new place, or None if the form is not for the current step."""
    visit, step, now = place.visit, place.current, time.time()
    if step is None or form.get("step") != str(step.number):
        return None
    answered = answer(step, form, study.settings)._replace(seconds=max(0, now - visit.active_at))
    steps = [answered if each is step else each for each in place.steps]
    done = step.number + 1
    # The arm works before the transaction begins, so that it never holds up another participant's commit.
    new = study.path.steps_to_add(visit.arm, visit.seed, steps, done)
    summary = summarise(steps) if done == len(study.path.outline) else None
    with study.database.write(alone=False) as connection:
        if not visits.store_answer(connection, visit.id, answered, now, new, summary):
            return None
    return Place(visit._replace(steps_done=done, active_at=now, finished_at=now if summary else None), steps + new)
