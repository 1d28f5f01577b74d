"""The methods in prose, filled from the study's own settings. The report and the preregistration share it."""

from study_app.analysis import paper
from study_app.analysis.measures import MEASURES
from study_app.analysis.results import Results
from study_app.analysis.stats.estimates import ALPHA
from study_app.settings.analysis import AnalysisOptions
from study_app.tidy.manifest import Design, ExportManifest, TrainedArm
from study_app.tidy.names import CONTROL
from study_app.tidy.numbers import counted, listing

METHODS = {
    "gslim": "Greedy SLIM",
    "bandit": "Thompson sampling over PureSVD predictions",
    "pop": "SLIM, asking about the most rated items",
    "var": "SLIM, asking by entropy and popularity",
    "greedy": "SLIM, asking in greedy order",
}
PLATFORMS = {
    "none": "an open link",
    "prolific": "Prolific",
    "sona": "SONA",
    "connect": "CloudResearch Connect",
    "generic": "a recruitment site",
}
SYMBOLS = {"l1": "λ1", "lf": "λF", "sigma": "σ"}


def methods(results: Results) -> list[str]:
    """Return the paragraphs of a methods section."""
    manifest = results.manifest
    if manifest is None:
        design = ["The export has no manifest.json, so its design and its declared analysis are unknown."]
    else:
        design = [procedure(manifest.settings), training(manifest)]
    rehearsal = "All participants were simulated: no person took part." * results.simulated
    paragraphs = [
        rehearsal,
        *design,
        _participants(results),
        analysis(results.options, results.arms, interim=results.interim),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def procedure(settings: Design) -> str:
    arms, items = settings.arms, settings.study.items
    text = f"The study follows the design of {paper.CITATION}. "
    if len(arms) > 1:
        weights = ":".join(str(arm.weight) for arm in arms.values())
        text += (
            f"On consenting, participants are assigned to one of {len(arms)} arms ({', '.join(arms)}; "
            f"ratio {weights}) by concealed random permuted blocks. "
        )
    elif arms:
        text += f"All participants are in one arm, {listing(list(arms))}. "
    if protocol := settings.protocol:
        text += (
            f"Each rates {protocol.questions} {items} that their arm chooses, from 1 (very bad) to 5 (very good) or "
            f"“don't know”. They then see {2 * protocol.recommendations} long-tail {items} in random order: their "
            f"arm's top {protocol.recommendations} and the top {protocol.recommendations} of {CONTROL}, a "
            "non-personalised control. For each they say whether they know it, and judge it bad, good, very good or "
            "“don't know”. One that is in both lists is shown once and counts for both; fillers take the free "
            "places and are not analysed. No page names the arm or the source of a recommendation."
        )
        if protocol.attention_checks:
            text += f" The pages include {counted(protocol.attention_checks, 'attention check')}."
    return text.strip()


def training(manifest: ExportManifest) -> str:
    if (bundle := manifest.bundle) is None:
        return ""
    settings = manifest.settings
    source = f" (source: “{settings.ratings['source']}”)" if settings.ratings.get("source") else ""
    novelty = {name: arm.novelty for name, arm in settings.arms.items()}
    arms = [_arm(name, arm, novelty.get(name, 0)) for name, arm in bundle.arms.items() if name != CONTROL]
    return " ".join(
        [
            f"The catalogue holds {bundle.items:,} {settings.study.items} with {bundle.ratings:,} ratings by "
            f"{bundle.users:,} users{source}. The long tail leaves out the most rated ones, which together hold "
            "33% of the training ratings.",
            *arms,
        ]
    )


def _arm(name: str, arm: TrainedArm, novelty: float) -> str:
    values = [
        f"{SYMBOLS.get(key, key)} = {value:,.10g}{' (tuned)' * (key in arm.tuned)}"
        for key, value in (arm.parameters | ({"novelty": novelty} if novelty else {})).items()
    ]
    method = METHODS.get(arm.method, f"the method {arm.method}")
    return f"The arm {name} uses {method}{f', with {listing(values)}' if values else ''}."


def flagging(settings: Design) -> str:
    if (quality := settings.quality) is None:
        return ""
    reasons = [f"a median below {quality.min_median_seconds:g} seconds an item", "giving the same answer throughout"]
    if settings.protocol and settings.protocol.attention_checks:
        reasons.append(f"failing {quality.max_failed_checks + 1} or more attention checks")
    return f"Flags, which remove nobody, mark {listing([*reasons, 'knowing none of the questions'])}."


def _participants(results: Results) -> str:
    flows, manifest = results.flow, results.manifest

    def total(status: str) -> int:
        return sum(getattr(each, status) for each in flows.values())

    platform = manifest and not results.simulated and PLATFORMS.get(manifest.settings.recruitment.platform)
    text = f"Participants were recruited through {platform}. " if platform else ""
    per_arm = ", ".join(f"{arm} {each.completed:,}" for arm, each in flows.items())
    text += (
        f"Of {total('assigned'):,} assigned, {total('in_progress'):,} did not finish, {total('withdrawn'):,} withdrew "
        f"and {total('excluded'):,} were excluded, which left {total('completed'):,} for the analysis"
        f"{f' ({per_arm})' if per_arm else ''}."
    )
    if manifest and results.without_flagged:
        text += f" {flagging(manifest.settings)} Of those analysed, {total('flagged'):,} had a flag."
    return text


def analysis(options: AnalysisOptions, arms: list[str], *, interim: bool) -> str:
    text = f"The primary outcome is {MEASURES[options.outcome].definition}"
    text += f", compared between {pair[0]} and {pair[1]}. " if (pair := options.pair(arms)) else ". "
    text += (
        "Answers are pooled over participants, and “don't know” verdicts stay in every denominator. Standard errors "
        "are clustered by participant (CR2, with Bell–McCaffrey degrees of freedom). Shares have Wilson intervals at "
        "their effective sample size, and means t-intervals. Arms are compared by Welch's t, and each arm with "
        f"{CONTROL} by a paired t within its own participants. "
    )
    if interim:
        return text + (
            "As recruitment is not closed, differences have 95% confidence sequences (a normal-mixture sequential t, "
            f"tuned to {options.planned_per_arm:,} participants an arm), and no p-values are given."
        )
    return text + (
        f"Tests are two-sided at α = {ALPHA:g}. The primary contrast is judged by its own p-value, and the others "
        "after Holm's adjustment over all contrasts. Effect sizes are Hedges' g between participants; for paired "
        "contrasts, of their differences."
    )
