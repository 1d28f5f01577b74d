import os
import sys
from pathlib import Path
from typing import Any

import click

from study_app import server
from study_app.settings.file import parse_settings
from study_app.storage import accounts
from study_app.study import Study
from study_app.study.first_admin import NAME, create_first_admin
from study_app.study.folder import BUNDLE, SETTINGS
from trainer.bundle.manifest import MANIFEST
from trainer.errors import InputError

DATA = "demo-data"
DEMO_SETTINGS: dict[str, Any] = {"ratings": {"source": f"{DATA}/ratings"}, "details": {"source": f"{DATA}/details"}}
FORMATS_SETTINGS = DEMO_SETTINGS | {
    "arms": {
        "rating": {"method": "gslim"},
        "grid": {"method": "gslim-plus", "format": "grid", "questions": 2},
        "pair": {"method": "gslim-plus", "format": "pair", "questions": 5},
        "search": {"method": "search", "format": "search"},
    },
    "scales": [
        {
            "id": "effort",
            "when": "between",
            "statements": [
                "Telling you about my taste took a lot of effort.",
                "Telling you about my taste was quick.",
                "I had to think hard about my answers.",
            ],
            "reversed": [2],
        }
    ],
}


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--formats", is_flag=True, help="Compare ratings, a grid, pairs and a search, with a scale of effort.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def command(folder: Path | None, formats: bool, port: int) -> None:
    """Train the real arms on 401 films' MovieLens ratings, and serve the study.

    DIR keeps its data between starts. By default it is demo-study, or demo-formats with --formats.
    """
    server.check_system()
    folder = folder or Path("demo-formats" if formats else "demo-study")
    settings = parse_settings(FORMATS_SETTINGS if formats else DEMO_SETTINGS)
    study = Study.open(folder) if (folder / SETTINGS).exists() else Study.create(folder, settings)
    if study.settings.ratings.source != DEMO_SETTINGS["ratings"]["source"]:
        raise InputError(
            f"{folder} is a study of your own. Run it with `gslim serve`, or give the demo another folder."
        )
    if formats and all(arm.format == "rating" for arm in study.settings.arms.values()):
        raise InputError(f"{folder} holds the demo of the paper's study. Give the demo of the formats another folder.")
    if not (folder / BUNDLE / MANIFEST).exists():
        from study_app.demo import unpack
        from study_app.study.preparing import prepare

        unpack(study.folder / DATA)
        prepare(study)
    click.echo(f"\nThe demo keeps its data in {folder}. Log in as {NAME}.\nPassword:     {_password(study)}")
    study.database.close()
    # A fresh process, so that the workers carry none of the training libraries.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "study_app", "serve", str(study.folder), f"--port={port}"])


def _password(study: Study) -> str:
    """The demo's password follows from its secret, so that every start can show it."""
    password = os.environ.get("GSLIM_ADMIN_PASSWORD") or study.key("demo password")[:16]
    create_first_admin(study, password)
    with study.database.read() as connection:
        unchanged = accounts.password_matches(accounts.named(connection, NAME), password)
    return password if unchanged else "the one that you set"
