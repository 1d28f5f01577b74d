from contextlib import closing, suppress
from pathlib import Path

import click

from study_app.cli.study_folder import study_argument
from study_app.storage import audit
from study_app.storage.database import Unavailable
from study_app.study import Study
from study_app.study.backups import back_up


@click.command("backup")
@study_argument
@click.option(
    "--out", metavar="FILE", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A new zip file."
)
def command(study: Study, out: Path) -> None:
    """Copy a study's settings, secret, bundle and database into one file. The study may be running."""
    with closing(study):
        back_up(study, out)
        with suppress(*Unavailable):  # a study whose disk is full needs its backup most
            audit.log_action(study.database, audit.COMMAND_LINE, "backed up", out.name)
    click.echo(f"Wrote the backup to {out}. Keep it private: it holds the secret and any recruitment ids.")
