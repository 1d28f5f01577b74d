from pathlib import Path

import click

from study_app.cli.study_folder import study_argument
from study_app.cli.terminal import force_option
from study_app.study import Study
from study_app.study.backups import back_up
from trainer.errors import InputError


@click.command("backup")
@study_argument
@click.option("--out", metavar="FILE", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A zip.")
@force_option
def command(study: Study, out: Path, force: bool) -> None:
    """Copy a study's settings, secret, bundle and database into one file. The study may be running."""
    damage = back_up(study, out, force=force)
    study.log("backed up", out.name)
    if damage:
        raise InputError(f"{out} holds the answers, but the study cannot be run from it. {damage}")
    click.echo(f"Wrote the backup to {out}. Keep it private: it holds the secret and any recruitment ids.")
