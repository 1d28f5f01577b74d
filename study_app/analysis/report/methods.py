"""The methods in prose, filled from the study's own settings. The report and the preregistration share it."""

from collections.abc import Collection
from math import inf

from study_app.analysis import paper
from study_app.analysis.report.wording import moment
from study_app.analysis.results import Results
from study_app.analysis.stats.estimates import ALPHA
from study_app.settings.outcomes import AnalysisPlan, bounds
from study_app.settings.recruitment import PLATFORMS
from study_app.settings.survey import Scale, Stage, SurveyQuestion
from study_app.tidy.manifest import ArmDesign, ArmFacts, Design, ExportManifest
from study_app.tidy.measures import FAMILIES, Measure
from study_app.tidy.names import CONTROL
from study_app.tidy.numbers import counted, listing

QUESTIONNAIRES = {
    "gslim": "by Greedy SLIM",
    "gslim-plus": "by Greedy SLIM Plus",
    "gslim-dynamic": "by Greedy SLIM, each from the answers so far",
    "bandit": "by Thompson sampling over PureSVD predictions",
    "pop": "by popularity",
    "var": "by entropy and popularity",
    "greedy": "in greedy order",
    "random": "at random",
    "helf": "by HELF, the harmonic mean of entropy and log frequency",
    "maxvol": "by the largest volume in a factorisation",
    "tree": "by a decision tree",
}
RECOMMENDERS = {
    "ease": "EASE",
    "slim": "SLIM",
    "itemknn": "item-based nearest neighbours",
    "bandit": "the bandit's PureSVD predictions",
    "regression": "a regression on the answers",
}
READ_WITH_SLIM = ("pop", "var", "greedy")  # their own recommender, which a bundle names after the method
SYMBOLS = {"l1": "λ1", "lf": "λF", "sigma": "σ"}
STAGES: dict[Stage, str] = {
    "before": "Before the questionnaire",
    "between": "Between the questionnaire and the recommendations",
    "after": "After the recommendations",
}


