"""The DIR argument of the commands that work on a study."""

from pathlib import Path

import click

from study_app.storage.database import explaining_failures
from study_app.study import Study


def _open(context: click.Context, _: click.Parameter, folder: Path) -> Study:
    study = Study.open(folder)
    context.call_on_close(study.close)
    context.with_resource(explaining_failures())
    return study


study_argument = click.argument(
    "study", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), callback=_open
)
