"""Taking one answer."""

from dataclasses import dataclass

from sqlalchemy import Connection

from study_app.protocol.pages import Form, Journey, NotAnswered
from study_app.protocol.steps import Step
from study_app.storage import visits
from study_app.study.folder import Study
from trainer.progress import track

SCORED_AT_ONCE = 200  # few enough that no answer waits long for the transaction


@dataclass(frozen=True)
class Place:
    """Where a participant stands."""

    visit: visits.Visit
    steps: list[Step]

    @property
    def current(self) -> Step | None:
        """The step to show: none after the last, or after a withdrawal."""
        return next((step for step in self.steps if step.number == self.visit.steps_done), None)

    def journey(self, study: Study) -> Journey:
        return study.path.journey(self.visit.arm, self.visit.seed, self.steps)


def begin(study: Study, connection: Connection, participant: int, arm: str, seed: int) -> None:
    """Store a new participant's first page."""
    visits.add_steps(connection, participant, study.path.steps_to_add(arm, seed, []))


def locate(study: Study, token: str) -> Place | None:
    with study.database.read() as connection:
        visit = visits.find(connection, token)
        steps = visits.steps_of(connection, visit.id) if visit else []
        if visit and not steps:
            visit = visits.find(connection, token)  # it may have been erased between the two statements
        return Place(visit, steps) if visit else None


def submit(study: Study, place: Place, form: Form, now: float) -> Place | None:
    """Commit the form's answer and return the new place, or None if the form is not for the current step.

    Raise `NotAnswered` if the form holds no valid answer.
    """
    path, visit, step = study.path, place.visit, place.current
    if step is None or form.get("step") != str(step.number):
        return None
    answered = path.pages[step.kind].read(step, place.journey(study), form)
    answered = answered._replace(seconds=max(0, now - visit.active_at), answered_at=now)
    steps = [answered if each is step else each for each in place.steps]
    visit = visit._replace(steps_done=step.number + 1, active_at=now)

    # The arm works before the transaction begins, so that it never holds up another participant's commit.
    new = path.steps_to_add(visit.arm, visit.seed, steps)
    summary = None
    if all(each.answered for each in steps + new):
        summary = path.summarise(visit.arm, visit.seed, steps)
        # The two are the same moment, unless the clock was set back on the way.
        visit = visit._replace(finished_at=max(now, visit.started_at + sum(each.seconds or 0 for each in steps)))
    with study.database.write(alone=False) as connection:
        stored = visits.store_answer(connection, visit, answered, new, summary)
    return Place(visit, steps + new) if stored else None


def contradicts(study: Study, place: Place, form: Form) -> bool:
    """Whether the form is for a step that has an answer already, and gives a different one."""
    for step in place.steps:
        if step.answered and form.get("step") == str(step.number):
            try:
                return study.path.pages[step.kind].read(step, place.journey(study), form) != step
            except NotAnswered:
                return True
    return False


def add_missing_scores(study: Study) -> None:
    """Work out the scores of those who finished under release 0.1.0, which stored none."""
    with study.database.read() as connection:
        unscored = [row.id for row in visits.finishers_without_scores(connection)]
    if not unscored:
        return
    for start in track(range(0, len(unscored), SCORED_AT_ONCE), "Scoring earlier participants"):
        with study.database.write() as connection:
            # Asked again, as another host may have scored or erased some since.
            still_unscored = visits.finishers_without_scores(connection, unscored[start : start + SCORED_AT_ONCE])
            for participant, arm, seed in still_unscored:
                steps = visits.steps_of(connection, participant)
                visits.add_scores(connection, participant, study.path.summarise(arm, seed, steps))