def methods(results: Results) -> list[str]:
    """Return the paragraphs of a methods section."""
    manifest, plan = results.manifest, results.plan
    paragraphs = ["All participants were simulated: no person took part."] if results.simulated else []
    if manifest and manifest.settings.arms:
        paragraphs += [procedure(plan.design), own_questions(plan), training(manifest)]
    else:
        paragraphs.append("The export has no manifest.json, so its design and its declared analysis are unknown.")
    paragraphs += [
        _participants(results),
        _blinding(results),
        analysis(plan, results.measures, interim=results.interim),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def procedure(design: Design) -> str:
    arms, protocol = design.arms, design.protocol
    is_papers = protocol.control and protocol.long_tail and all(arm.format == "rating" for arm in arms.values())
    sentences = [f"The study {'follows' if is_papers else 'builds on'} the design of {paper.CITATION}."]
    if len(arms) > 1:
        weights = ":".join(str(arm.weight) for arm in arms.values())
        sentences.append(
            f"On consenting, participants are assigned to one of {len(arms)} arms ({', '.join(arms)}; "
            f"ratio {weights}) by concealed random permuted blocks."
        )
    else:
        sentences.append(f"All participants are in one arm, {listing(list(arms))}.")
    tasks: dict[str, list[str]] = {}
    for name, arm in arms.items():
        tasks.setdefault(_task(arm, design), []).append(name)
    sentences += [
        f"In {listing(names)}, each {task}." if len(tasks) > 1 else f"Each {task}." for task, names in tasks.items()
    ]
    sentences += _judging(design)
    if protocol.attention_checks:
        sentences.append(f"The pages include {counted(protocol.attention_checks, 'attention check')}.")
    return " ".join(sentences)


def _task(arm: ArmDesign, design: Design) -> str:
    pages, item, items = arm.pages(design.protocol.questions), design.study.item, design.study.items
    if arm.format == "search":
        return f"searches the catalogue and names up to {counted(arm.favourites, 'favourite')}"
    most = "up to " if arm.until_known else ""
    task, done = {
        "rating": (
            f"rates {most}{counted(pages, item, items)} that their arm chooses, from 1 (very bad) to 5 (very good) or "
            "“don't know”",
            "rated",
        ),
        "grid": (f"picks those they like from {most}{counted(pages, 'grid')} of {arm.grid_size} {items}", "picked"),
        "pair": (
            f"sees {most}{counted(pages, 'pair')} of {items}, and chooses one of each, “equal” or “neither”",
            "chosen",
        ),
    }[arm.format]
    return f"{task}, stopping once they have {done} {arm.until_known}" if arm.until_known else task


def _judging(design: Design) -> list[str]:
    protocol, top = design.protocol, design.protocol.recommendations
    items = f"long-tail {design.study.items}" if protocol.long_tail else design.study.items
    control = f" and the top {top} of {CONTROL}, a non-personalised control" if protocol.control else ""
    sentences = [f"They then see {items} in random order: their arm's top {top}{control}."]
    several = {name: arm.recommenders[1:] for name, arm in design.arms.items() if arm.recommenders[1:]}
    for name, others in several.items():
        sentences.append(f"In {name}, the top {top} of {listing(others)}, from the same answers, are among them.")
    sentences.append("For each they say whether they know it, and judge it bad, good, very good or “don't know”.")
    if protocol.control or several:
        sentences.append(
            "One that is in several lists is shown once and counts for each; fillers take the free places and are "
            "not analysed."
        )
    return [*sentences, "No page names the arm or the source of a recommendation."]


def own_questions(plan: AnalysisPlan) -> str:
    sentences = []
    for stage, when in STAGES.items():
        asked = [_question(each) for each in plan.questions[stage]]
        asked += [_scale(scale) for scale in plan.scales if scale.when == stage]
        if asked:
            sentences.append(f"{when} they answer {listing(asked)}.")
    if plan.comparisons:
        asked = [f"“{each.text}” ({each.id})" for each in plan.comparisons]
        sentences.append(
            "Once they have judged the entries, they see their lists side by side in random order, and choose one, "
            f"or none, for {listing(asked)}."
        )
    if plan.design.protocol.survey_preset:
        sentences.append("The questions whose ids begin with “unvalidated” are model-written and unvalidated.")
    return " ".join(sentences)


def _question(question: SurveyQuestion) -> str:
    labels, (low, high) = question.labels, bounds(question)
    if question.kind == "likert":
        answer = _points(labels)
    elif question.kind == "number":
        answer = f"a number from {low:g} to {high:g}" if high < inf else "a number"
    else:
        answer = "typed text" if question.kind == "text" else "one of several options"
    return f"“{question.text}” ({question.id}; {answer})"


def _scale(scale: Scale) -> str:
    statements = [
        f"“{text}”, reversed" if number in scale.reversed else f"“{text}”"
        for number, text in enumerate(scale.statements, 1)
    ]
    return f"the scale {scale.id} ({_points(scale.labels)}: {'; '.join(statements)})"


def _points(labels: tuple[str, ...]) -> str:
    return f"{len(labels)} points from “{labels[0]}” to “{labels[-1]}”"


def training(manifest: ExportManifest) -> str:
    if (bundle := manifest.bundle) is None:
        return ""
    design = manifest.settings
    source = f" (source: “{design.ratings['source']}”)" if design.ratings.get("source") else ""
    sentences = [
        f"The catalogue holds {bundle.items:,} {design.study.items} with {bundle.ratings:,} ratings by "
        f"{bundle.users:,} users{source}."
    ]
    if design.protocol.long_tail:
        sentences.append(
            "The long tail leaves out the most rated ones, which together hold 33% of the training ratings."
        )
    sentences += [_arm(name, bundle.arms[name], arm) for name, arm in design.arms.items() if name in bundle.arms]
    return " ".join(sentences)


def _arm(name: str, trained: ArmFacts, arm: ArmDesign) -> str:
    method = trained.method
    reader = trained.readers[0]
    if reader in READ_WITH_SLIM:
        reader = "slim"
    otherwise = "that method's own recommender" if reader == method else reader
    steps = [f"reads the answers with {RECOMMENDERS.get(reader, otherwise)}"]
    if arm.format != "search":
        steps.insert(0, f"chooses its questions {QUESTIONNAIRES.get(method, f'by the method {method}')}")
    values = []
    for key, value in (trained.parameters | ({"novelty": arm.novelty} if arm.novelty else {})).items():
        written = value if isinstance(value, str | bool) else f"{value:,.10g}"
        values.append(f"{SYMBOLS.get(key, key)} = {written}{' (tuned)' if key in trained.tuned else ''}")
    return f"The arm {name} {listing(steps)}{f'; it has {listing(values)}' if values else ''}."


def flagging(manifest: ExportManifest, *, second_browser: bool = True) -> str:
    if (quality := manifest.settings.quality) is None:
        return ""
    item = manifest.settings.study.item
    reasons = [f"a median below {quality.min_median_seconds:g} seconds per {item}", "giving the same answer throughout"]
    if manifest.settings.protocol.attention_checks:
        forgiven = manifest.max_failed_checks or quality.max_failed_checks or 0
        reasons.append(f"failing {forgiven + 1} or more attention checks")
    reasons.append("knowing none of the questions")
    if second_browser:
        reasons.append("answers that came from two browsers")
    return f"Flags, which remove nobody, mark {listing(reasons)}."


def _participants(results: Results) -> str:
    flows, manifest = results.flow, results.manifest

    def total(status: str) -> int:
        return sum(getattr(each, status) for each in flows.values())

    sentences = []
    if manifest and not results.simulated:
        platform = PLATFORMS.get(manifest.settings.recruitment.platform)
        sentences.append(f"Participants were recruited through {platform.name if platform else 'an open link'}.")
    lost = [f"{total('idle'):,} did not finish", f"{total('withdrawn'):,} withdrew"]
    lost.append(f"{counted(total('excluded'), 'was', 'were')} excluded")
    if total("under_way"):
        lost.insert(0, f"{counted(total('under_way'), 'was', 'were')} still under way")
    per_arm = ", ".join(f"{arm} {each.completed:,}" for arm, each in flows.items())
    sentences.append(
        f"Of {total('assigned'):,} assigned, {listing(lost)}, which left {total('completed'):,} for the analysis"
        f"{f' ({per_arm})' if per_arm else ''}."
    )
    if results.test_records:
        sentences.append(f"{counted(results.test_records, 'test record counts', 'test records count')} nowhere.")
    if manifest and results.without_flagged:
        sentences.append(flagging(manifest, second_browser=any("second_browser" in f.flags for f in flows.values())))
        sentences.append(f"Of those analysed, {total('flagged'):,} had a flag.")
    return " ".join(filter(None, sentences))


def _blinding(results: Results) -> str:
    if results.simulated or (manifest := results.manifest) is None:
        return ""
    record = manifest.outcomes
    if not (record.hidden_by_design if record else manifest.settings.dashboard.hide_outcomes):
        return "The dashboard did not hide the outcomes from the researchers."
    if record is None:
        return (
            "The dashboard was set to hide the outcomes. This export does not say whether or when they were revealed."
        )
    if record.revealed_at:
        return f"The dashboard hid the outcomes until an admin revealed them, on {moment(record.revealed_at)}."
    return "The dashboard hid the outcomes, and they had not been revealed there when the data were exported."


def analysis(plan: AnalysisPlan, measures: Collection[Measure], *, interim: bool) -> str:
    compared = f", compared between {listing(plan.pair)}" if plan.pair else ""
    sentences = [
        f"The primary outcome is {plan.primary.definition}{compared}.",
        "Answers are pooled over participants, and “don't know” verdicts stay in every denominator. Standard errors "
        "are clustered by participant (CR2, with Bell–McCaffrey degrees of freedom). Shares have Wilson intervals at "
        "their effective sample size, and means t-intervals. Arms are compared by Welch's t.",
    ]
    if plan.recommenders != plan.arms:
        sentences.append("Lists that the same participants judged are compared by a paired t within them.")
    if any(each.kind == "time" for each in measures):
        sentences.append(
            "The time is the sum over the questionnaire's pages, without attention checks. It is averaged and "
            "compared as its logarithm, which gives geometric means and ratios."
        )
    if plan.scales:
        sentences.append("A scale's score is the mean of its statements after reversing, if all were answered.")
    if interim:
        sentences.append(
            "As the study is not over, differences have 95% confidence sequences (a normal-mixture sequential t, "
            f"tuned to {plan.options.planned_per_arm:,} participants an arm), and no p-values are given."
        )
    else:
        families = [label for name, label in FAMILIES.items() if any(each.family == name for each in measures)]
        sentences.append(
            f"Tests are two-sided at α = {ALPHA:g}. The primary contrast is judged by its own p-value, and the others "
            f"after Holm's adjustment within their family ({'; '.join(families)}). Effect sizes are Hedges' g between "
            "participants; for paired contrasts, of their differences."
        )
    return " ".join(sentences)
