"""gslim plan"""

import logging
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from study_app.analysis.planning.assumptions import default_assumptions, pilot_assumptions, usual_effect
from study_app.analysis.planning.power import (
    MOST_PER_ARM,
    Assumptions,
    SampleSize,
    effect_for_size,
    power_of_size,
    size_for_effect,
)
from study_app.analysis.planning.preregistration import justification, preregistration, recruited_in_all, target_of
from study_app.analysis.tallying import plan_of
from study_app.cli.analyze import load
from study_app.cli.terminal import force_option, json_option, print_json, print_table
from study_app.export.manifest import describe_study
from study_app.settings.outcomes import AnalysisPlan, Sides
from study_app.storage import control
from study_app.study import Study
from study_app.study.design_lock import changed_since_training
from study_app.tidy.manifest import ArmDesign, Design, ExportManifest
from study_app.tidy.names import CONTROL, PAPER_ARMS
from trainer.errors import InputError
from trainer.outputs import writing

logger = logging.getLogger(__name__)

PAPER_DESIGN = Design(arms=dict.fromkeys(PAPER_ARMS, ArmDesign()))
SMALL_PILOT = 30
LARGEST = 1e9  # for the effect, the baseline and the spread of a number question


class Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--effect",
    type=Number(-LARGEST, LARGEST),
    help="The difference to find: 0.1 is ten points of a share, a tenth of a star or a point, or a tenth more time.",
)
@click.option(
    "--per-arm",
    type=click.IntRange(2, MOST_PER_ARM),
    help="The participants to recruit for each arm or, in a study with targets, those who finish.",
)
@click.option("--power", "wanted", type=Number(0.1, 0.999), default=0.8, show_default=True, help="The power wanted.")
@click.option("--outcome", help="Such as known, seconds or a scale's id. By default the primary one, or positive.")
@click.option("--contrast", metavar="A,B", help="Two recommenders, such as gslim,gain. By default the primary pair.")
@click.option("--pilot", type=click.Path(exists=True, path_type=Path), help="Take assumptions from this export.")
@click.option(
    "--baseline", type=Number(-LARGEST, LARGEST), help="The outcome for the second recommender. By default the paper's."
)
@click.option("--answers", type=Number(0.1, 100), help="Answers per participant. By default from the protocol.")
@click.option("--icc", type=Number(0, 1), help="The correlation of one participant's answers. By default 0.2.")
@click.option("--dropout", type=Number(0, 0.99), help="The share who will not count. By default 0.1.")
@click.option("--correlation", type=Number(-1, 0.99), help="Of a participant's two lists. By default 0.3.")
@click.option(
    "--sd",
    "--rating-sd",
    type=Number(0.001, LARGEST),
    help="The standard deviation of a rating, a score, or the logarithm of a time. By default a guess, which is shown.",
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write a preregistration draft (Markdown)."
)
@force_option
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
    force: bool,
    as_json: bool,
    **stated: float | None,
) -> None:
    """Work out the participants needed for --effect, the effect that --per-arm can detect or, given both, the power.

    With neither, plan for ten percentage points, a quarter of a star, a quarter more time, or half a standard
    deviation. A study folder DIR supplies the protocol, the outcomes and the primary contrast.
    """
    study, tables = Study.open(folder) if folder else None, load(pilot) if pilot else None
    if study:
        declared = AnalysisPlan.of(study.settings)
    else:
        declared = plan_of(tables) if tables else AnalysisPlan.of(PAPER_DESIGN)
    plan, pair = _chosen(declared, outcome, contrast)
    assumed = pilot_assumptions(tables, plan.primary, pair) if tables else default_assumptions(plan, pair)
    if tables and (tables.participants.progress == "completed").sum() < SMALL_PILOT:
        logger.warning("A pilot this small gives rough assumptions. Try a larger --icc or --sd as well.")
    assumed = _as_stated(assumed, pair, {name: value for name, value in stated.items() if value is not None})
    if effect is None and per_arm is None:
        effect = usual_effect(assumed)
    target = target_of(plan, pair)

    def size_of(people: int) -> SampleSize:
        recruits = assumed.recruits_for(people) if target else people
        if effect is None:
            return effect_for_size(assumed, recruits, wanted)
        return power_of_size(assumed, effect, recruits)

    size = size_of(per_arm) if per_arm else size_for_effect(assumed, effect or 0, wanted)
    if out:
        if (plan.primary, pair) != (declared.primary, declared.pair):
            raise InputError("A preregistration is for the primary contrast. Set it under [analysis] in study.toml.")
        # The targets end recruitment, so they are the sample that is registered.
        text = justification(plan, pair, assumed, size_of(target) if target else size, piloted=bool(tables))
        _write_draft(out, study, pair, text, force=force, pilot=pilot)

    total = recruited_in_all(plan, pair, assumed, size)
    if as_json:
        assumptions = {"outcome": plan.primary.name} | vars(assumed)
        del assumptions["measure"]
        print_json(asdict(size) | {"recruited": total, "contrast": pair, "assumptions": assumptions})
    else:
        numbers = f"{size.power:.1%}", f"{size.completed_per_arm:,}", f"{size.recruited_per_arm:,}", f"{total:,}"
        header = "Effect", "Power", "Completed per arm", "Recruit per arm", "Recruit in all"
        print_table("Sample size", header, [(f"{size.effect:.3g}", *numbers)])
        click.echo(click.wrap_text(justification(plan, pair, assumed, size, piloted=bool(tables))))
    if study:
        _advise(plan, size, assumed.finishers_of(size.recruited_per_arm), target, drafted=bool(out))


