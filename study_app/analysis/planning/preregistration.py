"""A sample size in words, and a preregistration to edit."""

from math import ceil, log1p

from study_app.analysis.planning.power import Assumptions, SampleSize
from study_app.analysis.report.exhibit import markdown_text
from study_app.analysis.report.methods import analysis, flagging, own_questions, procedure, training
from study_app.analysis.stats.estimates import ALPHA
from study_app.settings.outcomes import AnalysisPlan, Sides
from study_app.tidy.manifest import ExportManifest
from study_app.tidy.measures import FAMILIES
from study_app.tidy.names import arm_of
from study_app.tidy.numbers import listing


def target_of(plan: AnalysisPlan, pair: Sides) -> int | None:
    """Return the finishers at which the contrast's smaller arm is full, if every arm has a target."""
    targets = {name: arm.target for name, arm in plan.design.arms.items() if arm.target}
    if len(targets) < len(plan.arms):
        return None
    return min(target for name, target in targets.items() if name in map(arm_of, pair))


def recruited_in_all(plan: AnalysisPlan, pair: Sides, assumed: Assumptions, size: SampleSize) -> int:
    """With unequal weights or targets, the planned number is that of the contrast's smaller arm."""
    arms = plan.design.arms
    if assumed.finishers_of(size.recruited_per_arm) == target_of(plan, pair):
        return sum(assumed.recruits_for(arm.target or 0) for arm in arms.values())
    least = min(arm.weight for name, arm in arms.items() if name in map(arm_of, pair))
    return sum(ceil(size.recruited_per_arm * arm.weight / least) for arm in arms.values())


def justification(plan: AnalysisPlan, pair: Sides, assumed: Assumptions, size: SampleSize, *, piloted: bool) -> str:
    measure, total = assumed.measure, recruited_in_all(plan, pair, assumed, size)
    if target_of(plan, pair):
        sample = (
            f"The places of drop-outs are refilled, so {assumed.finishers_of(size.recruited_per_arm):,} finishers an "
            f"arm take about {size.recruited_per_arm:,} recruits ({total:,} in all)."
        )
    else:
        sample = (
            f"Recruiting {size.recruited_per_arm:,} participants an arm ({total:,} in all) leaves about "
            f"{size.completed_per_arm:,} an arm who count."
        )
    effect = measure.gap(log1p(size.effect) if measure.kind == "time" else size.effect)
    return (
        f"{sample} That gives {size.power:.0%} power, two-sided at α = {ALPHA:g}, for {effect} between {pair[0]} and "
        f"{pair[1]} in {measure.definition}. This assumes {listing(_assumed(assumed, pair))}"
        f"{', from a pilot unless stated otherwise' if piloted else ''}."
    )


def _assumed(assumed: Assumptions, pair: Sides) -> list[str]:
    measure, said = assumed.measure, []
    if assumed.baseline is not None:
        said.append(f"{measure.level(assumed.baseline)} for {pair[1]}")
    if measure.counts:
        said.append(f"{assumed.answers:.3g} answers a participant")
        said.append(f"an intraclass correlation of {assumed.icc:.2f} (design effect {assumed.design_effect:.2f})")
    if measure.kind != "share":
        unit = "in the natural logarithms" if measure.kind == "time" else measure.unit
        said.append(f"a standard deviation of {assumed.sd:.{measure.places}f} {unit}".rstrip())
    if assumed.correlation is not None:
        said.append(f"a correlation of {assumed.correlation:.2f} between the lists")
    if measure.name != "finished":
        said.append(f"{assumed.dropout:.0%} lost to drop-out or exclusion")
    return said


def preregistration(manifest: ExportManifest, pair: Sides, sample_size: str, *, begun: bool) -> str:
    """Return a draft in Markdown. What only the researcher can say is marked TODO."""
    design, plan = manifest.settings, AnalysisPlan.of(manifest.settings)
    secondary = [
        f"{label} ({', '.join(names)})"
        for family, label in FAMILIES.items()
        if (names := [each.name for each in plan.measures.values() if each.family == family and each != plan.primary])
    ]
    sections = {
        "Existing data": [
            "Real participants had already taken part when this was drafted. TODO: say which data you have seen."
            if begun
            else "No real participant had taken part when this was drafted."
        ],
        "Hypothesis": [
            f"{pair[0]} and {pair[1]} differ in {plan.primary.definition}."
            + (f" A {plan.better} value is better." if plan.better else ""),
            "TODO: say which direction you expect, and why.",
        ],
        "Design": [procedure(design), own_questions(plan), training(manifest)],
        "Sample size": [sample_size, "TODO: say why this is the smallest effect of interest, and who may take part."],
        "Stopping rule": [
            _stopping(plan),
            "The analysis is final once the study is closed and nobody can still finish. Until then, only a "
            "confidence sequence is looked at. If it ends recruitment early, that interval is the result, and no "
            "p-value is reported.",
        ],
        "Exclusions": [
            f"Participants count if they finish and neither withdraw nor are excluded. {flagging(manifest)} Results "
            "are given with and without flagged participants, and drop-out is compared by Fisher's test.",
            "TODO: list the grounds on which you will exclude somebody.",
        ],
        "Analysis": [
            analysis(plan, plan.measures.values(), interim=False),
            f"The secondary outcomes are {listing(secondary)}. Overlap, fallbacks, coverage, position effects and all "
            "other answers are descriptive.",
        ],
    }
    lines = [f"# Preregistration (draft): {markdown_text(design.study.title)}"]
    for heading, paragraphs in sections.items():
        lines += [f"## {heading}", *map(markdown_text, filter(None, paragraphs))]
    lines += [
        "## What is registered",
        "The report prints the same two hashes, as long as neither the settings nor the bundle have changed.",
        f"- Settings (SHA-256): `{manifest.settings_hash}`\n- Bundle (SHA-256): `{manifest.bundle_hash}`\n"
        f"- Software: gslim-study {manifest.software}",
    ]
    return "\n\n".join(lines) + "\n"


def _stopping(plan: AnalysisPlan) -> str:
    targets = [f"{arm.target:,} in {name}" for name, arm in plan.design.arms.items() if arm.target]
    if len(targets) < len(plan.arms):
        return "TODO: state the number of participants, or the date, at which recruitment ends."
    return f"Recruitment ends once {listing(targets)} have finished. Those who are then under way may finish too."
