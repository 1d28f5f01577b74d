"""Freeze a synthetic study with every built-in arm, left halfway: python -m tests.formats.every_arm

The release that runs this goes on with the study itself, and notes what it then shows and reports. Later releases
must do the same. Its study.toml is a short one, so the defaults that it leaves out are pinned as well.
"""

import json
import shutil
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import trainer.arms.ease
from study_app.analysis.results import analyze
from study_app.export.read import read_export
from study_app.export.write import write_export
from study_app.settings.file import read_settings
from study_app.study import Study
from study_app.study.backups import back_up
from study_app.study.first_admin import create_first_admin
from study_app.study.preparing import prepare
from study_app.web import start_app
from tests.support.actors import PASSWORD, Person, Staff
from tests.support.data import write_data

STUDY_TOML = """\
ratings.source = "data/ratings"
details.source = "data/details"
catalogue.require_poster = false
protocol = { questions = 5, recommendations = 3, survey_preset = true }
before = [{ id = "age", kind = "choice", text = "Your age?", options = ["Under 30", "30 or over"] }]

[arms]
gslim.parameters = { l1 = 8, lf = 256 }
bandit.parameters = { rank = 5, sigma = 1 }
pop = {}
var = {}
greedy = {}
gslim-plus.parameters = { rank = 5, sharpness = 0.4 }
gslim-dynamic.parameters = { rank = 5 }
same-for-all.method = "gain"
novel = { method = "gslim", parameters = { l1 = 8, lf = 256 }, novelty = 0.6 }
own = { method = "frozen_own_arm:Ease", parameters = { penalty = 256 } }
"""
PEOPLE = 60
PAGES_BEFORE_THE_BREAK = (0, 3, 5, 9)  # unanswered, twice among the questions, and among the recommendations
VERDICTS = ("bad", "good", "very_good", "dont_know")


def go_on(person, number, pages=None):
    """Answer so many pages, or all, as person `number` always does. Return the items that were shown."""
    shown = []
    while not person.finished and len(shown) != pages:
        shown.append(person.item)
        draw = Random(f"{number} {person.item}").random  # of its methods, only this one is promised not to change
        rating, known, verdict = int(6 * draw()), int(2 * draw()), VERDICTS[int(4 * draw())]
        person.answer(rating=rating, known=known, verdict=verdict, answer=1 + number % 2)
    return shown


def finish_all(app, links):
    """Let everybody finish, and close the study. Return the items that each person was still shown."""
    shown = []
    for number, link in enumerate(links):
        person = Person(app, link)
        person.link = link
        shown.append(go_on(person, number))
    Staff(app).log_in().post("/admin/state", state="closed")
    return shown


def findings(export):
    results = analyze(read_export(export)).as_json()
    kept = ("table4", "table5", "contrasts", "dropout_p", "settings_hash", "bundle_hash")
    return {key: results[key] for key in kept}


def make(folder, out):
    write_data(folder / "data", users=120)
    for poster in sorted(folder.glob("data/details/posters/*"))[3:]:
        poster.unlink()
    shutil.copy(trainer.arms.ease.__file__, folder / "frozen_own_arm.py")
    (folder / "short.toml").write_text(STUDY_TOML)
    Study.create(folder, read_settings(folder / "short.toml")).close()
    (folder / "short.toml").replace(folder / "study.toml")
    with closing(Study.open(folder)) as study:
        prepare(study)
        create_first_admin(study, PASSWORD)
        app = start_app(study)
        people = [Person(app).consent() for _ in range(PEOPLE)]
        for number, person in enumerate(people):
            breaks = (*PAGES_BEFORE_THE_BREAK, None)
            go_on(person, number, breaks[number % len(breaks)])
        back_up(study, out / "backup.zip")

        links = [person.link for person in people]
        shown = finish_all(app, links)
        write_export(study, folder / "export")
    shutil.make_archive(out / "export", "zip", folder / "export")
    expected = {"links": links, "shown": shown, **findings(folder / "export")}
    (out / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        make(Path(scratch), Path(__file__).with_name(version("gslim-study")) / "every-arm")
