"""The DIR argument of the commands that work on a study."""

from pathlib import Path

import click

from study_app.study import Study

study_argument = click.argument(
    "study",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    callback=lambda _context, _parameter, folder: Study.open(folder),
)
