"""A sample size in words, and a preregistration to edit."""

from study_app.analysis.measures import MEASURES
from study_app.analysis.planning.power import Assumptions, SampleSize
from study_app.analysis.report.exhibit import markdown_text
from study_app.analysis.report.methods import analysis, flagging, procedure, training
from study_app.analysis.stats.estimates import ALPHA
from study_app.settings.analysis import AnalysisOptions
from study_app.tidy.manifest import ExportManifest
from study_app.tidy.numbers import level, listing, signed


def justification(assumed: Assumptions, size: SampleSize, pair: tuple[str, str], total: int, *, piloted: bool) -> str:
    measure = MEASURES[assumed.outcome]
    unit = "percentage points" if measure.is_share else "stars"
    assumptions = [
        f"{level(assumed.baseline, share=measure.is_share)} for {pair[1]}",
        f"{assumed.answers:.3g} answers a participant",
        f"an intraclass correlation of {assumed.icc:.2f} (design effect {assumed.design_effect:.2f})",
        *([] if measure.is_share else [f"a standard deviation of {assumed.rating_sd:.2f} stars"]),
        *([] if assumed.correlation is None else [f"a correlation of {assumed.correlation:.2f} between the lists"]),
        f"{assumed.dropout:.0%} lost to drop-out or exclusion",
    ]
    return (
        f"Recruiting {size.recruited_per_arm:,} participants an arm ({total:,} in all) leaves about "
        f"{size.completed_per_arm:,} an arm who count. That gives {size.power:.0%} power, two-sided at α = {ALPHA:g}, "
        f"for a difference of {signed(size.effect, share=measure.is_share)} {unit} between {pair[0]} and "
        f"{pair[1]} in {measure.definition}. "
        f"This assumes {listing(assumptions)}{', from a pilot unless stated otherwise' if piloted else ''}."
    )


def preregistration(manifest: ExportManifest, sample_size: str, pair: tuple[str, str], *, begun: bool) -> str:
    """Return a draft in Markdown. What only the researcher can say is marked TODO."""
    settings = manifest.settings
    options = AnalysisOptions.model_validate(settings.analysis)
    targets = [f"{arm.target:,} in {name}" for name, arm in settings.arms.items() if arm.target]
    others = [each.label.lower() for name, each in MEASURES.items() if name != options.outcome]
    sections = {
        "Existing data": [
            "Real participants had already taken part when this was drafted. TODO: say which data you have seen."
            if begun
            else "No real participant had taken part when this was drafted."
        ],
        "Hypothesis": [
            f"{pair[0]} and {pair[1]} differ in {MEASURES[options.outcome].definition}.",
            "TODO: say which direction you expect, and why.",
        ],
        "Design": [procedure(settings), training(manifest)],
        "Sample size": [sample_size, "TODO: say why this is the smallest effect of interest, and who may take part."],
        "Stopping rule": [
            f"Assignment stops at {listing(targets)}, counting those who have finished or are under way."
            if len(targets) == len(settings.arms)
            else "TODO: state the number of participants, or the date, at which recruitment ends.",
            "While recruitment is open, only a confidence sequence is looked at. If it ends recruitment early, that "
            "interval is the result, and no p-value is reported.",
        ],
        "Exclusions": [
            f"Participants count if they finish and neither withdraw nor are excluded. {flagging(settings)} Results "
            "are given with and without flagged participants, and drop-out is compared by Fisher's test.",
            "TODO: list the grounds on which you will exclude somebody.",
        ],
        "Analysis": [
            analysis(options, list(settings.arms), interim=False),
            f"The secondary outcomes are {listing(others)}. Overlap, fallbacks, coverage, position effects and any "
            "optional questions are descriptive.",
        ],
    }
    lines = [f"# Preregistration (draft): {markdown_text(settings.study.title)}"]
    for heading, paragraphs in sections.items():
        lines += [f"## {heading}", *map(markdown_text, paragraphs)]
    lines += [
        "## What is registered",
        "The report prints the same two hashes, as long as neither the settings nor the bundle have changed.",
        f"- Settings (SHA-256): `{manifest.settings_hash}`\n- Bundle (SHA-256): `{manifest.bundle_hash}`\n"
        f"- Software: gslim-study {manifest.software}",
    ]
    return "\n\n".join(lines) + "\n"
