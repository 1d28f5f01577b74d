"""`gslim topn`: Ning and Karypis's comparison of top-N recommenders."""

import logging
from contextlib import nullcontext
from pathlib import Path

import click

from study_app.cli.assignments import Assignments, assignments
from study_app.cli.source import source_argument
from study_app.cli.terminal import force_option, json_option, print_json, print_table
from trainer.datasets import read_ratings
from trainer.options.data import RatingsOptions
from trainer.outputs import writing
from trainer.topn.comparison import compare
from trainer.topn.models import MODELS
from trainer.topn.plan import INPUTS, ComparisonPlan
from trainer.topn.report import ALWAYS_WRITTEN, records, tables, write_report

log = logging.getLogger(__name__)

LONGEST_LIST = 1000


def _names(context: click.Context, parameter: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip().lower() for name in text.split(",")]


def _lengths(context: click.Context, parameter: click.Parameter, text: str) -> list[int]:
    length: click.ParamType[int] = click.IntRange(1, LONGEST_LIST)
    return sorted({length.convert(part, parameter, context) for part in text.split(",")})


def _values_to_try(settings: Assignments) -> dict[str, dict[str, list[float]]]:
    def numbers(text: str) -> list[float]:
        try:
            return [float(value) for value in text.split(",")]
        except ValueError as error:
            problem = f'Cannot use "{text}". Write it like slim.l1=4 or slim.l1=1,4,16.'
            raise click.BadParameter(problem, param_hint="--set") from error

    return {model.lower(): {key: numbers(text) for key, text in given.items()} for model, given in settings.items()}


@click.command(context_settings={"show_default": True})
@source_argument
@click.option("--models", callback=_names, help=f"Some of {', '.join(MODELS)}.  [default: all but gslim]")
@click.option("--input", "kind", type=click.Choice([*INPUTS, "both"]), default="binary", help="What models learn from.")
@click.option("--n", default="5,10,15,20,25", callback=_lengths, help="The lengths of the lists.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    callback=assignments,
    metavar="MODEL.NAME=VALUES",
    help="Fix a parameter, or list the values to try.",
)
@click.option("--grid", is_flag=True, help="Also test SLIM at every l1 and lf.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="Decides the hidden ratings and random draws.")
@click.option("--splits", type=click.IntRange(min=1), default=1, help="Repeat with this many seeds, and average.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="A folder for CSV, LaTeX, SVG and PNG.")
@force_option
@json_option
def command(
    source: RatingsOptions,
    models: list[str] | None,
    kind: str,
    n: list[int],
    settings: Assignments,
    grid: bool,
    seed: int,
    splits: int,
    out: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Compare top-N recommenders by leave-one-out on SOURCE (a data set's name, a zip, a folder or a file).

    Parameters are tuned on a second hidden rating per user, unless fixed as in --set slim.l1=4 --set slim.lf=256.
    """
    inputs = [name for name in INPUTS if kind in (name, "both")]
    plan = ComparisonPlan(models, inputs, n, _values_to_try(settings), grid, seed, splits)
    output = out and writing(out, "topn", folder=True, names=ALWAYS_WRITTEN, force=force, inputs=[source.source])
    with output or nullcontext() as draft:
        comparison = compare(read_ratings(source).matrix, plan)
        if draft:
            write_report(draft, comparison)
    if as_json:
        print_json(records(comparison))
    else:
        for group in tables(comparison).values():
            for table in group:
                print_table(table.title, table.header, table.rows)
    if out:
        log.info("The tables and figures are in %s", out)
