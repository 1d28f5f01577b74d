from contextlib import ExitStack
from pathlib import Path

import click

from study_app.cli.study_folder import study_argument
from study_app.cli.terminal import force_option
from study_app.export.write import write_export, write_payments
from study_app.study import Study
from study_app.study.reconciling import approval_list
from study_app.tidy.cells import ENCODING
from trainer.outputs import writing

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("export")
@study_argument
@click.option("--out", metavar="FOLDER", type=click.Path(file_okay=False, path_type=Path), help="Where to export to.")
@click.option("--simulated", is_flag=True, help="Add previews and simulated participants, under statuses of their own.")
@click.option("--payments", type=FILE, help="Write the finishers with their recruitment ids, which no export holds.")
@click.option("--approvals", type=FILE, help="Write the ids to approve, as Prolific's bulk approval takes them.")
@force_option
def command(
    study: Study, out: Path | None, simulated: bool, payments: Path | None, approvals: Path | None, force: bool
) -> None:
    """Write the answers as tidy CSV files with a codebook, or the files for payment. The study may be running."""
    private = [file.resolve() for file in (payments, approvals) if file]
    if not out and not private:
        raise click.UsageError("Give --out FOLDER for the export, or --payments FILE for the payment file.")
    if out and any(file.is_relative_to(out.resolve()) for file in private):
        raise click.UsageError("The payment file holds recruitment ids. Put it outside the export's folder.")
    if len(set(private)) < len(private):
        raise click.UsageError("Give --payments and --approvals a file each.")

    with ExitStack() as outputs:  # if one is refused, none is written

        def draft_of(target: Path, kind: str, *, folder: bool = False) -> Path:
            output = writing(target, kind, folder=folder, force=force, inputs=study.inputs, private=not folder)
            return outputs.enter_context(output)

        if payments:
            with draft_of(payments, "payments").open("w", encoding=ENCODING, newline="") as file:
                write_payments(study, file)
        if approvals:
            draft_of(approvals, "approvals").write_text(approval_list(study), encoding="utf-8")
        if out:
            write_export(study, draft_of(out, "export", folder=True), rehearsals=simulated)
    if out:
        study.log("exported")
        click.echo(f"Wrote the export to {out}. Its codebook.csv explains every column.")
    for name, path in (("the payment file", payments), ("the approval list", approvals)):
        if path:
            study.log(f"exported {name}")
            click.echo(f"Wrote {name} to {path}.")
