"""Fill a scratch study with synthetic participants, stored as if they were people. Never use it on a real study."""

import time
from random import Random

from sqlalchemy import case, func, insert, select

from study_app.simulation import simulate
from study_app.storage import control
from study_app.storage.tables import TALLY_COLUMNS, participants, scores, slots, steps, tokens
from study_app.storage.visits import token_hash

ORIGINALS = 200
DROP_OUT = 0.1
DAYS = 30
ANSWER = ("rating", "known", "verdict", "text", "point")
SUMMARY = ("failed_checks", "straight_lining", "question_pages", "question_seconds", "picked", *TALLY_COLUMNS)


def fill(app, count, seed=0):
    """Store `count` copies of up to 200 simulated participants, over 30 days. One in ten drops out."""
    database, random = app.extensions["site"].study.database, Random(seed)
    with database.read() as connection:
        assert not control.has_real_participants(connection), "this study has participants already"
    simulate(app, min(count, ORIGINALS), seed)
    with database.write() as connection:
        finishers = participants.c.kind == "simulated", participants.c.finished_at.is_not(None)
        originals = connection.execute(select(participants).where(*finishers)).mappings().all()
        first = connection.scalar(select(func.max(participants.c.id))) + 1
        start, gap = time.time() - (DAYS + 1) * 86400, DAYS * 86400 / count
        copies = [_copy(random.choice(originals), first + n, start + n * gap, random) for n in range(count)]
        connection.execute(insert(participants), copies)
        if not database.is_sqlite:
            connection.exec_driver_sql("ANALYZE")  # or PostgreSQL plans for the tiny tables that it last saw
        links = [{"hash": token_hash(copy["code"]), "participant": copy["id"], "owner": True} for copy in copies]
        connection.execute(insert(tokens), links)
        connection.execute(_copy_steps())
        connection.execute(_copy_rows(slots, slots.c.number <= participants.c.steps_done))
        connection.execute(_copy_rows(scores, participants.c.finished_at.is_not(None)))
        control.delete_rehearsals(connection)


def _copy(original, number, start, random):
    pace, finishes = random.lognormvariate(1.8, 0.4), random.random() > DROP_OUT
    done = original["steps_done"] if finishes else random.randrange(original["steps_done"])
    end = start + done * pace
    copy = dict(original, id=number, code=f"p{random.getrandbits(56):014x}", kind="real", steps_done=done)
    copy |= {"seed": original["id"], "started_at": start, "active_at": end, "finished_at": end, "median_seconds": pace}
    copy["question_seconds"] = pace * original["question_pages"]
    return copy if finishes else copy | dict.fromkeys(("finished_at", "median_seconds", *SUMMARY))


def _copy_steps():
    """Each copy's seed names its original."""
    person, step = participants.c, steps.c
    answered = step.number < person.steps_done
    pace = (person.active_at - person.started_at) / func.nullif(person.steps_done, 0)
    columns = dict(step.items()) | {name: case((answered, step[name])) for name in ANSWER}
    columns |= {
        "participant": person.id,
        "seconds": case((answered, pace)),
        "answered_at": case((answered, person.started_at + pace * (step.number + 1))),
    }
    chosen = step.participant == person.seed, person.kind == "real", step.number <= person.steps_done
    return insert(steps).from_select(list(columns), select(*columns.values()).where(*chosen).order_by(person.id))


def _copy_rows(table, condition):
    person = participants.c
    columns = dict(table.c.items()) | {"participant": person.id}
    chosen = table.c.participant == person.seed, person.kind == "real", condition
    return insert(table).from_select(list(columns), select(*columns.values()).where(*chosen).order_by(person.id))