def _chosen(plan: AnalysisPlan, outcome: str | None, contrast: str | None) -> tuple[AnalysisPlan, Sides]:
    """Return the plan with this outcome and contrast as its primary ones, and that contrast's two sides."""
    names = tuple(name.strip() for name in (contrast or "").split(","))
    if contrast and (len(names) != 2 or len(set(names) & set(plan.recommenders)) != 2):
        raise InputError(
            f"--contrast takes two different ones of {', '.join(plan.recommenders)}, with a comma between."
        )
    changes = {"outcome": outcome or plan.options.outcome, "contrast": names if contrast else plan.options.contrast}
    plan = replace(plan, options=plan.options.model_copy(update=changes))
    try:
        plan.check()
    except ValueError as error:
        raise InputError(f"--{str(error).removeprefix('analysis.')}.") from error
    if plan.pair is None:
        raise InputError(f"Comparing {plan.primary.name} takes two arms. Choose another --outcome.")
    return plan, plan.pair


def _as_stated(assumed: Assumptions, pair: Sides, stated: dict[str, Any]) -> Assumptions:
    outcome = assumed.measure.name
    if "correlation" in stated and assumed.correlation is None:
        raise InputError(f"--correlation is for a paired contrast. Add, say, --contrast {pair[0]},{CONTROL}.")
    if {"answers", "icc"} & set(stated) and not assumed.measure.counts:
        raise InputError(f"A participant has one value of {outcome}, so --answers and --icc do not apply. Try --sd.")
    if "dropout" in stated and outcome == "finished":
        raise InputError("Drop-outs count in the outcome finished. Give the share who finish as --baseline.")
    return replace(assumed, **stated)


def _write_draft(
    file: Path, study: Study | None, pair: Sides, sample_size: str, *, force: bool, pilot: Path | None
) -> None:
    if study is None:
        raise InputError("A preregistration describes a prepared study. Name its folder: gslim plan DIR --out FILE.")
    with study.database.read() as connection:
        manifest = ExportManifest.model_validate(describe_study(connection, study.settings, study.bundle))
        begun = control.has_real_participants(connection)
    if changed_since_training(study.settings, study.bundle.manifest):
        raise InputError("study.toml changed after the bundle was built. Run `gslim prepare` before you register.")
    with writing(file, "plan", force=force, inputs=[*study.inputs, pilot]) as draft:
        draft.write_text(preregistration(manifest, pair, sample_size, begun=begun), encoding="utf-8")
    logger.info("The preregistration draft is %s. Fill in each TODO.", file)


def _advise(plan: AnalysisPlan, size: SampleSize, finishers: int, target: int | None, *, drafted: bool) -> None:
    changes = []
    if target and target != finishers:
        sample = ", so that is the sample in the draft" if drafted else ""
        logger.warning(
            "The study's targets end recruitment at %d finishers an arm, not %d%s.", target, finishers, sample
        )
        changes.append(f"target = {finishers} for each arm")
    if plan.options.planned_per_arm != size.completed_per_arm:
        changes.append(f"planned_per_arm = {size.completed_per_arm} under [analysis]")
    if changes:
        logger.info(
            "To follow this plan, set %s in study.toml. Do so before you register: it changes the settings' hash.",
            " and ".join(changes),
        )
