"""Wall time and peak memory of every command, library call and page, on a small and a large input.

    python -m benchmarks.everything SMALL LARGE [--stored 10 100000]

SMALL and LARGE are MovieLens folders that hold a details folder, `details`. Each command and call runs once in a fresh
process, so its time includes starting Python and every import. A page's time is its first request, then the median of
three more. The stored participants are synthetic. It needs GNU time.
"""

import argparse
import shlex
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import requests

from benchmarks.serving import download, megabytes, print_header, print_row, scratch_study, serve
from study_app.simulation import hidden_fields
from study_app.storage.tables import participants
from tests.support.actors import PASSWORD

ON_RATINGS = (
    "gslim --help",
    "gslim init {study} --ratings {data} --details {data}/details",
    "gslim prepare {study}",
    "gslim train {data} --method gslim --l1 64 --lf 1024",
    "gslim train {data} --method gslim",
    "gslim train {data} --method fsslim",
    "gslim train {data} --method slim",
    "gslim evaluate {data} --out {out}",
    "gslim topn {data} --models itemknn,puresvd --out {out}",
    "python -c \"from trainer.datasets import read_ratings; read_ratings('{data}')\"",
    "python -c \"import pathlib; from trainer.bundle import load_bundle; load_bundle(pathlib.Path('{study}/bundle'))\"",
)
ON_PARTICIPANTS = (
    "gslim export {study} --out {out}/export",
    "gslim export {study} --payments {out}/payments.csv",
    "gslim analyze {out}/export --json",
    "gslim analyze {out}/export --out {out}/report",
    "gslim plan {study} --effect 0.15",
    "gslim backup {study} --out {out}/backup.zip",
    "gslim restore {out}/backup.zip {out}/restored",
    "gslim user add {study} reader",
    "gslim simulate {study} --participants 100",
)
PAGES = ("/", "/healthz", "/admin/", "/admin/participants", "/admin/participants?q=abc", "/admin/participants/{code}")
PAGES += ("/admin/items", "/admin/log", "/admin/payments.csv")
DOWNLOADS = ("/admin/export.zip", "/admin/report.html")


def run(template, **paths):
    program, *arguments = (word.format(**paths) for word in shlex.split(template))
    command = [sys.executable, *(["-m", "study_app"] if program == "gslim" else []), *arguments]
    start = time.perf_counter()
    # A child starts with its parent's peak, so GNU time stands between them.
    ended = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stderr
    return f"{time.perf_counter() - start:.2f} s, {int(ended.stderr.split()[-1]) / 1024:,.0f} MB"


def label(template):
    if template.startswith("python"):
        return f"`{template.split('import ')[-1].split(';')[0]}()`"
    return (
        "`" + " ".join(word for word in template.split() if "{" not in word).removesuffix(" --ratings --details") + "`"
    )


def pages(study):
    with study.database.read() as connection:
        code = connection.scalar(participants.select().with_only_columns(participants.c.code).limit(1))
    start = time.perf_counter()
    with serve(study, workers=1) as server, requests.Session() as admin:
        seconds, peak = time.perf_counter() - start, megabytes(server.workers[0], "VmHWM")
        yield "`gslim serve`, until ready", f"{seconds:.2f} s, {peak:,.0f} MB"
        login = f"{server.address}/admin/login"
        form = hidden_fields(admin.get(login).text) | {"username": "admin", "password": PASSWORD}
        admin.post(login, form, allow_redirects=False)
        for page in PAGES:
            first, *later = (download(admin, server.address + page.format(code=code)) for _ in range(4))
            yield f"`{page}`", f"{1000 * first:,.0f} ms, then {1000 * median(later):,.0f} ms"
        for page in DOWNLOADS:
            yield f"`{page}`", f"{download(admin, server.address + page):.2f} s"


def measure(data, stored):
    with TemporaryDirectory() as name:
        out, prepared = Path(name), Path(name) / "study"
        for template in ON_RATINGS:
            yield label(template), run(template, data=data.resolve(), study=prepared, out=out / "figures")
        with scratch_study(prepared, stored=stored) as study:
            yield from pages(study)
            for template in ON_PARTICIPANTS:
                yield label(template), run(template, study=study.folder, out=out)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--stored", nargs="+", type=int, default=[10, 100_000])
    options = parser.parse_args()
    rows = {}
    for data, stored in zip(options.data, options.stored, strict=True):
        for name, figures in measure(data, stored):
            print(name, figures, file=sys.stderr)
            rows.setdefault(name, []).append(figures)
    print_header(
        "",
        *(f"{data.name}, {stored:,} participants" for data, stored in zip(options.data, options.stored, strict=True)),
    )
    for name, figures in rows.items():
        print_row(name, *figures)


if __name__ == "__main__":
    main()
