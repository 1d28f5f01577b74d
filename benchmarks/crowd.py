"""Many participants at once, with the dashboard open and one export after another running.

python -m benchmarks.crowd STUDY [--postgresql] [--people 500] [--spread 0] [--stored 20000] [--seconds 100]

Everyone joins within the first 5 s, answers every 5 s, and fetches each picture once. With no spread they keep exactly
that pace, so all need their recommendations within the same 5 s, which is the worst case. The study's arms may have
any format, and a search counts as an answer. The memory of each process is read at the end.
"""

import re
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.serving import (
    cluster_if,
    cpu_seconds,
    download,
    megabytes,
    parser_for,
    percentiles,
    print_header,
    print_row,
    scratch_study,
    serve,
)
from study_app.server.master import allow_open_files
from tests.support.crowd import Crowd, Participant, log_in

DASHBOARD_PAUSE = 3  # as in static/admin.js
TYPED_LETTERS = 5


class Viewer(Participant):
    def __init__(self, port, seed):
        super().__init__(port, seed)
        self.cached, self.joining = set(), []

    def click(self):
        start, is_new = time.perf_counter(), not self.joined
        super().click()
        if is_new:
            self.joining.append(time.perf_counter() - start)
        for picture in set(re.findall(r'<img src="([^"]*)"', self.page)) - self.cached:
            reply, _ = self.request(picture)
            assert reply.status == 200
            self.cached.add(picture)


def repeat(address, path, pause, stop):
    """Fetch an admin page until told to stop, and return how long each took."""
    with log_in(address) as admin:
        times = [download(admin, address + path)]
        while not stop.wait(pause):
            times.append(download(admin, address + path))
    return times


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--people", type=int, default=500)
    parser.add_argument("--pause", type=float, default=5)
    parser.add_argument("--spread", type=float, default=0, help="seconds by which a pause may be longer or shorter")
    parser.add_argument("--seconds", type=float, default=100)
    parser.add_argument("--stored", type=int, default=20_000, help="earlier participants, who give the export its size")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    allow_open_files()

    with (
        cluster_if(options.postgresql) as cluster,
        scratch_study(options.study, cluster, stored=options.stored) as study,
        serve(study, options.workers) as server,
    ):
        Viewer.queries = [item.title[:TYPED_LETTERS] for item in study.bundle.items[:1000]]
        pids = {"Server": server.process.pid} | ({"PostgreSQL": cluster.pid} if cluster else {})
        used_before, own_before = {name: cpu_seconds(pid) for name, pid in pids.items()}, time.process_time()
        crowd = Crowd(server.port, options.people, Viewer, pause=options.pause, spread=options.spread)
        with ThreadPoolExecutor(2) as staff, crowd:
            dashboard = staff.submit(repeat, server.address, "/admin/live", DASHBOARD_PAUSE, crowd.stop)
            exports = staff.submit(repeat, server.address, "/admin/export.zip", 0, crowd.stop)
            time.sleep(options.seconds)

        print_header("Request", "Count", "p50 (ms)", "p99 (ms)", "Longest (ms)")
        waits = {
            "Answer": [wait for person in crowd.people for wait in person.waits],
            "First page or consent": [wait for person in crowd.people for wait in person.joining],
            "Dashboard": dashboard.result(),
            "Export": exports.result(),
        }
        for name, times in waits.items():
            print_row(name, len(times), *percentiles(times, 50, 99, 100))
        print(f"\nErrors: {crowd.failures}")
        used = {name: cpu_seconds(pid) - used_before[name] for name, pid in pids.items()}
        used["This script"] = time.process_time() - own_before
        print("CPU seconds: " + "; ".join(f"{name} {seconds:.0f}" for name, seconds in used.items()))
        print_header("Process", "Resident (MB)", "Of that, its own data (MB)")
        for name, pid in [("Master", server.process.pid), *(("Worker", pid) for pid in server.workers)]:
            print_row(name, f"{megabytes(pid, 'Rss'):.0f}", f"{megabytes(pid, 'Private_Dirty'):.0f}")


if __name__ == "__main__":
    main()
