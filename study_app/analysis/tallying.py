"""From an export's rows to its plan, each participant's tallies and scores, and each arm's flow."""

from collections import Counter
from dataclasses import replace
from itertools import compress
from math import inf

import numpy as np

from study_app.settings.outcomes import AnalysisPlan
from study_app.settings.survey import AGREEMENT, ComparisonQuestion, Scale, SurveyQuestion
from study_app.tidy.arrays import AnswerRows, FeedbackRows, Mask, ParticipantRows, SurveyRows, TidyTables
from study_app.tidy.flow import Flow
from study_app.tidy.manifest import Design
from study_app.tidy.measures import outcome_name
from study_app.tidy.names import CONTROL, FURTHER, PAPER_ARMS, arm_of, score_name
from study_app.tidy.tallies import FEEDBACK_COUNTS, Counts, Numbers, Tallies, count_ratings
from trainer.errors import InputError


def plan_of(tables: TidyTables) -> AnalysisPlan:
    """Return the manifest's plan. The arms and questions that it does not declare are taken from the rows."""
    design = tables.manifest.settings if tables.manifest else Design()
    plan = AnalysisPlan.of(design if design.arms else _with_arms_of(tables, design))
    questions = dict(plan.questions)
    for name in sorted(set(tables.survey.question_id.names.tolist()) - _question_ids(plan)):
        rows = tables.survey.of(name)
        if (stage := rows.stage.at(0)) in questions:
            questions[stage] += (_question(name, tables.wordings.get(name, name), rows),)
    comparisons = plan.comparisons or tuple(
        ComparisonQuestion.model_construct(id=name, text=tables.wordings.get(name, name))
        for name in tables.comparisons.question_id.names.tolist()
    )
    plan = replace(plan, questions=questions, comparisons=comparisons)
    try:
        plan.check()
    except ValueError as error:
        raise InputError(f"manifest.json cannot be used ({error}). Export again.") from error
    return plan


def _with_arms_of(tables: TidyTables, design: Design) -> Design:
    people, choices, listed = tables.participants, tables.choices, tables.feedback.recommender.names.tolist()
    formats = dict(zip(people.arm[choices.who].tolist(), choices.format.texts.tolist(), strict=True))
    arms = {
        arm: {
            "format": formats.get(arm, "rating"),
            "recommender": [each.partition(FURTHER)[2] for each in sorted({arm, *listed}) if arm_of(each) == arm],
        }
        for arm in sorted(set(people.arm.tolist()), key=lambda arm: (arm != PAPER_ARMS[0], arm))
    }
    protocol = design.protocol.model_dump() | {"control": CONTROL in listed or not listed}
    return Design.model_validate(design.model_dump() | {"arms": arms, "protocol": protocol})


def _question(name: str, text: str, rows: SurveyRows) -> SurveyQuestion:
    """Return what the answers tell of a question. Where they do not tell the end of its scale, it has none."""
    kind = rows.kind.at(0)
    if kind == "number":
        return SurveyQuestion.model_construct(id=name, kind="number", text=text, min=-inf, max=inf)
    if kind in ("choice", "text"):
        return SurveyQuestion.model_construct(id=name, kind="choice" if kind == "choice" else "text", text=text)
    given = rows.only(~np.isnan(rows.value))
    labels = dict(zip(given.value.astype(int).tolist(), given.answer.tolist(), strict=True))
    if labels.items() <= dict(enumerate(AGREEMENT, 1)).items():
        return SurveyQuestion.model_construct(id=name, kind="likert", text=text)
    options = tuple(labels.get(point) or f"Point {point}" for point in range(1, max(labels) + 1))
    return SurveyQuestion.model_construct(id=name, kind="likert", text=text, options=options, max=inf)


def assigned(people: ParticipantRows, plan: AnalysisPlan, *, simulated: bool) -> Mask:
    """Select the real participants, or the simulated ones. A rehearsal may be left over from an arm that is gone."""
    return np.asarray((people.kind == ("simulated" if simulated else "real")) & np.isin(people.arm, plan.arms))


def flows_of(people: ParticipantRows, plan: AnalysisPlan, chosen: Mask) -> dict[str, Flow]:
    flows = {arm: Flow(flags=Counter(dict.fromkeys(people.flags, 0))) for arm in plan.arms}
    columns = people.arm, people.progress, people.finished, people.under_way, *people.flags.values()
    alike = Counter(zip(*(column[chosen].tolist() for column in columns), strict=True))
    for (arm, progress, finished, under_way, *raised), number in alike.items():
        flags = list(compress(people.flags, raised))
        flows[arm].add(progress, finished=finished, under_way=under_way, flags=flags, people=number)
    return flows


