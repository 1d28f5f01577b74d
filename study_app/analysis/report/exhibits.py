"""The results as tables, each named by what it holds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from study_app.analysis import paper
from study_app.analysis.answers import QuestionSummary
from study_app.analysis.report.exhibit import CellValue, Exhibit, Written
from study_app.analysis.report.wording import interval_name, stamp
from study_app.analysis.results import Outcomes, Results
from study_app.analysis.stats.inference import Contrast, Pooled
from study_app.tidy.measures import FAMILIES, MEASURES, Family, Measure
from study_app.tidy.names import CONTROL
from study_app.tidy.numbers import NO_DATA, capitalised, counted, decimal, listing, p_clause, p_text, percent

Row = dict[str, CellValue]

NOT_APPLICABLE = Written(None, "–")
NO_VARIATION = Written(None, "no variation")
OF_THE_SAMPLE = ("before", "platform")  # the stages that say who took part


def exhibits(results: Results) -> dict[str, Exhibit]:
    """Return every table that has rows, by its file name."""
    ours = [replace(each, stamp=stamp(results)) for each in _ours(results)]
    note = f"As the paper prints it, for its own {paper.PARTICIPANTS} participants."
    theirs = [_grid("paper_table5", "The paper's Table 5", note, "Recommender", paper.TABLE5)]
    if results.table4:
        theirs.append(_grid("paper_table4", "The paper's Table 4", note, "Arm", paper.TABLE4))
    return {each.name: each for each in ours + theirs if each.rows}


def _ours(results: Results) -> Iterator[Exhibit]:
    raters = counted(sum(results.flow[arm].completed for arm in results.table4), "participant")
    note = f"Pooled over {raters}{' in the arms that ask for ratings' if results.choices else ''}."
    yield _grid("table4", "Table 4: Answers to the questions", note, "Arm", results.table4)
    note = f"Pooled over {counted(results.outcomes.participants, 'participant')}."
    if CONTROL in results.table5:
        note += f" Everybody judged the list of {CONTROL}, the control."
    yield _grid("table5", "Table 5: Feedback on the recommendations", note, "Recommender", results.table5)
    yield _flow(results)
    if not results.outcomes.participants:
        return
    rest = results.without_flagged
    for family in FAMILIES:
        for table in (_outcomes, _contrasts):
            yield table(results, results.outcomes, family)
            if rest and rest.participants < results.outcomes.participants:
                each = table(results, rest, family)
                title = f"{each.title}, without flagged participants"
                yield replace(each, name=f"{each.name}_without_flagged", title=title)
    if rest:
        yield _flags(results)
    for describe in (_sample, _choices, _questionnaires, _lists, _most_shown, _offline, _by_position):
        yield describe(results)
    positions = results.positions
    yield _by_place("positive_by_rank", "Positive feedback by rank", "Rank", positions.positive_by_rank)
    title = f"Known {results.plan.design.study.items} by question"
    yield _by_place("known_by_question", title, "Question", positions.known_by_question)
    yield from _own_questions(results)


def _share(value: float | None) -> Written:
    return Written(value, percent(value))


def _number(value: float | None, places: int = 2) -> Written:
    return Written(value, decimal(value, places))


def _level(value: float | None, measure: Measure) -> Written:
    return Written(value, measure.level(value))


def _with_interval(heading: str, cell: Pooled, measure: Measure = MEASURES["positive"]) -> Row:
    if cell.low is None and cell.sd == 0:
        return {heading: _level(cell.value, measure), "Low": NO_VARIATION, "High": NOT_APPLICABLE}
    return {heading: _level(cell.value, measure), "Low": _level(cell.low, measure), "High": _level(cell.high, measure)}


# Outcomes


def _grid(name: str, title: str, note: str, side: str, values: Mapping[str, Mapping[str, float | None]]) -> Exhibit:
    rows: list[Row] = [
        {side: each, **{MEASURES[key].label: _level(value, MEASURES[key]) for key, value in row.items()}}
        for each, row in values.items()
    ]
    return Exhibit(name, title, note, rows)


def _outcomes(results: Results, outcomes: Outcomes, family: Family) -> Exhibit:
    rows = []
    for measure in (each for each in results.plan.measures.values() if each.family == family):
        for name, cells in outcomes.cells.items():
            if cell := cells.get(measure.name):
                row: Row = {"Outcome": Written(measure.name, measure.label), "Recommender": name}
                row |= _with_interval("Value", cell, measure)
                if family == "paper":
                    row |= {"Numerator": int(cell.numerator), "Denominator": cell.denominator}
                else:
                    row["SD"] = _number(cell.sd, measure.places) if measure.kind == "mean" else NOT_APPLICABLE
                rows.append(row | {"Participants": cell.participants})
    note = "Low and High bound the 95% interval. Judge a difference by its contrast, not by the intervals' overlap."
    if family == "paper":
        note += " Participants are those who add to the denominator. The mean rating's numerator is the ratings' sum."
    return Exhibit(f"outcomes_{family}", capitalised(FAMILIES[family]), note, rows, labels=2)


def _contrasts(results: Results, outcomes: Outcomes, family: Family) -> Exhibit:
    measures = results.plan.measures
    contrasts = [each for each in outcomes.contrasts if each.family == family]
    contrasts.sort(key=lambda each: (each.outcome != results.plan.primary.name, list(measures).index(each.outcome)))
    kinds = {measures[each.outcome].kind for each in contrasts}
    notes = [f"First minus second. Low and High bound the {interval_name(results)}, and g is Hedges' g."]
    if "share" in kinds:
        notes.append("Shares differ in percentage points.")
    if "time" in kinds:
        notes.append("Times are compared as a ratio, first over second.")
    if any(each.paired for each in contrasts):
        notes.append("Two lists of the same participants are compared within them, so only that arm counts.")
    if results.interim:
        notes.append("Each live interval holds at all looks at once, but is not adjusted for the number of contrasts.")
    else:
        tests = counted(sum(each.p is not None for each in contrasts), "test")
        notes.append(f"Holm p is adjusted over this table's {tests}; the intervals are not.")
        if any(each.primary for each in contrasts):
            notes.append("Judge the primary contrast by its own p, and all others by Holm p.")
    rows = [_contrast(each, measures[each.outcome], results.interim) for each in contrasts]
    return Exhibit(f"contrasts_{family}", f"Contrasts: {FAMILIES[family]}", " ".join(notes), rows, labels=3)


def _contrast(each: Contrast, measure: Measure, interim: bool) -> Row:
    def change(value: float | None) -> Written:
        return Written(measure.natural(value), measure.change(value))

    inference: Row = {"Low": change(each.low), "High": change(each.high), "g": _number(each.effect_size)}
    if not interim:
        t = each.difference / each.standard_error if each.difference is not None and each.standard_error else None
        inference |= {"t": _number(t), "df": _number(each.df, 1)}
        inference |= {"p": Written(each.p, p_text(each.p)), "Holm p": Written(each.p_holm, p_text(each.p_holm))}
    if each.constant or each.difference is None:
        inference = dict.fromkeys(inference, NOT_APPLICABLE)
    if each.constant:
        inference["Low"] = NO_VARIATION
    outcome = Written(measure.name, f"{measure.label} (primary)" if each.primary else measure.label)
    names: Row = {"Outcome": outcome, "First": each.first, "Second": each.second}
    return names | {"Difference": change(each.difference)} | inference


# Participants and their answers


def _flow(results: Results) -> Exhibit:
    rows: list[Row] = [
        {
            "Arm": arm,
            "Assigned": each.assigned,
            **({"Under way": each.under_way} if results.under_way else {}),
            "Unfinished": each.idle,
            "Withdrawn": each.withdrawn,
            "Excluded": each.excluded,
            "Counted": each.completed,
            "Drop-out": _share(each.dropped_out / each.assigned if each.assigned else None),
            "Median minutes": _number(results.median_minutes[arm], 1),
        }
        for arm, each in results.flow.items()
    ]
    notes = ["Drop-out is the share who stopped before the end or withdrew. The minutes are for the whole study."]
    if results.interim:
        notes.append("Drop-out is tested once the analysis is final.")
    else:
        p, who = results.dropout_p, ", with those under way as drop-outs" if results.under_way else ""
        notes.append(f"Fisher's test for unequal drop-out{who}: {NO_DATA if p is None else p_clause(p)}.")
    if results.test_records:
        notes.append(f"Besides these, {counted(results.test_records, 'record was', 'records were')} marked as tests.")
    return Exhibit("flow", "Flow of participants", " ".join(notes), rows)


def _flags(results: Results) -> Exhibit:
    rows: list[Row] = [
        {"Arm": arm, **{capitalised(flag.replace("_", " ")): n for flag, n in each.flags.items()}, "Any": each.flagged}
        for arm, each in results.flow.items()
    ]
    note = (
        "Flagged participants count in the main results. A flag can depend on the arm, as knowing none of its "
        "questions does, so the results without them are a check and no longer a randomised comparison. "
        "“Finished” is the same in both, as only finishers can be flagged."
    )
    return Exhibit("flags", "Flagged participants", note, rows)


def _sample(results: Results) -> Exhibit:
    """Scales that were asked beforehand are among the outcomes of the opening questions."""
    rows: list[Row] = []
    for each in (*results.demographics, *results.survey):
        if each.stage in OF_THE_SAMPLE and each.kind not in ("scale", "text"):
            rows += [{"Question": each.question, **row} for row in _replies(each)]
    if rows:
        counts = {arm: each.completed for arm, each in results.flow.items()}
        rows.insert(0, {"Question": "Participants", "Answer": "Counted", **counts})
    note = "The participants who count. Percentages are of those who answered."
    return Exhibit("sample", "The sample by arm", note, rows, labels=2)


def _replies(summary: QuestionSummary) -> list[Row]:
    """Return a row for each option in the order offered, the unchosen ones too, and a column for each arm."""
    columns: dict[str, list[tuple[str, CellValue]]] = {}
    for arm, each in summary.arms.items():
        lines: list[tuple[str, CellValue]] = [
            (label, Written(n, f"{n:,} ({n / each.answered:.0%})" if n else "0")) for label, n in each.counts.items()
        ]
        if each.mean:
            lines += [("Mean", _number(each.mean.value)), ("SD", _number(each.mean.sd))]
        columns[arm] = [*lines, ("Answered", each.answered)]
    return [
        {"Answer": lines[0][0], **{arm: entry for arm, (_, entry) in zip(columns, lines, strict=True)}}
        for lines in zip(*columns.values(), strict=True)
    ]


def _own_questions(results: Results) -> Iterator[Exhibit]:
    summaries = {each.question_id: each for each in results.survey}
    notes = {"text": "The texts are in survey.csv.", "likert": "The first point counts as 1."}
    for name, each in summaries.items():
        if each.kind == "text" or (each.stage not in OF_THE_SAMPLE and each.kind != "scale"):
            file = re.sub(r"\W", "_", f"question_{name}")  # in an edited export, an id may be any text
            yield Exhibit(file, f"{name}: {each.question}", notes.get(each.kind, ""), _replies(each))
    for scale in results.plan.scales:
        rows: list[Row] = []
        for number, (name, text) in enumerate(zip(scale.statement_ids, scale.statements, strict=True), 1):
            if name in summaries:
                means = {arm: _number(each.mean.value) for arm, each in summaries[name].arms.items() if each.mean}
                rows.append({"Statement": f"{text} (reversed)" if number in scale.reversed else text, **means})
        found = results.scales[scale.id]
        rows.append({"Statement": "Cronbach's alpha", **{arm: _number(a) for arm, a in found.alpha_by_arm.items()}})
        note = (
            f"Means as answered, before reversing, from 1 ({scale.labels[0]}) to {len(scale.labels)} "
            f"({scale.labels[-1]}). Cronbach's alpha over all arms: {decimal(found.alpha)} "
            f"({counted(found.participants, 'participant')})."
        )
        yield Exhibit(f"scale_{scale.id}", f"The scale {scale.id}", note, rows)


def _choices(results: Results) -> Exhibit:
    rows: list[Row] = [
        {
            "Arm": arm,
            "Format": each.format,
            "Chosen": _number(each.chosen, 1),
            "Pages with none": _share(each.none),
            "Equal": _share(each.equal) if each.format == "pair" else NOT_APPLICABLE,
            "People with none": each.nobody,
        }
        for arm, each in results.choices.items()
    ]
    note = (
        f"Chosen is the mean number of {results.plan.design.study.items} that a participant picked, preferred or "
        "named. A pair that was answered “equal” has none chosen, but does not count among the pages with none."
    )
    return Exhibit("choices", "Answers to grids, pairs and searches", note, rows, labels=2)


# What was shown


def _questionnaires(results: Results) -> Exhibit:
    heading = capitalised(results.plan.design.study.items)
    rows: list[Row] = [
        {"Arm": arm, "Page": number, heading: "; ".join(titles)}
        for arm, pages in results.questionnaires.items()
        for number, titles in enumerate(pages, 1)
    ]
    note = "Every participant of these arms who reached a page saw the same on it."
    return Exhibit("questionnaires", "The fixed questionnaires", note, rows, labels=3)


def _lists(results: Results) -> Exhibit:
    rows: list[Row] = [
        {
            "Recommender": name,
            "Overlap": _share(each.overlap.value) if each.overlap else NOT_APPLICABLE,
            "Fallback": _share(each.fallback.value) if each.fallback else NOT_APPLICABLE,
            "Distinct": each.distinct_items or Written(None, NO_DATA),
            "Coverage": _share(each.coverage),
        }
        for name, each in results.lists.items()
    ]
    note = (
        "Overlap is the share of a list's entries that were in the control list too. Fallback is the share that it "
        f"took from {CONTROL} for want of answers. Both make the lists more alike. Distinct is the number of "
        f"{results.plan.design.study.items} recommended to anybody, and Coverage their share of the catalogue; they "
        "grow with the number of participants."
    )
    return Exhibit("lists", "Overlap, fallbacks and coverage", note, rows)


def _most_shown(results: Results) -> Exhibit:
    items = results.plan.design.study.items
    rows: list[Row] = [
        {"Recommender": name, "Title": item.title, "Shown": item.shown, "Positive": item.positive}
        for name, each in results.lists.items()
        for item in each.most_shown
    ]
    note = f"Numbers of participants. Where a few {items} fill a recommender's lists, its results rest on those."
    return Exhibit("most_shown", f"Most recommended {items}", note, rows, labels=2)


def _offline(results: Results) -> Exhibit:
    cells, bundle = results.outcomes.cells, results.manifest.bundle if results.manifest else None
    rows: list[Row] = []
    for name, score in results.offline.items():
        row: Row = {"Recommender": name, "Offline NDCG": _number(score.ndcg, 3)}
        for heading, end in (("NDCG low", score.ndcg_low), ("NDCG high", score.ndcg_high)):
            row[heading] = NOT_APPLICABLE if end is None else _number(end, 3)
        row |= _with_interval("Observed positive", cells[name]["positive"])
        if results.table4:
            rated = bundle and name in results.table4
            row["Offline known"] = _share(bundle.arms[name].expected_known) if bundle and rated else NOT_APPLICABLE
            row["Observed known"] = _share(cells[name]["known"].value) if rated else NOT_APPLICABLE
        rows.append(row)
    offline = {name: score.ndcg or 0 for name, score in results.offline.items()}
    observed = {name: value for name in offline if (value := cells[name]["positive"].value) is not None}
    orders = [listing(sorted(observed, key=each.__getitem__, reverse=True)) for each in (offline, observed)]
    note = (
        "Offline, held-out users of the ratings answer as their ratings suggest, which is an assumption. Low and high "
        "bound 95% intervals."
    )
    if len(observed) > 1:
        seen = "the same" if orders[0] == orders[1] else orders[1]
        note += f" From the best down, the offline order is {orders[0]}. The observed order, untested, is {seen}."
    return Exhibit("offline_and_observed", "Offline beside observed", note, rows)


def _by_position(results: Results) -> Exhibit:
    trend, measure = results.positions.trend, MEASURES["positive"]
    note = "Low and High bound the 95% interval. The order was random. Trend within participants, in percentage "
    note += f"points a page: {measure.change(trend.slope)}"
    if trend.low is not None:
        note += f" ({interval_name(results)} {measure.change(trend.low)} to {measure.change(trend.high)}"
        note += ")" if trend.p is None else f"; {p_clause(trend.p)}, unadjusted)"
    shares = results.positions.positive_by_position
    rows: list[Row] = [{"Position": place, **_with_interval("Positive", cell)} for place, cell in shares.items()]
    return Exhibit("positive_by_position", "Positive feedback by the order shown", f"{note}.", rows)


def _by_place(name: str, title: str, side: str, columns: Mapping[str, Mapping[int, Pooled]]) -> Exhibit:
    places = sorted({place for by in columns.values() for place in by})
    rows: list[Row] = [
        {
            side: place,
            **{each: _share(by[place].value) if place in by else NOT_APPLICABLE for each, by in columns.items()},
        }
        for place in places
    ]
    note = f"The recommender chose this order, so it mixes the {side.lower()} with what was shown there."
    return Exhibit(name, title, note, rows)
