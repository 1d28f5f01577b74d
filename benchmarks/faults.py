"""Whether any acknowledged answer is lost or doubled when things break under load.

python -m benchmarks.faults STUDY [--postgresql] [--rounds 20]

A round kills a worker, and then the master: alone in one round, with all its workers in the next. With PostgreSQL,
every fifth round also crashes and restarts the database. With SQLite, and as root, a small tmpfs is filled up.
"""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.serving import cluster_if, parser_for, print_header, print_row, scratch_study, serve
from tests.support.crowd import Crowd, Participant, Refused, discrepancies
from tests.support.programs import listens, wait_until

AT_ONCE = 16


def let_answers_in(crowd, random):
    enough = crowd.answers + random.randrange(20, 100)
    wait_until(lambda: crowd.answers >= enough)


def report(name, study, crowd):
    """Let everyone finish where they stopped, and compare."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(Participant.take_part, crowd.people))
    found = discrepancies(study, crowd.people)
    finished = sum(person.finished for person in crowd.people)
    print_row(name, f"{finished} of {len(crowd.people)}", f"{crowd.answers:,}", crowd.failures, len(found))
    assert not found, found


def kills(study, cluster, rounds):
    random = Random(0)
    with serve(study, stderr=subprocess.DEVNULL) as server:
        with Crowd(server.port, AT_ONCE) as crowd:
            for number in range(rounds):
                let_answers_in(crowd, random)
                os.kill(random.choice(server.workers), signal.SIGKILL)
                let_answers_in(crowd, random)
                if cluster and number % 5 == 0:
                    cluster.stop()
                    cluster.start()
                    let_answers_in(crowd, random)
                if number % 2:
                    server.process.kill()
                    wait_until(lambda: not listens(server.port))
                server.kill()
                server.start()
        report(f"{rounds} rounds of kills", study, crowd)


@contextmanager
def small_disk():
    with TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def full_disk(study, disk):
    """The server's log is on that disk too."""
    refusals = []

    class Witness(Participant):
        def click(self):
            try:
                super().click()
            except Refused as refusal:
                status, page = refusal.args
                refusals.append(status == 503 and "Try again" in page)
                raise

    with (disk / "log").open("w") as log, serve(study, stderr=log) as server:
        with Crowd(server.port, AT_ONCE, Witness) as crowd:
            let_answers_in(crowd, Random(0))
            with suppress(OSError):
                (disk / "ballast").write_bytes(bytes(2**23))
            wait_until(lambda: len(refusals) > 10 * AT_ONCE)
            (disk / "ballast").unlink()
            time.sleep(1)
        report(f"Full disk; {sum(refusals)} failures got the “try again” page", study, crowd)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()

    print_header("Fault", "People who finished", "Answers acknowledged", "Failed requests", "Discrepancies")
    with cluster_if(options.postgresql) as cluster, scratch_study(options.study, cluster) as study:
        kills(study, cluster, options.rounds)
    if not options.postgresql and os.geteuid() == 0:
        with small_disk() as disk, scratch_study(options.study, within=disk) as study:
            full_disk(study, disk)


if __name__ == "__main__":
    main()
