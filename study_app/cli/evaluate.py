"""`gslim evaluate`: the paper's offline experiments."""

import logging
import re
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource
from pydantic import ValidationError

from study_app.cli.assignments import Assignments, assignments
from study_app.cli.source import source_argument
from study_app.cli.terminal import force_option, json_option, print_json, print_table
from trainer.arms.registry import BUILT_IN
from trainer.datasets import read_ratings
from trainer.errors import first_problem
from trainer.evaluation.experiment import PROTOCOLS, Evaluation, Experiment, evaluate
from trainer.evaluation.paper import PUBLISHED, published_for
from trainer.evaluation.records import records
from trainer.evaluation.report import FILES, tables, write_report
from trainer.options.arms import ArmOptions
from trainer.options.data import RatingsOptions
from trainer.outputs import writing

if TYPE_CHECKING:
    from study_app.study import Study

log = logging.getLogger(__name__)


def _counts(context: click.Context, parameter: click.Parameter, text: str) -> list[int]:
    counts: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part.strip())
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise click.BadParameter(
                f'"{part}" is not a number of questions. Write a list like 5,10 or a range like 1-20.'
            )
        counts.update(span)
    return sorted(counts)


def _arms(text: str, known: Mapping[str, ArmOptions]) -> dict[str, ArmOptions]:
    """Read `--arms`. A name alone is one of the `known` arms, or else a method."""
    arms: dict[str, ArmOptions] = {}
    for entry in text.split(","):
        name, _, method = (part.strip() for part in entry.partition("="))
        if not name or name in arms:
            problem = f'"{name}" occurs twice' if name else "A name is empty"
            raise click.BadParameter(f"{problem}. Write a list like gain,gslim,fresh=gslim.", param_hint="--arms")
        arms[name] = ArmOptions(method=method) if method else known.get(name, ArmOptions())
    return arms


def _changed(arms: Mapping[str, ArmOptions], settings: Assignments) -> dict[str, ArmOptions]:
    """Apply `--set`. What is not one of an arm's keys in study.toml is one of its parameters."""
    changed = dict(arms)
    for name, given in settings.items():
        if name not in arms:
            raise click.BadParameter(f'There is no arm "{name}". Use one of {", ".join(arms)}.', param_hint="--set")
        options = arms[name].model_dump(include=set(ArmOptions.model_fields))
        for key, value in given.items():
            if key == "recommender":
                options[key] = [part.strip(" \"'") for part in value.strip("[]").split(",")]
            elif key in options and key != "parameters":
                options[key] = value
            else:
                options["parameters"][key] = value
        try:
            changed[name] = ArmOptions.model_validate(options)
        except ValidationError as error:
            keys, problem = first_problem(error)
            raise click.BadParameter(f"{'.'.join([name, *keys[:1]])}: {problem}.", param_hint="--set") from error
    return changed


@click.command(context_settings={"show_default": True})
@source_argument
@click.option("--arms", default="gain,gslim,bandit", help=f"Of {', '.join(BUILT_IN)}; module:Class; NAME=METHOD.")
@click.option("--questions", default="5,10,15,20", callback=_counts, help="Numbers of pages, or a range: 1-20.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    callback=assignments,
    metavar="ARM.NAME=VALUE",
    help="Fix a parameter, or set format, recommender, questions, until_known, grid_size, favourites or novelty.",
)
@click.option("--protocol", type=click.Choice([*PROTOCOLS, "both"]), default="both", help="What counts as a hit.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Decides the split and the random draws.")
@click.option("--splits", type=click.IntRange(min=1), default=1, help="Repeat with this many seeds, and average.")
@click.option("--full-grid", is_flag=True, help="Tune on every point of the grid, not coarse to fine.")
@click.option("--paper", type=click.Choice(list(PUBLISHED)), help="Show these published figures on any data.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="A folder for CSV, LaTeX, SVG and PNG.")
@force_option
@json_option
def command(
    source: RatingsOptions,
    arms: str,
    questions: list[int],
    settings: Assignments,
    protocol: str,
    seed: int,
    splits: int,
    full_grid: bool,
    paper: str | None,
    out: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Compare questionnaires offline, on held-out users of SOURCE: a data set's name, a zip, a folder or a file.

    Parameters are tuned on validation users, unless fixed as in --set gslim.l1=4096 --set gslim.lf=65536.

    If SOURCE is a study, its own catalogue and arms are used, with its lengths, seed and control list.
    """
    typed = {name for name in ("arms", "questions", "seed") if _was_typed(name)}
    study = _study(source)
    if study is None:
        experiment = Experiment(_arms(arms, {}), questions, seed=seed, beside=Path.cwd())
    else:
        experiment = Experiment.of_study(study.settings.plan)
        experiment = replace(
            experiment,
            arms=_arms(arms, experiment.arms) if "arms" in typed else experiment.arms,
            questions=questions if "questions" in typed else experiment.questions,
            seed=seed if "seed" in typed else experiment.seed,
            beside=study.folder,
        )
    experiment = replace(
        experiment,
        arms=_changed(experiment.arms, settings),
        protocols=[name for name in PROTOCOLS if protocol in (name, "both")],
        splits=splits,
        exhaustive=full_grid,
    )
    experiment.recipes()  # a mistake in the arms shows before the long work
    inputs = study.inputs if study else [Path(source.source)]
    with (
        writing(out, "evaluate", folder=True, names=FILES, force=force, inputs=inputs)
        if out
        else nullcontext() as draft
    ):
        evaluation = _evaluate(experiment, source, study)
        published = PUBLISHED[paper] if paper else published_for(evaluation.data)
        if as_json:
            print_json({"data": asdict(evaluation.data), **records(evaluation, published)})
        else:
            for group in tables(evaluation, published).values():
                for table in group:
                    print_table(table.title, table.header, table.rows)
        if draft:
            write_report(draft, evaluation, published)
    if out:
        log.info("The tables and figures are in %s", out)


def _was_typed(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is not ParameterSource.DEFAULT


def _study(source: RatingsOptions) -> "Study | None":
    if not (Path(source.source) / "study.toml").is_file():
        return None
    if source != RatingsOptions(source=source.source):
        raise click.UsageError("A study says under [ratings] in study.toml how they are read. Leave these options out.")
    from study_app.study import Study

    return Study.open(Path(source.source))


def _evaluate(experiment: Experiment, source: RatingsOptions, study: "Study | None") -> Evaluation:
    if study:
        from study_app.study.preparing import catalogue_of

        catalogue = catalogue_of(study)
    elif any(recipe.pairing.has_own_code for recipe in experiment.recipes()):  # only own arms look at the items
        from trainer.catalogue import plain_catalogue

        catalogue = plain_catalogue(source)
    else:
        return evaluate(read_ratings(source).matrix, experiment)
    return evaluate(catalogue.ratings.matrix, experiment, catalogue.items)
