from contextlib import closing
from pathlib import Path

import click

from study_app.storage.database import explaining_failures
from study_app.study import Study
from study_app.study.restoring import restore, restore_bundle


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Replace a study that is there. A copy of it stays in DIR/backups.")
@click.option("--bundle-only", is_flag=True, help="Mend a damaged bundle, and keep the answers and settings.")
@explaining_failures()
def command(file: Path, folder: Path, replace: bool, bundle_only: bool) -> None:
    """Bring a study back from a backup, into PostgreSQL if GSLIM_DATABASE_URL is set."""
    if bundle_only:
        with closing(Study.open(folder)) as study:
            restore_bundle(file, study)
        click.echo(f"Restored the bundle of {folder}. Its answers and settings are as they were.")
        return
    restored = restore(file, folder, replace=replace)
    click.echo(f"Restored the study to {folder}. Participants: {restored.participants:,}.")
    if restored.erased:
        click.echo(f"Withdrawn since the backup, and so erased again: {restored.erased:,}.")
    if restored.kept:
        click.echo(f"What it replaced is in {restored.kept}.")
