from pathlib import Path

import click

from study_app.storage.database import explaining_failures
from study_app.study.restoring import restore


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Replace a study that is there. A copy of it stays in DIR/backups.")
@explaining_failures()
def command(file: Path, folder: Path, replace: bool) -> None:
    """Bring a study back from a backup, into PostgreSQL if GSLIM_DATABASE_URL is set."""
    restored = restore(file, folder, replace=replace)
    click.echo(f"Restored the study to {folder}. Participants: {restored.participants:,}.")
    if restored.erased:
        click.echo(f"Withdrawn since the backup, and so erased again: {restored.erased:,}.")
    if restored.kept:
        click.echo(f"What it replaced is in {restored.kept}.")
