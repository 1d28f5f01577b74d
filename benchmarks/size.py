"""What things cost with 100 and with 100,000 synthetic participants stored.

python -m benchmarks.size STUDY [--postgresql] [--stored 100 100000]

One worker serves one request at a time. Times are medians, in milliseconds unless the row says otherwise.
"""

import signal
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import tomlkit

from benchmarks.serving import (
    cluster_if,
    cpu_seconds,
    download,
    megabytes,
    parser_for,
    print_header,
    print_row,
    scratch_study,
    serve,
)
from study_app.study.folder import SETTINGS
from tests.support.crowd import Crowd, Participant, log_in
from tests.support.programs import wait_until

PAGES = {
    "Dashboard refresh": "live",
    "Participant list": "participants",
    "Search that finds nobody": "participants?q=nobody",
    "Results per question": "items",
    "Results per recommendation": "items?part=recommendations",
}


def joining(port):
    """The first page, the consent, and the first question."""
    times = []
    for _ in range(30):
        person, start = Participant(port), time.perf_counter()
        while not person.joined:
            person.click()
        times.append(time.perf_counter() - start)
        person.connection.close()
    return 1000 * median(times)


def answering(servers, cluster):
    """The servers take turns, participant by participant, so that the machine's drift hits them alike."""
    waits, cpu = {server: [] for server in servers}, dict.fromkeys(servers, 0)
    for seed in range(-10, 70):
        for server in servers:
            pids = [server.process.pid, *([cluster.pid] if cluster else [])]
            before, person = cpu_seconds(*pids), Participant(server.port, seed).take_part()
            if seed >= 0:  # the others warm up
                waits[server] += person.waits
                cpu[server] += cpu_seconds(*pids) - before
    return [
        {"Answer": 1000 * median(waits[server]), "CPU per answer": 1000 * cpu[server] / len(waits[server])}
        for server in servers
    ]


def withdrawing(port):
    leaver = Participant(port).take_part()
    with Crowd(port, 2) as others:
        time.sleep(0.3)
        start = time.perf_counter()
        leaver.open(f"{leaver.path}/withdraw", {})
        taken = time.perf_counter() - start
        time.sleep(0.3)
    leaver.connection.close()
    longest = max(wait for person in others.people for wait in person.waits)
    return {"Withdrawal": 1000 * taken, "Longest answer of others meanwhile": 1000 * longest}


def exporting(server, admin):
    (worker,) = server.workers
    Path(f"/proc/{worker}/clear_refs").write_text("5")  # forget the peak so far
    before, seconds = megabytes(worker, "VmRSS"), download(admin, f"{server.address}/admin/export.zip")
    return {"Export (s)": seconds, "Its peak of added memory (MB)": megabytes(worker, "VmHWM") - before}


def set_targets(study, server):
    settings = tomlkit.parse((study.folder / SETTINGS).read_text())
    for arm in settings["arms"].values():
        arm["target"] = 10**6
    (study.folder / SETTINGS).write_text(tomlkit.dumps(settings))
    earlier = set(server.workers)
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: not earlier & set(server.workers))


def viewing(server, admin, path):
    """Someone finishes before each view, so that no view finds everything as the last one left it."""
    for seed in range(4):
        Participant(server.port, seed).take_part().connection.close()
        yield download(admin, f"{server.address}/admin/{path}")


def all_else(study, server):
    with log_in(server.address) as admin:
        figures = exporting(server, admin)
        for name, path in PAGES.items():
            first, *later = viewing(server, admin, path)
            figures |= {f"{name}, a worker's first": 1000 * first, name: 1000 * median(later)}
    figures |= withdrawing(server.port)
    figures["Joining"] = joining(server.port)
    set_targets(study, server)
    return figures | {"Joining, with a target per arm": joining(server.port)}


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--stored", nargs="+", type=int, default=[100, 100_000])
    options = parser.parse_args()

    studies = {}
    with cluster_if(options.postgresql) as cluster, ExitStack() as stack:
        for stored in options.stored:
            study = stack.enter_context(scratch_study(options.study, cluster, stored=stored))
            studies[stack.enter_context(serve(study, workers=1))] = study
        columns = answering(list(studies), cluster)
        for figures, (server, study) in zip(columns, studies.items(), strict=True):
            figures |= all_else(study, server)
    print_header("Stored", *(f"{stored:,}" for stored in options.stored))
    for name in columns[0]:
        print_row(name, *(f"{figures[name]:,.1f}" for figures in columns))


if __name__ == "__main__":
    main()
