"""gslim plan"""

import logging
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from study_app.analysis.measures import MEASURES
from study_app.analysis.planning.assumptions import default_assumptions, pilot_assumptions
from study_app.analysis.planning.power import MOST_PER_ARM, effect_for_size, power_of_size, size_for_effect
from study_app.analysis.planning.preregistration import justification, preregistration
from study_app.cli.analyze import load
from study_app.cli.terminal import json_option, print_json, print_table
from study_app.export.manifest import describe_study
from study_app.settings.analysis import AnalysisOptions
from study_app.storage import control
from study_app.study import Study
from study_app.study.design_lock import changed_since_training
from study_app.tidy.manifest import ArmDesign, Design, ExportManifest, ProtocolDesign
from study_app.tidy.names import CONTROL, PAPER_ARMS
from trainer.errors import InputError

logger = logging.getLogger(__name__)

PAPER_PROTOCOL = ProtocolDesign(questions=10, recommendations=5)
SMALL_PILOT = 30


class Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--effect", type=Number(-100, 100), help="The difference to find: 0.1 is ten points, or a tenth of a star."
)
@click.option("--per-arm", type=click.IntRange(2, MOST_PER_ARM), help="The participants to recruit for each arm.")
@click.option("--power", "wanted", type=Number(0.1, 0.999), default=0.8, show_default=True, help="The power wanted.")
@click.option("--outcome", type=click.Choice(list(MEASURES)), help="By default the study's primary one, or positive.")
@click.option("--contrast", metavar="A,B", help="Two recommenders, such as gslim,gain. By default the primary pair.")
@click.option("--pilot", type=click.Path(exists=True, path_type=Path), help="Take assumptions from this export.")
@click.option("--baseline", type=Number(0, 100), help="The outcome for the second recommender. By default the paper's.")
@click.option("--answers", type=Number(0.1, 100), help="Answers per participant. By default from the protocol.")
@click.option("--icc", type=Number(0, 1), help="The correlation of one participant's answers. By default 0.2.")
@click.option("--dropout", type=Number(0, 0.99), help="The share who will not count. By default 0.1.")
@click.option("--correlation", type=Number(-1, 0.99), help="Of a participant's two lists, against gain. Default 0.3.")
@click.option("--rating-sd", type=Number(0.01, 2), help="The ratings' standard deviation. By default 1.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write a preregistration draft (Markdown)."
)
@json_option
def command(
    folder: Path | None,
    effect: float | None,
    per_arm: int | None,
    wanted: float,
    outcome: str | None,
    contrast: str | None,
    pilot: Path | None,
    out: Path | None,
    as_json: bool,
    **stated: float | None,
) -> None:
    """Work out the participants needed for --effect, the effect that --per-arm can detect or, given both, the power.

    With neither, plan for ten percentage points, or a quarter of a star. A study folder DIR supplies the protocol and
    the primary contrast.
    """
    study, tables = Study.open(folder) if folder else None, load(pilot) if pilot else None
    if study:
        settings = Design.model_validate(study.settings.shareable)
    elif tables and tables.manifest:
        settings = tables.manifest.settings
    else:
        settings = Design(arms=dict.fromkeys((tables and tables.arms) or PAPER_ARMS, ArmDesign()))
    outcome, pair = _target(settings, outcome, contrast)

    if tables:
        assumed = pilot_assumptions(tables, outcome, pair)
        if (tables.participants.status == "completed").sum() < SMALL_PILOT:
            logger.warning("A pilot this small gives rough assumptions. Try a larger --icc as well.")
    else:
        assumed = default_assumptions(outcome, pair, *_lengths(settings))
    if stated["correlation"] is not None and CONTROL not in pair:
        raise InputError(f"--correlation is for a paired contrast. Add, say, --contrast {pair[0]},{CONTROL}.")
    changes: dict[str, Any] = {name: value for name, value in stated.items() if value is not None}
    assumed = replace(assumed, **changes)

    if per_arm is None:
        usual = 0.1 if MEASURES[outcome].is_share else 0.25
        size = size_for_effect(assumed, usual if effect is None else effect, wanted)
    else:
        size = effect_for_size(assumed, per_arm, wanted) if effect is None else power_of_size(assumed, effect, per_arm)
    # With unequal weights, the smaller arm of the contrast gets the planned number.
    weights = {name: arm.weight for name, arm in settings.arms.items()}
    least = min(weights[name] for name in pair if name != CONTROL)
    total = sum(math.ceil(size.recruited_per_arm * weight / least) for weight in weights.values())
    text = justification(assumed, size, pair, total, piloted=tables is not None)

    if out:
        if (outcome, pair) != _target(settings, None, None):
            raise InputError("A preregistration is for the primary contrast. Set it under [analysis] in study.toml.")
        _write_draft(out, study, text, pair)
    if as_json:
        print_json(asdict(size) | {"recruited": total, "contrast": pair, "assumptions": asdict(assumed)})
    else:
        numbers = f"{size.power:.1%}", f"{size.completed_per_arm:,}", f"{size.recruited_per_arm:,}", f"{total:,}"
        header = "Effect", "Power", "Completed per arm", "Recruit per arm", "Recruit in all"
        print_table("Sample size", header, [(f"{size.effect:.3g}", *numbers)])
        click.echo(click.wrap_text(text))
    if study and study.settings.analysis.planned_per_arm != size.completed_per_arm:
        logger.info(
            "To follow this plan, set planned_per_arm = %d under [analysis] in study.toml. Do so before you register: "
            "it changes the settings' hash.",
            size.completed_per_arm,
        )


def _lengths(settings: Design) -> tuple[int, int]:
    protocol = settings.protocol or PAPER_PROTOCOL
    return protocol.questions, protocol.recommendations


def _target(settings: Design, outcome: str | None, contrast: str | None) -> tuple[str, tuple[str, str]]:
    """Return the outcome and the pair to plan for."""
    names, choices = [name.strip() for name in (contrast or "").split(",")], [*settings.arms, CONTROL]
    if contrast and (len(names) != 2 or set(names) - set(choices)):
        raise InputError(f"--contrast takes two of {', '.join(choices)}, with a comma between them.")
    declared = AnalysisOptions.model_validate(settings.analysis)
    try:
        options = AnalysisOptions.model_validate(
            {"outcome": outcome or declared.outcome, "contrast": names if contrast else declared.contrast}
        )
    except ValidationError as error:
        raise InputError(f"{error.errors()[0]['ctx']['error']}.") from error
    if (pair := options.pair(list(settings.arms))) is None:
        raise InputError(f"Comparing {options.outcome} takes two arms. Choose another --outcome.")
    return options.outcome, pair


def _write_draft(file: Path, study: Study | None, sample_size: str, pair: tuple[str, str]) -> None:
    if study is None:
        raise InputError("A preregistration describes a prepared study. Name its folder: gslim plan DIR --out FILE.")
    if file.exists():
        raise InputError(f"{file} exists, and may hold your edits. Remove it, or choose another name.")
    with study.database.read() as connection:
        manifest = ExportManifest.model_validate(describe_study(connection, study.settings, study.bundle))
        begun = control.has_real_participants(connection)
    if changed_since_training(study.settings, study.bundle.manifest):
        raise InputError("study.toml changed after the bundle was built. Run `gslim prepare` before you register.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(preregistration(manifest, sample_size, pair, begun=begun), encoding="utf-8")
    logger.info("The preregistration draft is %s. Fill in each TODO.", file)
