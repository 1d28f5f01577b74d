"""Wall time and peak memory of every command, library call and page, on a small and a large input.

    python -m benchmarks.everything SMALL LARGE [--stored 10 100000]

SMALL and LARGE are MovieLens folders that hold a details folder, `details`. Each command and call runs once in a fresh
process, so its time includes starting Python, every import and reading the input. A page's time is its first request,
then the median of three more. STUDY has the default arms, and FORMATS one arm for each format.
The stored participants are synthetic. It needs GNU time.
"""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import tomlkit
from requests import Session
from sqlalchemy import select

from benchmarks import serving
from study_app.storage.tables import participants
from study_app.study.folder import SETTINGS
from study_app.web import start_app
from tests.support.actors import attribute
from tests.support.crowd import Participant, log_in
from tests.support.programs import Server
from trainer.onboarding import Onboarding

IMPORTS = {
    "read_ratings": "trainer.datasets",
    "Gram": "trainer.models.gram",
    "greedy_slim": "trainer.models.greedy_slim",
    "slim": "trainer.models.slim",
    "evaluate": "trainer.evaluation.experiment",
    "Experiment": "trainer.evaluation.experiment",
    "ArmOptions": "trainer.options.arms",
    "load_bundle": "trainer.bundle",
    "Onboarding": "trainer.onboarding",
    "analyze": "study_app.analysis.results",
    "read_export": "study_app.export.read",
}
ON_RATINGS = (
    "gslim --help",
    "gslim init {study} --ratings {data} --details {details}",
    "gslim prepare {study}",
    "gslim train {data} --method gslim --l1 64 --lf 1024",
    "gslim train {data} --method gslim",
    "gslim train {data} --method fsslim",
    "gslim train {data} --method slim",
    "gslim evaluate {data} --out {out}",
    "gslim topn {data} --models itemknn,puresvd --out {out}",
    "read_ratings(data)",
    "greedy_slim(Gram(read_ratings(data).matrix), l1=64, lf=1024, rows=20)",
    "slim(Gram(read_ratings(data).matrix), l1=64, lf=1024)",
    'evaluate(read_ratings(data).matrix, Experiment({"gslim": ArmOptions()}))',
    'load_bundle(study / "bundle")',
    'Onboarding.load(study, "gslim").ask([])',
    'Onboarding.fit(data, method="gslim-plus", format="grid", questions=2)',
    "gslim init {formats} --from {study}",
)
FORMATS = {
    "rating": {"method": "gslim"},
    "grid": {"method": "gslim-plus", "format": "grid", "questions": 2},
    "pair": {"method": "gslim-plus", "format": "pair", "questions": 5},
    "search": {"format": "search"},
}
ON_FORMATS = ("gslim prepare {formats}", "gslim evaluate {formats} --out {out}")
ON_PARTICIPANTS = (
    "gslim export {study} --out {export}",
    "gslim export {study} --payments {payments}",
    "gslim analyze {export} --json",
    "gslim analyze {export} --out {out}",
    "analyze(read_export(export))",
    "gslim share {study} --out {out}",
    "gslim check {study}",
    "gslim plan {study} --effect 0.15",
    "gslim backup {study} --out {backup}",
    "gslim restore {backup} {restored}",
    "gslim user add {study} reader",
    "gslim simulate {study} --participants 100",
)
SCRATCH_FILES = ("study", "formats", "out", "export", "payments", "list", "backup", "restored")
PAGES = ("/", "/healthz", "/admin/", "/admin/participants", "/admin/participants?q=abc", "/admin/participants/{code}")
PAGES += ("/admin/items", "/admin/items?part=recommendations", "/admin/log", "/admin/payments.csv")
DOWNLOADS = ("/admin/export.zip", "/admin/report.html")


