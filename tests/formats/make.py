"""Freeze a tiny synthetic study in this release's formats: python -m tests.formats.make

Run it once for each release that changes the database, the bundle, the backup or the export. Never change the
folder of an earlier release: the tests show that it still opens. Its secret and password protect nothing.
"""

import json
import shutil
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from study_app.analysis.results import analyze
from study_app.export.read import read_export
from study_app.export.write import write_export
from study_app.settings.file import parse_settings
from study_app.study import Study
from study_app.study.backups import back_up
from study_app.study.first_admin import create_first_admin
from study_app.study.preparing import prepare
from study_app.web import start_app
from tests.support.actors import PASSWORD, Person
from tests.support.data import write_data

SETTINGS = {
    "study": {"title": "A synthetic study"},
    "ratings": {"source": "data/ratings"},
    "details": {"source": "data/details"},
    "catalogue": {"require_poster": False},
    "protocol": {"questions": 4, "recommendations": 2, "attention_checks": 1},
    "arms": {"gslim": {"parameters": {"l1": 8, "lf": 256}}, "bandit": {"parameters": {"rank": 5, "sigma": 1}}},
    "recruitment": {"platform": "generic"},
    "after": [{"id": "remarks", "kind": "text", "text": "Any remarks?"}],
}


def make(folder, out):
    write_data(folder / "data", users=120)
    for poster in sorted(folder.glob("data/details/posters/*"))[3:]:
        poster.unlink()
    with closing(Study.create(folder, parse_settings(SETTINGS))) as study:
        prepare(study)
        create_first_admin(study, PASSWORD)
        app = start_app(study)
        for number in range(6):
            verdict = ["bad", "good", "very_good", "dont_know"][number % 4]
            Person(app, f"/?id=finisher{number}").consent().finish(rating=number, known=number % 2, verdict=verdict)
        Person(app, "/?id=leaver").consent().answer(2).withdraw()
        under_way = Person(app, "/?id=under-way").consent().answer(1)

        back_up(study, out / "backup.zip")
        write_export(study, folder / "export")
    shutil.make_archive(out / "export", "zip", folder / "export")
    results = analyze(read_export(folder / "export"))
    expected = {"link": under_way.link, "item": under_way.item, "table4": results.table4, "table5": results.table5}
    (out / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        make(Path(scratch), Path(__file__).with_name(version("gslim-study")))
