"""500 participants who answer every 5 s, with the dashboard open and one export after another running.

python -m benchmarks.crowd STUDY [--postgresql] [--stored 20000] [--seconds 100] [--spread 0]

Everyone joins within the first 5 s and fetches each poster. With no spread they keep exactly that pace, so
all need their recommendations within the same 5 s, which is the worst case.
The memory of each process is read at the end.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.serving import (
    cluster_if,
    download,
    megabytes,
    parser_for,
    percentiles,
    print_header,
    print_row,
    scratch_study,
    serve,
)
from tests.support.actors import attribute
from tests.support.crowd import Crowd, Participant, log_in

DASHBOARD_PAUSE = 3  # as in static/admin.js


class Viewer(Participant):
    def click(self):
        super().click()
        if poster := attribute(self.page, 'class="poster" src'):
            reply, _ = self.request(poster)
            assert reply.status == 200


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

    with (
        cluster_if(options.postgresql) as cluster,
        scratch_study(options.study, cluster, stored=options.stored) as study,
        serve(study, options.workers) as server,
    ):
        crowd = Crowd(server.port, options.people, Viewer, pause=options.pause, spread=options.spread)
        with ThreadPoolExecutor(2) as staff, crowd:
            dashboard = staff.submit(repeat, server.address, "/admin/live", DASHBOARD_PAUSE, crowd.stop)
            exports = staff.submit(repeat, server.address, "/admin/export.zip", 0, crowd.stop)
            time.sleep(options.seconds)

        print_header("Request", "Count", "p50 (ms)", "p99 (ms)", "Longest (ms)")
        waits = [wait for person in crowd.people for wait in person.waits]
        for name, times in (("Answer", waits), ("Dashboard", dashboard.result()), ("Export", exports.result())):
            print_row(name, len(times), *percentiles(times, 50, 99, 100))
        print(f"\nErrors: {crowd.failures}")
        print_header("Process", "Resident (MB)", "Of that, its own data (MB)")
        for name, pid in [("Master", server.process.pid), *(("Worker", pid) for pid in server.workers)]:
            print_row(name, f"{megabytes(pid, 'Rss'):.0f}", f"{megabytes(pid, 'Private_Dirty'):.0f}")


if __name__ == "__main__":
    main()