def run(line, paths):
    """Return a row for a command or a library call."""
    if line.startswith("gslim "):
        arguments = ["-m", "study_app", *(word.format(**paths) for word in shlex.split(line)[1:])]
        line = line.format(**{name: name.upper() for name in paths})
    else:
        code = [f"from {module} import {name}" for name, module in IMPORTS.items() if name in re.findall(r"\w+", line)]
        code += ["from pathlib import Path", *(f"{name} = Path({str(path)!r})" for name, path in paths.items())]
        arguments = ["-c", "\n".join([*code, line])]
    start = time.perf_counter()
    # A child starts with its parent's peak, so GNU time stands between them.
    command = ["/usr/bin/time", "-f", "%M", sys.executable, *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    not_ready = line.startswith("gslim check") and "Traceback" not in ended.stderr  # a finding, and no failure
    shutil.rmtree(paths["out"], ignore_errors=True)  # no command replaces what another wrote
    if ended.returncode and not not_ready:
        print(ended.stderr, file=sys.stderr)
        return f"`{line}`", "failed"
    return f"`{line}`", cost(time.perf_counter() - start, int(ended.stderr.split()[-1]) / 1024)


def cost(seconds, megabytes):
    return f"{seconds:.2f} s, {megabytes:,.0f} MB"


def first_and_later(seconds):
    return f"{1000 * seconds[0]:,.0f} ms, then {1000 * median(seconds[1:]):,.0f} ms"


def taking_part(port):
    """Return what one participant waits for."""
    person, waits = Participant(port), {}

    def timed(name, action, *arguments):
        start = time.perf_counter()
        action(*arguments)
        waits[name] = time.perf_counter() - start

    person.click()
    timed("Consenting", person.click)
    timed("A poster", person.request, attribute(person.page, "<img src"))
    answers = person.take_part().waits
    waits |= {"A rating": median(answers[:9]), "The last rating, which makes the lists": answers[9]}
    return waits | {"A feedback": median(answers[10:-1]), "The last answer": answers[-1]}


def pages(study):
    with study.database.read() as connection:
        code = connection.scalar(participants.select().with_only_columns(participants.c.code).limit(1))
    start = time.perf_counter()
    with serving.serve(study, workers=1) as server:
        seconds, (worker,) = time.perf_counter() - start, server.workers
        yield "`gslim serve STUDY`, until ready", cost(seconds, serving.megabytes(worker, "VmHWM"))
        people = [taking_part(server.port) for _ in range(4)]
        for name in people[0]:
            yield name, first_and_later([waits[name] for waits in people])
        with log_in(server.address) as admin:
            for page in PAGES:
                address = server.address + page.format(code=code)
                yield f"`{page}`", first_and_later([serving.download(admin, address) for _ in range(4)])
            for page in DOWNLOADS:
                yield f"`{page}`", f"{serving.download(admin, server.address + page):.2f} s"
        yield "The worker's peak after all these", f"{serving.megabytes(worker, 'VmHWM'):,.0f} MB"


def replace_section(folder, **section):
    file = folder / SETTINGS
    file.write_text(tomlkit.dumps(tomllib.loads(file.read_text()) | section))


def format_pages(study):
    """Yield what a participant waits for in each format that is not the default."""
    site = start_app(study).extensions["site"]
    with serving.serve(study, workers=1) as server:

        def waits(arm):
            person = Participant(server.port)
            person.queries = [item.title[:5] for item in study.bundle.items[:100]]
            person.open("/?rehearsal=" + site.sign_pass("preview", arm))
            person.path = "/"
            return person.take_part().waits

        for arm, first, last in (
            ("grid", "A grid", "The last grid"),
            ("pair", "A pair", "The last pair"),
            ("search", "A search's suggestions", "The favourites"),
        ):
            people, requests = [waits(arm) for _ in range(4)], FORMATS[arm].get("questions", 2)
            yield first, first_and_later([each[0] for each in people])
            yield f"{last}, with making the lists", first_and_later([each[requests - 1] for each in people])


def api(folder, arm):
    """Yield the times of the service's two calls, after the arm's first page."""
    onboarding, start = Onboarding.load(folder, arm), time.perf_counter()
    page = onboarding.ask([])
    stars = dict.fromkeys((page.items or list(onboarding.items))[:3], 5)
    body = {"answers": [{"items": page.items, "answer": onboarding.answer_as(page, stars)}]}
    with Server("api", folder, f"--arm={arm}", "--workers=1", stdout=subprocess.DEVNULL) as server:
        seconds, (worker,) = time.perf_counter() - start, server.workers
        yield f"`gslim api FORMATS --arm {arm}`, until ready", cost(seconds, serving.megabytes(worker, "VmHWM"))
        with Session() as session:
            for path in ("/ask", "/recommend"):
                replies = [session.post(server.address + path, json=body) for _ in range(4)]
                assert all(reply.ok for reply in replies), replies[0].text
                yield f"`POST {path}`, {arm}", first_and_later([reply.elapsed.total_seconds() for reply in replies])


def give_ids(study, file):
    """Make it seem that everybody came from a platform, and write the platform's list of submissions."""
    replace_section(study.folder, recruitment={"platform": "generic"})
    with study.database.write() as connection:
        code = participants.c.code
        connection.execute(
            participants.update().where(participants.c.kind == "real").values(recruitment_id=code, id_key=code)
        )
        ids = connection.scalars(select(participants.c.recruitment_id).where(participants.c.kind == "real"))
        file.write_text("Participant id,Status\n" + "".join(f"{each},APPROVED\n" for each in ids))


def demo(*options):
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    with TemporaryDirectory() as folder, Server("demo", folder, *options, stdout=quiet, stderr=quiet) as server:
        return cost(time.perf_counter() - start, serving.megabytes(server.process.pid, "VmHWM"))


def measure(data, stored):
    with TemporaryDirectory() as scratch:
        paths = {name: Path(scratch, name) for name in SCRATCH_FILES}
        paths |= {"data": data.resolve(), "details": data.resolve() / "details"}
        yield from (run(line, paths) for line in ON_RATINGS)
        replace_section(paths["formats"], arms=FORMATS)
        yield from (run(line, paths) for line in ON_FORMATS)
        with serving.scratch_study(paths["formats"]) as study:
            yield from format_pages(study)
        for arm in FORMATS:
            yield from api(paths["formats"], arm)
        with serving.scratch_study(paths["study"], stored=stored) as study:
            yield from pages(study)
            yield from (run(line, paths | {"study": study.folder}) for line in ON_PARTICIPANTS)
            give_ids(study, paths["list"])
            yield run("gslim reconcile {study} {list} --yes", paths | {"study": study.folder})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--stored", nargs="+", type=int, default=[10, 100_000])
    options = parser.parse_args()
    inputs, rows = list(zip(options.data, options.stored, strict=True)), {}
    for data, stored in inputs:
        for name, figures in measure(data, stored):
            print(name, figures, file=sys.stderr)
            rows.setdefault(name, []).append(figures)
    serving.print_header("", *(f"{data.name}, {stored:,} participants" for data, stored in inputs))
    for name, figures in rows.items():
        serving.print_row(name, *figures)
    print(f"\n`gslim demo` in a new folder, until ready: {demo()}; with `--formats`: {demo('--formats')}")


if __name__ == "__main__":
    main()
