"""Freeze a synthetic study with every arm and format that is new in this release.

    python -m tests.formats.every_arm

The study is left halfway. The release that runs this goes on with it, and notes what it then shows and reports. Later
releases must do the same. Its study.toml is a short one, so the defaults that it leaves out are pinned as well.
"""

import json
import re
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
protocol = { questions = 3, recommendations = 2 }
before = [{ id = "age", kind = "number", text = "Your age?", min = 1, max = 120 }]
scales = [{ id = "effort", when = "between", statements = ["It was tiring.", "It was quick."], reversed = [2] }]
comparison = [{ id = "preferred", text = "Which list do you prefer?" }]
analysis.outcome = "effort"

[arms]
grid = { method = "gslim", format = "grid", grid_size = 4, questions = 2 }
pair = { method = "gslim", format = "pair" }
plus-grid = { method = "gslim-plus", format = "grid", grid_size = 4 }
plus-pair = { method = "gslim-plus", format = "pair" }
dynamic-grid = { method = "gslim-dynamic", format = "grid", grid_size = 4 }
search.format = "search"
random = { recommender = "bandit", until_known = 2 }
helf.recommender = ["ease", "itemknn"]
maxvol.recommender = "slim"
tree = {}
own = { method = "frozen_own_arm:Ease", parameters = { penalty = 256 } }
"""
PEOPLE = 60
PAGES_BEFORE_THE_BREAK = (0, 2, 3, 6)  # none, some of the questions, and some of the recommendations
VERDICTS = ("bad", "good", "very_good", "dont_know")


def go_on(person, number, pages=None):
    """Answer so many pages, or all, as person `number` always does. Return the items that were shown."""
    shown = []
    while not person.finished and len(shown) != pages:
        shown.append(person.item)
        draw = Random(f"{number} {person.item}").random  # of its methods, only this one is promised not to change
        rating, known, verdict = int(6 * draw()), int(2 * draw()), VERDICTS[int(4 * draw())]
        points = {"answer": 1 + number % 2, "answer_1": 1 + number % 3, "answer_2": 1 + number % 5}
        person.answer(rating=rating, known=known, verdict=verdict, **points, **choices(person.page, number))
    return shown


def choices(page, number):
    """What person `number` chooses, if the page is a search, a grid or a pair."""
    items = re.findall(r'data-item-id="([^"]*)"', page)
    if 'name="q"' in page:
        return {"picked": [str(1 + number), str(2 + number)]}
    if 'name="picked"' in page:
        return {"picked": items[: number % 3]}
    if 'name="choice"' in page:
        return {"choice": [*items, "equal", "neither"][number % 4]}
    return {}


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
    (out / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        make(Path(scratch), Path(__file__).with_name(version("gslim-study")) / "every-arm")