def tallies_of(tables: TidyTables, plan: AnalysisPlan) -> Tallies:
    """Return the tallies of all participants, whatever their status, and no flows."""
    ratings, feedback = tables.ratings, tables.feedback

    def summed(who: Counts, counts: Counts | Mask) -> Counts:
        return np.column_stack([tables.totals(who, column) for column in counts.T]).astype(np.int64)

    own, control = feedback.only(feedback.recommender.among(*plan.arms)), feedback.of(CONTROL)
    scores = _effort(tables) | _answers(tables, plan) | _list_properties(tables, own)
    for name in (name for name in plan.recommenders if FURTHER in name):
        entries = feedback.of(name)
        counts = dict(zip(FEEDBACK_COUNTS, summed(entries.who, entries.counts).T.astype(float), strict=True))
        scores |= {score_name(key, name): each for key, each in (counts | _list_properties(tables, entries)).items()}
    return Tallies(
        tables.participants.arm,
        summed(ratings.who, count_ratings(ratings.rating)),
        summed(own.who, own.counts),
        summed(control.who, control.counts),
        scores,
    )


def lacking_rows(tables: TidyTables, plan: AnalysisPlan, finishers: Mask) -> Mask:
    """Select the finishers with fewer rows than the design asks for or, without a manifest, than their arm has."""
    people, protocol = tables.participants, plan.design.protocol
    declared = bool(tables.manifest and tables.manifest.settings.arms)

    def rows_of(table: AnswerRows, chosen: Mask) -> Numbers:
        return tables.totals(table.who[chosen])

    pages = np.add(*(rows_of(table, table.first_of_page()) for table in (tables.ratings, tables.choices)))
    compared = rows_of(tables.comparisons, tables.comparisons.question_id.among(*(q.id for q in plan.comparisons)))
    short = np.zeros_like(finishers)
    for name, arm in plan.design.arms.items():
        theirs = finishers & (people.arm == name)
        judged = [each for each in plan.recommenders if arm_of(each) in (name, None)]
        for recommender in judged:
            entries = rows_of(tables.feedback, tables.feedback.recommender.among(recommender))
            short |= theirs & (entries < (protocol.recommendations if declared else entries[theirs].max(initial=1)))
        if len(judged) > 1:
            short |= theirs & (compared < len(judged) * len(plan.comparisons))
        if arm.format != "search":
            fixed = arm.pages(protocol.questions) if declared else pages[theirs].max(initial=1)
            short |= theirs & (pages < np.nan_to_num(people.question_pages, nan=1 if arm.until_known else fixed))
    if len(tables.survey.who):  # survey.csv is optional, but has a row even for a question that was skipped
        for name in _question_ids(plan):
            short |= finishers & (rows_of(tables.survey, tables.survey.question_id.among(name)) == 0)
    return short


def _question_ids(plan: AnalysisPlan) -> set[str]:
    singles = {each.id for questions in plan.questions.values() for each in questions}
    return singles | {name for scale in plan.scales for name in scale.statement_ids}


def keyed_points(tables: TidyTables, scale: Scale) -> Numbers:
    """Return participants × statements after reversing, with NaN for a statement that was not answered."""
    statements = enumerate(scale.statement_ids, 1)
    return np.column_stack([scale.keyed(number, _values(tables, name)) for number, name in statements])


def _effort(tables: TidyTables) -> dict[str, Numbers]:
    """A search in which nothing was picked leaves no row, so the participant's own columns stand in."""
    people, pages = tables.participants, [each.only(each.first_of_page()) for each in (tables.ratings, tables.choices)]
    who, seconds = np.concatenate([each.who for each in pages]), np.concatenate([each.seconds for each in pages])
    answered = tables.totals(who)
    return {
        "seconds": np.where(answered > 0, tables.totals(who, seconds), people.question_seconds),
        "pages": np.where(answered > 0, answered, people.question_pages),
    }


def _list_properties(tables: TidyTables, entries: FeedbackRows) -> dict[str, Numbers]:
    return {
        "popularity": tables.means(entries.who, entries.popularity),
        "diversity": tables.means(entries.who, entries.diversity),
    }


def _answers(tables: TidyTables, plan: AnalysisPlan) -> dict[str, Numbers]:
    """A scale has a score only if every statement was answered."""
    scores = {outcome_name(scale.id): keyed_points(tables, scale).mean(axis=1) for scale in plan.scales}
    for questions in plan.questions.values():
        numeric = (each.id for each in questions if each.kind in ("likert", "number"))
        scores |= {outcome_name(name): _values(tables, name) for name in numeric}
    for question in plan.comparisons:
        asked = tables.comparisons.only(tables.comparisons.question_id.among(question.id))
        for lists in (plan.arms, *([name] for name in plan.recommenders if name not in plan.arms)):
            rows = asked.only(asked.recommender.among(*lists))
            scores[score_name(outcome_name(question.id), lists[0])] = tables.means(rows.who, rows.chosen)
    return scores


def _values(tables: TidyTables, question_id: str) -> Numbers:
    rows = tables.survey.of(question_id)
    return tables.means(rows.who, rows.value)
