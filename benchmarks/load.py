"""Answers a second and server CPU per answer, beside the same study in oTree. Nobody pauses; commits are durable.

python -m benchmarks.load STUDY [--otree PROGRAM PROJECT] [--postgresql]

An answer is every request from the click to the next page. Joining is in the load, and is not counted as an answer.
The measurement starts when the first participant has finished, and covers whole rounds of the crowd.
PROJECT is an oTree project with the session configuration "movies": consent, 20 pages with one choice each, thanks.
"""

import os
import secrets
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import requests
from sqlalchemy import event

from benchmarks.serving import (
    cluster_if,
    cpu_seconds,
    parser_for,
    percentiles,
    print_header,
    print_row,
    scratch_study,
    serve,
)
from study_app.simulation import hidden_fields
from study_app.web import start_app
from tests.support.actors import Person
from tests.support.crowd import Crowd, Participant
from tests.support.programs import free_port, listens, wait_until

LONGEST_ROUND_SECONDS = 180
OTREE_PLACES = 400


class OTreeParticipant(Participant):
    def __init__(self, link, port, seed):
        super().__init__(port, seed, script=False)
        self.link = link

    @property
    def finished(self):
        return self.joined and "/End/" in self.path

    def click(self):
        if self.path is None:
            return self.open(self.link)
        if "/Consent/" in self.path:
            return self.open(self.path, {"consent": "y"})
        path, start = self.path, time.perf_counter()
        self.open(path, {"answer": self.random.randrange(6)})
        self.waits.append(time.perf_counter() - start)
        assert self.path != path, "oTree did not take the answer"
        self.acknowledged[path] = None
        return None


@contextmanager
def otree(program, project):
    """Yield the production server's process id and port, and what makes its participants."""
    port, key = free_port(), secrets.token_hex()
    environment = os.environ | {"OTREE_PRODUCTION": "1", "OTREE_AUTH_LEVEL": "STUDY"}
    environment |= {f"OTREE_{name}": key for name in ("SECRET_KEY", "REST_KEY", "ADMIN_PASSWORD")}
    environment["PATH"] = f"{program.absolute().parent}{os.pathsep}{os.environ['PATH']}"
    with TemporaryDirectory() as folder:
        shutil.copytree(project, folder, dirs_exist_ok=True)
        command, quiet = ["otree", "prodserver", f"127.0.0.1:{port}"], subprocess.DEVNULL
        with subprocess.Popen(
            command, cwd=folder, env=environment, stdout=quiet, stderr=quiet, start_new_session=True
        ) as server:
            try:
                wait_until(lambda: listens(port), 30)
                session = {"session_config_name": "movies", "num_participants": OTREE_PLACES}
                reply = requests.post(
                    f"http://127.0.0.1:{port}/api/sessions", json=session, headers={"otree-rest-key": key}
                )
                yield server.pid, port, partial(OTreeParticipant, urlsplit(reply.json()["session_wide_url"]).path)
            finally:
                os.killpg(server.pid, signal.SIGKILL)


def measure(name, pids, crowd, seconds):
    """Print a row, and return the answers a second and the CPU seconds per answer."""

    def finishers():
        return sum(person.finished for person in list(crowd.people))

    with crowd:
        # Until somebody has seen every page, the server is still compiling templates and statements.
        wait_until(finishers, LONGEST_ROUND_SECONDS)
        before = {person: len(person.waits) for person in list(crowd.people)}
        cpu, start = cpu_seconds(*pids), time.perf_counter()
        time.sleep(seconds)
        # The crowd keeps roughly in step, so only whole rounds hold each kind of page in its true share.
        rounds = ceil(finishers() / crowd.at_once)
        wait_until(lambda: finishers() > rounds * crowd.at_once, LONGEST_ROUND_SECONDS)
        waits = [wait for person in list(crowd.people) for wait in person.waits[before.get(person, 0) :]]
        rate, cost = len(waits) / (time.perf_counter() - start), (cpu_seconds(*pids) - cpu) / len(waits)
    times = " / ".join(percentiles(waits, 50, 99))
    print_row(name, crowd.at_once, f"{rate:.0f}", f"{1000 * cost:.2f}", times, crowd.failures)
    return rate, cost


def statements_per_answer(study):
    """As SQLite counts them, with BEGIN and COMMIT."""
    app, run = start_app(study), []
    event.listen(study.database.engine, "checkout", lambda connection, *_: connection.set_trace_callback(run.append))
    answers = 0
    for _ in range(10):
        person = Person(app).consent()
        while not person.finished:
            form = hidden_fields(person.page) | {"rating": "4", "known": "1", "verdict": "good", "choice": "equal"}
            person.reply = person.client.post(person.link, data=form, headers={"X-Requested-With": "fetch"})
            answers += 1
    return len(run) / answers


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--otree", nargs=2, type=Path, metavar=("PROGRAM", "PROJECT"))
    parser.add_argument("--at-once", nargs="+", type=int, default=[16, 64])
    parser.add_argument("--seconds", type=float, default=6)
    options = parser.parse_args()

    ours, theirs = {}, {}
    print_header("Server", "At once", "Answers/s", "CPU per answer (ms)", "p50 / p99 (ms)", "Errors")
    with (
        cluster_if(options.postgresql) as cluster,
        scratch_study(options.study, cluster) as study,
        serve(study) as server,
    ):
        pids = [server.process.pid, *([cluster.pid] if cluster else [])]
        for at_once in options.at_once:
            for name, script in (("Script, 1 request", True), ("Plain form, 2 requests", False)):
                crowd = Crowd(server.port, at_once, partial(Participant, script=script))
                ours[name, at_once] = measure(name, pids, crowd, options.seconds)
    if options.otree:
        with otree(*options.otree) as (pid, port, participant):
            for at_once in options.at_once:
                theirs[at_once] = measure(
                    "oTree, 2 requests", [pid], Crowd(port, at_once, participant), options.seconds
                )
        print_header("Against oTree", "At once", "Times the answers", "Times less CPU")
        for (name, at_once), (rate, cost) in ours.items():
            print_row(name, at_once, f"{rate / theirs[at_once][0]:.1f}", f"{theirs[at_once][1] / cost:.1f}")
    with scratch_study(options.study) as study:
        print(f"\nSQL statements per answer with the script, joining included: {statements_per_answer(study):.1f}")


if __name__ == "__main__":
    main()
