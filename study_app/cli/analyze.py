"""gslim analyze"""

import logging
from contextlib import closing
from pathlib import Path
from tempfile import gettempdir

import click

from study_app.analysis.report.exhibits import exhibits
from study_app.analysis.report.wording import finding, notices
from study_app.analysis.results import Results, analyze
from study_app.cli.terminal import force_option, json_option, print_json, print_table
from study_app.export.read import read_export
from study_app.tidy.arrays import TidyTables
from study_app.tidy.measures import FAMILIES
from trainer.outputs import scratch, writing
from trainer.progress import task

logger = logging.getLogger(__name__)

SHARED_EXPORT = "export"  # the folder in a package
IN_THE_TERMINAL = (
    *("flow", "table4", "table5"),
    *(f"{kind}_{family}" for family in FAMILIES for kind in ("outcomes", "contrasts")),
)


@click.command()
@click.argument("source", metavar="DIR_OR_EXPORT", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="Write the HTML report here, with its tables (LaTeX, Markdown, CSV) and figures (SVG, PDF). "
    "For the page alone, give a name that ends in .html.",
)
@click.option("--final", is_flag=True, help="Declare that the study is over, and get p-values although it is not.")
@click.option("--simulated", is_flag=True, help="Analyse the simulated participants instead of the real ones.")
@force_option
@json_option
def command(source: Path, out: Path | None, final: bool, simulated: bool, force: bool, as_json: bool) -> None:
    """Compute Tables 4-5, the contrasts and the report, from a study, an export (folder or zip) or a package."""
    if out and out.is_file() and out.suffix.lower() != ".html":
        raise click.UsageError(f"{out} is a file. Give --out a folder, or a name that ends in .html.")
    results = analyze(load(source, rehearsals=simulated), final=final, simulated=simulated)
    page = _write(results, out, source, force=force) if out else None
    if as_json:
        for notice in notices(results):
            logger.warning(notice)
        print_json(results.as_json())
    else:
        _print(results)
    if not results.outcomes.participants:
        if simulated:
            logger.info("No simulated participant has completed. Run `gslim simulate`, and analyse the study folder.")
        else:
            logger.info("No real participant has completed. To analyse a rehearsal, add --simulated.")
    if page:
        logger.info("The report is %s%s.", page, "" if page == out else ", with tables/ and figures/ beside it")


def load(source: Path, *, rehearsals: bool = False) -> TidyTables:
    """Read an export. A study is exported first, so that both give the same numbers."""
    if not _is_study(source):
        with task("Reading the export"):
            return read_export(source / SHARED_EXPORT if (source / "study.toml").is_file() else source)
    from study_app.export.write import write_export
    from study_app.storage.database import explaining_failures
    from study_app.study import Study

    with scratch(Path(gettempdir())) as folder, closing(Study.open(source)) as study, explaining_failures():
        write_export(study, folder, rehearsals=rehearsals)
        study.log("analysed", "simulated participants" if rehearsals else "")
        return load(folder)


def _is_study(source: Path) -> bool:
    """A package from `gslim share` has a study.toml too, but no secret."""
    is_package = (source / SHARED_EXPORT).is_dir() and not (source / "secret").exists()
    return (source / "study.toml").is_file() and not is_package


def _write(results: Results, out: Path, source: Path, *, force: bool) -> Path:
    """Return the page's path."""
    from study_app.analysis.report.document import PAGE, report_page, write_report

    alone = out.suffix.lower() == ".html" and not out.is_dir()
    inputs = [] if _is_study(source) else [source]
    with task("Writing the report"), writing(out, "analyze", folder=not alone, force=force, inputs=inputs) as draft:
        if alone:
            draft.write_bytes(report_page(results))
        else:
            write_report(results, draft)
    return out if alone else out / PAGE


def _print(results: Results) -> None:
    for notice in notices(results):
        click.secho(f"{notice}\n", fg="yellow")
    tables = exhibits(results)
    for table in (tables[name] for name in IN_THE_TERMINAL if name in tables):
        print_table(table.caption, table.header, table.body)
        click.echo(click.wrap_text(table.note) + "\n")
    if results.opening.sentences and results.plan.pair:
        click.echo(click.wrap_text(f"Primary contrast. {finding(results, results.outcomes)}") + "\n")
    click.secho(click.wrap_text(results.opening.headline), bold=True)
    click.echo(click.wrap_text(" ".join(results.opening.sentences)))
