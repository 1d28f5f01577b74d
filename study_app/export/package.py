"""What a replication package holds besides its export and report: the design, the catalogue and the versions."""

import platform
import re
import shutil
from collections.abc import Iterator
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

from study_app.export.write import write_table
from study_app.settings import Settings
from study_app.settings.document import commented_toml
from study_app.study import Study
from study_app.study.folder import BUNDLE, SETTINGS, TRANSLATIONS
from study_app.tidy.columns import CATALOGUE_COLUMNS, QUESTIONNAIRE_COLUMNS
from trainer.bundle import Bundle
from trainer.bundle.own_code import lies_in, own_sources
from trainer.onboarding import Onboarding

DISTRIBUTION = "gslim-study"
VERSIONS = "versions.txt"


def write_design(study: Study, manifest: dict[str, Any], folder: Path) -> list[Path]:
    """Write all that is needed to run the study again, and return the files of own code among it.

    The settings are taken from the export's `manifest`, which has no code, contact address or path in them.
    """
    design = Settings.model_validate(manifest["settings"] | {"recruitment": {}})
    (folder / SETTINGS).write_text(commented_toml(design), encoding="utf-8")
    bundle = study.bundle
    write_table(
        folder / "catalogue.csv", CATALOGUE_COLUMNS, ((item.id, item.title, item.year) for item in bundle.items)
    )
    write_table(folder / "questionnaires.csv", QUESTIONNAIRE_COLUMNS, _fixed_questions(bundle))

    def copy(file: Path) -> Path:
        place = folder / file.relative_to(study.folder)
        place.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copyfile(file, place))

    for file in (study.folder / TRANSLATIONS).glob("*/LC_MESSAGES/messages.mo"):  # a .po file may name paths
        copy(file)
    return [copy(file) for module, file in own_sources(bundle).items() if lies_in(study.folder, module, file)]


def _fixed_questions(bundle: Bundle) -> Iterator[tuple[object, ...]]:
    """The pages of each arm that asks everybody the same. What the others asked is in the export."""
    for name, arm in bundle.arms.items():
        onboarding = Onboarding(bundle, name)
        answers: list[dict[str, Any]] = []
        while arm.questionnaire.is_fixed and (page := onboarding.ask(answers)):
            for item in sorted((onboarding.items[each] for each in page.items), key=lambda item: item.title):
                yield name, page.format, page.number, item.id, item.title, item.year
            answers.append({"items": page.items, "answer": onboarding.answer_as(page, {})})


def write_versions(folder: Path) -> None:
    """The versions of this program and of the libraries that it names, as a constraints file for pip."""
    needed = (re.split(r"[^\w.-]", line)[0] for line in requires(DISTRIBUTION) or () if ";" not in line)
    lines = [f"# Python {platform.python_version()}", *(f"{name}=={version(name)}" for name in [DISTRIBUTION, *needed])]
    (folder / VERSIONS).write_text("\n".join(lines) + "\n", encoding="utf-8")


def write_readme(manifest: dict[str, Any], folder: Path, *, options: list[str], typed_text: bool) -> None:
    """`options` are those that `gslim analyze` needs to give the package's report."""
    settings, analyze = manifest["settings"], " ".join(["gslim analyze export", *options])
    about = "The data, results and design of a study of onboarding questionnaires."
    if "--simulated" in options:
        about += " **The participants are simulated: no person gave these answers, and the figures are no finding.**"
    typed = "" if typed_text else " Typed answers and the reasons for exclusions stand as `[withheld]`."
    text = f"""\
# {settings["study"]["title"]}: replication package

{about}

| Path | Holds |
| --- | --- |
| `report/` | The report as `report.html`, with its methods, tables and figures |
| `results.json` | The report's numbers, unrounded |
| `export/` | The answers as tidy CSV files. `codebook.csv` explains every column.{typed} |
| `catalogue.csv` | The id, title and year of everything that could be shown |
| `questionnaires.csv` | The pages of each arm that asks everybody the same. The others' are in the export |
| `{SETTINGS}` | The design, without its recruitment settings, contact addresses and paths |
| `{VERSIONS}` | The versions of the software that made this package |

## Rebuild every number

Get the source of {DISTRIBUTION} {manifest["software"]}. Then, in this folder and in a new Python environment:

```sh
pip install -c {VERSIONS} PATH_TO_THE_SOURCE
{analyze} --out rebuilt
{analyze} --json > rebuilt.json
```

`rebuilt/` then holds the same report as `report/`, and `rebuilt.json` the same numbers as `results.json`. This needs
neither the ratings nor the trained arms.

## Run the study again

The ratings, posters and abstracts belong to others, and are not included. The original's ratings had the name
`{settings["ratings"]["source"]}`.

```sh
gslim init ../replication --from . --ratings YOUR_COPY --details wikipedia --contact YOUR_EMAIL
gslim prepare ../replication
gslim serve ../replication
```

The original took its details from `{settings["details"]["source"]}`. Add your own contact and recruitment settings to
the new `{SETTINGS}`. With the same ratings, details and software, `{BUNDLE}/manifest.json` should state the original's
hash, `{manifest["bundle_hash"]}`.
"""
    (folder / "README.md").write_text(text, encoding="utf-8")
