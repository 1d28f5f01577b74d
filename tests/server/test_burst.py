"""Hundreds of people who join in the same moment."""

import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from threading import Barrier

from sqlalchemy import select

from study_app.protocol.allocation import BLOCK_MULTIPLES
from study_app.storage import control
from study_app.storage.tables import participants
from tests.support.crowd import Participant, Refused, log_in


def join_at_once(ports, meanwhile=lambda: None):
    """Have 200 people consent together, and return the links of those who got in."""
    together = Barrier(201, timeout=120)

    def join(number):
        person = Participant(ports[number % len(ports)])
        person.click()
        together.wait()
        try:
            person.click()
        except Refused as refusal:
            return refusal.args[0]
        finally:
            person.connection.close()
        return person.path

    with ThreadPoolExecutor(200) as pool:
        outcomes = pool.map(join, range(200))
        together.wait()
        meanwhile()
        return list(outcomes)


def arms_in_order(study):
    with study.database.read() as connection:
        return connection.scalars(select(participants.c.arm).order_by(participants.c.id)).all()


def test_a_burst_during_exports_fills_each_place_once(database, set_up, serve, base_settings):
    study = set_up(arms={name: arm | {"target": 90} for name, arm in base_settings["arms"].items()})
    server = serve(workers=2)

    def export():
        for _ in range(3):
            admin.get(f"{server.address}/admin/export.zip").raise_for_status()

    with log_in(server.address) as admin, study.database.snapshot() as unfinished_export:
        control.read(unfinished_export)
        outcomes = join_at_once([server.port], export)

    assert outcomes.count(409) == 20  # the study is full
    assert len({outcome for outcome in outcomes if isinstance(outcome, str)}) == 180
    assert Counter(arms_in_order(study)) == {"gslim": 90, "bandit": 90}


def test_two_hosts_on_one_postgresql_keep_the_arms_level(postgresql, monkeypatch, set_up, serve, tmp_path):
    monkeypatch.setenv("GSLIM_DATABASE_URL", postgresql.new_database())
    study = set_up()
    first, second = serve(), serve(where=shutil.copytree(study.folder, tmp_path / "second host"))
    links = join_at_once([first.port, second.port])

    arms = arms_in_order(study)
    leads = accumulate(1 if arm == "gslim" else -1 for arm in arms)
    assert len(arms) == len(set(links)) == 200
    assert max(map(abs, leads)) <= max(BLOCK_MULTIPLES)  # at every moment, and not only at the end
    mover = Participant(second.port)
    mover.open(links[0])
    assert mover.take_part().finished
