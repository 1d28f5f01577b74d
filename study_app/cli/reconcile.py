from pathlib import Path

import click

from study_app.cli.study_folder import study_argument
from study_app.storage.audit import COMMAND_LINE
from study_app.study import Study, reconciling
from study_app.study.submissions import read_submissions


@click.command("reconcile")
@study_argument
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--demographics",
    metavar="COLUMN",
    multiple=True,
    help="Keep this column, such as Age, for the report and the export. Repeat it for each column.",
)
@click.option("--erase-returned", is_flag=True, help="Erase the answers of those who returned their submission.")
@click.option("--id-column", metavar="COLUMN", help="The heading of the ids, if it is an unusual one.")
@click.option("--status-column", metavar="COLUMN", help='The heading of the statuses, if it is not "Status".')
@click.option("--yes", is_flag=True, help="Go ahead without asking.")
def command(
    study: Study,
    file: Path,
    demographics: tuple[str, ...],
    erase_returned: bool,
    id_column: str | None,
    status_column: str | None,
    yes: bool,
) -> None:
    """Take in the platform's list of submissions: Prolific's export, or any table of ids and statuses.

    Returned and rejected submissions leave the results. It shows what it will do, and asks first.
    """
    recruitment = study.settings.recruitment
    source = read_submissions(file, recruitment, demographics, id_column=id_column, status_column=status_column)
    found = reconciling.compare(study, source)
    _show(found, erase_returned)
    if not yes:
        if not _asks("Go ahead?"):
            click.echo("Nothing was changed. To go ahead without being asked, add --yes.")
            return
        if found.returned and not erase_returned:
            erase_returned = _asks("Also erase the answers of those who returned, for good?")
    click.echo(reconciling.apply(study, source, erase_returned=erase_returned, by_account=COMMAND_LINE))


def _show(found: reconciling.Reconciliation, erase_returned: bool) -> None:
    statuses = ", ".join(f"{count} {status}" for status, count in found.statuses)
    click.echo(f"In both the file and the study: {statuses or 'nobody who still has a record'}.")
    for heading, people in found.findings.items():
        click.echo("\n  ".join([f"{heading}: {len(people)}", *people]))
    if found.returned and erase_returned:
        click.echo(f"Returned, and will be erased for good: {len(found.returned)}")
    elif found.returned:
        click.echo(f"Returned: {len(found.returned)}. That counts as withdrawn consent; --erase-returned erases them.")
    if found.source.kept:
        click.echo(f"Demographics that will be kept: {', '.join(found.source.kept)}")
    elif found.source.offered:
        click.echo(f"Columns that --demographics can keep: {', '.join(found.source.offered)}")


def _asks(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:  # as in a script, where nobody can answer
        click.echo()
        return False
