from contextlib import ExitStack
from pathlib import Path

import click

from study_app.cli.study_folder import study_argument
from study_app.cli.terminal import force_option
from study_app.export.write import write_export, write_payments
from study_app.study import Study
from study_app.tidy.cells import ENCODING
from trainer.outputs import writing


@click.command("export")
@study_argument
@click.option("--out", metavar="FOLDER", type=click.Path(file_okay=False, path_type=Path), help="Where to export to.")
@click.option("--simulated", is_flag=True, help="Add previews and simulated participants, under statuses of their own.")
@click.option(
    "--payments",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the list of finishers with their recruitment ids, which no export holds.",
)
@force_option
def command(study: Study, out: Path | None, simulated: bool, payments: Path | None, force: bool) -> None:
    """Write the answers as tidy CSV files with a codebook, or the payment file. The study may be running."""
    if not out and not payments:
        raise click.UsageError("Give --out FOLDER for the export, or --payments FILE for the payment file.")
    if out and payments and payments.resolve().is_relative_to(out.resolve()):
        raise click.UsageError("The payment file holds recruitment ids. Put it outside the export's folder.")
    with ExitStack() as outputs:  # if either is refused, neither is written
        if payments:
            draft = outputs.enter_context(writing(payments, "payments", force=force, inputs=study.inputs, private=True))
            with draft.open("w", encoding=ENCODING, newline="") as file:
                write_payments(study, file)
        if out:
            draft = outputs.enter_context(writing(out, "export", folder=True, force=force, inputs=study.inputs))
            write_export(study, draft, rehearsals=simulated)
    if out:
        study.log("exported")
        click.echo(f"Wrote the export to {out}. Its codebook.csv explains every column.")
    if payments:
        study.log("exported the payment file")
        click.echo(f"Wrote the payment file to {payments}.")
