"""What the server's benchmarks share. They run on Linux, and send all load to loopback."""

import argparse
import os
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.filling import fill
from study_app.study import Study
from study_app.study.first_admin import create_first_admin
from study_app.study.folder import BUNDLE, SECRET, SETTINGS
from study_app.web import start_app
from tests.support.actors import PASSWORD
from tests.support.programs import PostgreSQL, Server


def parser_for(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", type=Path, help="a prepared study with no questions of its own; it is only read")
    parser.add_argument("--postgresql", action="store_true", help="use a throwaway cluster instead of SQLite")
    return parser


@contextmanager
def cluster_if(wanted):
    with ExitStack() as stack:
        cluster = PostgreSQL() if wanted else None
        if cluster:
            stack.callback(cluster.remove)
        yield cluster


@contextmanager
def scratch_study(original, cluster=None, *, stored=0, within=None):
    """Yield a study with the original's settings and bundle, and `stored` synthetic participants."""
    os.environ["GSLIM_DATABASE_URL"] = cluster.new_database() if cluster else ""
    with TemporaryDirectory(dir=within) as name:
        folder = Path(name)
        for file in (SETTINGS, SECRET):
            shutil.copy(original / file, folder)
        study = Study.open(folder)
        create_first_admin(study, PASSWORD)  # before the bundle is there, or the database would count as missing
        (folder / BUNDLE).symlink_to((original / BUNDLE).resolve())
        if stored:
            fill(start_app(study), stored)
            settle(study.database)
        study.close()
        try:
            yield study
        finally:
            study.close()


def settle(database):
    """Real participants come over weeks. Do now the upkeep that storing them all at once would set off in the run."""
    if not database.is_sqlite:
        with database.read() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")
    os.sync()


def serve(study, workers=2, **options):
    return Server("serve", study.folder, f"--workers={workers}", stdout=subprocess.DEVNULL, **options)


def cpu_seconds(*pids):
    """The time that these processes and all their descendants have used."""
    ticks, pids = 0, list(pids)
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
            pids += Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return ticks / os.sysconf("SC_CLK_TCK")


def megabytes(pid, field):
    """A figure on a process's memory, such as VmRSS or Private_Dirty."""
    figures = "".join(Path(f"/proc/{pid}/{name}").read_text() for name in ("status", "smaps_rollup"))
    return int(figures.partition(f"\n{field}:")[2].split()[0]) / 1024


def download(session, url):
    """Return the seconds that it takes."""
    start = time.perf_counter()
    with session.get(url, stream=True, allow_redirects=False) as reply:
        assert reply.status_code == 200, reply.status_code
        for _ in reply.iter_content(2**20):
            pass
    return time.perf_counter() - start


def percentiles(seconds, *shares):
    return [f"{1000 * value:.1f}" for value in np.percentile(seconds, shares)]


def print_header(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
