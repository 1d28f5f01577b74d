"""Kills, a database restart and a full disk, under load. benchmarks/faults.py does the same for longer."""

import os
import resource
import signal

import pytest
import requests

from study_app.study.preparing import prepare
from tests.support.crowd import Crowd, Participant, Refused, discrepancies
from tests.support.programs import listens, wait_until

FORMATS = ("grid", "pair", "search")


def let_answers_in(crowd):
    enough = crowd.answers + 10
    wait_until(lambda: crowd.answers >= enough)


def test_no_acknowledged_answer_is_lost_to_a_kill_or_a_restart(database, set_up, serve, request):
    study, server = set_up(), serve()
    with Crowd(server.port, 6, pause=0.02) as crowd:
        let_answers_in(crowd)
        os.kill(*server.workers, signal.SIGKILL)
        let_answers_in(crowd)
        if database == "postgresql":
            cluster = request.getfixturevalue("postgresql")
            cluster.stop()
            try:
                assert requests.get(f"{server.address}/healthz").status_code == 503
            finally:
                cluster.start()
            let_answers_in(crowd)
        server.process.kill()
        wait_until(lambda: not listens(server.port))  # its workers leave by themselves
        server.process.wait()
        server.start()
        let_answers_in(crowd)

    assert crowd.failures
    assert discrepancies(study, [person.take_part() for person in crowd.people]) == []


def test_every_format_stores_what_it_acknowledged(set_up, serve):
    arms = {name: {"method": "pop", "recommender": "ease", "format": name} for name in FORMATS}
    prepare(study := set_up(arms=arms, protocol={"questions": 2}))
    port = serve().port
    people = [Participant(port, seed).take_part() for seed in range(2 * len(FORMATS))]
    assert discrepancies(study, people) == []
    firsts = [person.acknowledged[0][1] for person in people]
    assert {field for form in firsts for field, value in form.items() if value} == {"picked", "choice"}


def test_a_disk_that_takes_no_more_gives_a_try_again_page_and_no_acknowledgement(set_up, serve):
    study, server = set_up(), serve()
    person = Participant(server.port)
    for _ in range(21):
        person.click()
    (worker,) = server.workers
    room, most = resource.prlimit(worker, resource.RLIMIT_FSIZE)
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (0, most))  # for the log too

    with pytest.raises(Refused) as refusal:
        person.click()
    status, page = refusal.value.args
    assert (status, "cannot store" in page) == (503, True)
    assert "disk is full" in requests.get(f"{server.address}/healthz").json()["reason"]
    assert f'name="verdict" value="{person.form["verdict"]}"' in page
    person.open(person.path)
    assert not person.finished

    resource.prlimit(worker, resource.RLIMIT_FSIZE, (room, most))
    assert discrepancies(study, [person.take_part()]) == []
