"""The results as tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace

from study_app.analysis import paper
from study_app.analysis.measures import MEASURES
from study_app.analysis.report.exhibit import Exhibit, Record
from study_app.analysis.report.wording import stamp, with_interval
from study_app.analysis.results import Outcomes, Results
from study_app.analysis.stats.inference import Contrast, Pooled
from study_app.analysis.tables import LABELS
from study_app.tidy.names import CONTROL
from study_app.tidy.numbers import NO_DATA, counted, level, p_clause, p_text, signed, signed_span, span


def exhibits(results: Results) -> dict[str, Exhibit]:
    """Return every table that has rows, by its file name."""
    label = f" ({stamp(results)})" if stamp(results) else ""
    ours = [replace(each, title=each.title + label) for each in _ours(results)]
    note = f"As the paper prints it, for its own {paper.PARTICIPANTS} participants."
    theirs = [
        grid("paper_table4", "The paper's Table 4", note, "Arm", paper.TABLE4),
        grid("paper_table5", "The paper's Table 5", note, "Recommender", paper.TABLE5),
    ]
    return {each.name: each for each in ours + theirs if each.rows}


def _ours(results: Results) -> Iterator[Exhibit]:
    people = counted(results.outcomes.participants, "participant")
    yield grid("table4", "Table 4: Answers to the questions", f"Pooled over {people}.", "Arm", results.table4)
    note = f"Pooled over {people}. Everybody judged the list of {CONTROL}, the control."
    yield grid("table5", "Table 5: Feedback on the recommendations", note, "Recommender", results.table5)
    yield flow_table(results)
    if not results.outcomes.participants:
        return
    yield cell_table("cells", "Intervals and counts", results.outcomes)
    yield contrast_table("contrasts", "Contrasts", results.outcomes.contrasts, results.interim)
    if (rest := results.without_flagged) is not None:
        yield flag_table(results)
        if rest.participants < results.outcomes.participants:
            yield cell_table("cells_without_flagged", "Intervals and counts without flagged participants", rest)
            title = "Contrasts without flagged participants"
            yield contrast_table("contrasts_without_flagged", title, rest.contrasts, results.interim)
    yield list_table(results)
    yield most_shown_table(results)
    yield place_table("positive_by_rank", "Positive feedback by rank", "Rank", results.positions.positive_by_rank)
    yield place_table("known_by_question", "Known items by question", "Question", results.positions.known_by_question)
    yield position_table(results)
    yield from survey_tables(results)


def grid(name: str, title: str, note: str, side: str, values: Mapping[str, Mapping[str, float | None]]) -> Exhibit:
    rows = [
        {side: each} | {LABELS[key]: level(value, share=MEASURES[key].is_share) for key, value in row.items()}
        for each, row in values.items()
    ]
    return Exhibit(name, title, note, rows, [{side.lower(): each, **row} for each, row in values.items()])


def cell_table(name: str, title: str, outcomes: Outcomes) -> Exhibit:
    cells = [(key, each, row[key]) for key in MEASURES for each, row in outcomes.cells.items() if key in row]
    rows = [
        {
            "Measure": LABELS[key],
            "Recommender": each,
            "Value": level(cell.value, share=MEASURES[key].is_share),
            "95% interval": span(cell.low, cell.high, share=MEASURES[key].is_share),
            "Count": f"{cell.numerator:,} / {cell.denominator:,}",
            "Participants": f"{cell.participants:,}",
        }
        for key, each, cell in cells
    ]
    note = (
        "Count is the numerator and the denominator; for the mean, the sum of the ratings and their number. "
        "Participants are those who add to the denominator. Judge a difference by its contrast, not by overlap."
    )
    records = [{"measure": key, "recommender": each} | asdict(cell) for key, each, cell in cells]
    return Exhibit(name, title, note, rows, records, labels=2)


def contrast_table(name: str, title: str, contrasts: Sequence[Contrast], interim: bool) -> Exhibit:
    def row(each: Contrast) -> dict[str, str]:
        share = MEASURES[each.outcome].is_share
        return {
            "Contrast": f"{each.first} − {each.second}",
            "Measure": LABELS[each.outcome] + " (primary)" * each.primary,
            "Difference": signed(each.difference, share=share),
            "95% live interval" if interim else "95% interval": signed_span(each.low, each.high, share=share),
            "g": signed(each.effect_size, share=False),
        } | ({} if interim else {"p": p_text(each.p), "Holm p": p_text(each.p_holm)})

    note = (
        f"Differences are in percentage points, or stars for the mean rating; g is Hedges' g. A contrast with "
        f"{CONTROL} is paired: it uses only that arm's participants, so it is not the gap to the row of {CONTROL}. "
    )
    if interim:
        note += "Each live interval holds at all looks at once, but is not adjusted for the number of contrasts."
    else:
        note += (
            f"Holm p is adjusted over {counted(sum(each.p is not None for each in contrasts), 'test')}; the intervals "
            "are not. Judge the primary contrast by its own p, and all others by Holm p."
        )
    return Exhibit(name, title, note, [row(each) for each in contrasts], [asdict(each) for each in contrasts], labels=2)


def flow_table(results: Results) -> Exhibit:
    rows = [
        {
            "Arm": arm,
            "Assigned": f"{each.assigned:,}",
            "Unfinished": f"{each.in_progress:,}",
            "Withdrawn": f"{each.withdrawn:,}",
            "Excluded": f"{each.excluded:,}",
            "Counted": f"{each.completed:,}",
            "Drop-out": level(each.dropped_out / each.assigned if each.assigned else None),
            "Median minutes": NO_DATA if each.median_minutes is None else f"{each.median_minutes:.1f}",
        }
        for arm, each in results.flow.items()
    ]
    if results.interim:
        test = "It includes those still under way, and is tested once the analysis is final."
    else:
        p = results.dropout_p
        test = f"Fisher's test for unequal drop-out: {NO_DATA if p is None else p_clause(p)}."
    records = [{"arm": arm} | asdict(each) for arm, each in results.flow.items()]
    for record in records:
        del record["flags"]
    note = f"Drop-out is the share unfinished or withdrawn. {test}"
    return Exhibit("flow", "Flow of participants", note, rows, records)


def flag_table(results: Results) -> Exhibit:
    counts = {arm: each.flags | {"any_flag": each.flagged} for arm, each in results.flow.items()}
    rows = [
        {"Arm": arm} | {flag.replace("_", " ").capitalize(): f"{number:,}" for flag, number in row.items()}
        for arm, row in counts.items()
    ]
    note = (
        "Flagged participants count in the main results. A flag can depend on the arm, as knowing none of its "
        "questions does, so the results without them are a check and no longer a randomised comparison."
    )
    return Exhibit("flags", "Flagged participants", note, rows, [{"arm": arm, **row} for arm, row in counts.items()])


def survey_tables(results: Results) -> Iterator[Exhibit]:
    for number, summary in enumerate(results.survey, 1):
        arms = summary.arms
        counts = {arm: [*each.counts.items(), ("Answered", each.answered)] for arm, each in arms.items()}
        columns = {
            arm: [(label, f"{n:,} ({n / each.answered:.0%})" if n else "0") for label, n in each.counts.items()]
            + [("Answered / shown", f"{each.answered:,} / {each.shown:,}")]
            + ([("Mean (95% interval)", with_interval(each.mean, share=False))] if each.mean else [])
            for arm, each in arms.items()
        }
        rows = [
            {"Answer": lines[0][0]} | {arm: text for arm, (_, text) in zip(arms, lines, strict=True)}
            for lines in zip(*columns.values(), strict=True)
        ]
        records: list[Record] = [
            {"question_id": summary.question_id, "arm": arm, "answer": label, "participants": n}
            for arm, pairs in counts.items()
            for label, n in pairs
        ]
        note = {"text": "The texts are in survey.csv.", "likert": "The first point counts as 1."}.get(summary.kind, "")
        yield Exhibit(f"survey_{number}", f"{summary.question_id}: {summary.question}", note, rows, records)


def list_table(results: Results) -> Exhibit:
    rows, records = [], []
    for name, each in results.lists.items():
        shares = {"overlap": each.overlap, "fallback": each.fallback}
        rows.append(
            {"Recommender": name}
            | {key.capitalize(): with_interval(cell) if cell else "–" for key, cell in shares.items()}
            | {"Distinct items": f"{each.distinct_items:,}" if each.distinct_items else NO_DATA}
            | {"Coverage": level(each.coverage)}
        )
        record: Record = {"recommender": name, "distinct_items": each.distinct_items, "coverage": each.coverage}
        for key, cell in shares.items():
            record |= {f"{key}_{part}": value for part, value in asdict(cell).items()} if cell else {}
        records.append(record)
    note = (
        "Overlap is the share of an arm's entries that were in the control list too. Fallback is the share that it "
        f"took from {CONTROL} for want of answers. Both make the lists more alike; brackets hold 95% intervals. "
        "Coverage is the share of the catalogue recommended to anybody; it grows with the number of participants."
    )
    return Exhibit("lists", "Overlap, fallbacks and coverage", note, rows, records)


def most_shown_table(results: Results) -> Exhibit:
    items = [(name, item) for name, each in results.lists.items() for item in each.most_shown]
    rows = [
        {"Recommender": name, "Item": item.title, "Shown to": f"{item.shown:,}", "Positive": f"{item.positive:,}"}
        for name, item in items
    ]
    note = "Numbers of participants. Where a few items fill a recommender's lists, its results rest on those items."
    records = [{"recommender": name} | asdict(item) for name, item in items]
    return Exhibit("most_shown", "Most recommended items", note, rows, records, labels=2)


def place_table(name: str, title: str, side: str, columns: Mapping[str, Mapping[int, Pooled]]) -> Exhibit:
    rows = [
        {side: str(place)}
        | {each: with_interval(by[place]) if place in by else NO_DATA for each, by in columns.items()}
        for place in sorted({place for by in columns.values() for place in by})
    ]
    records = [
        {"recommender": each, side.lower(): place} | asdict(cell)
        for each, by in columns.items()
        for place, cell in by.items()
    ]
    note = f"With 95% intervals. The recommender chose this order, so it mixes the {side.lower()} with the item."
    return Exhibit(name, title, note, rows, records)


def position_table(results: Results) -> Exhibit:
    trend = results.positions.trend
    note = "With 95% intervals. The order was random. Trend within participants, in percentage points a page: "
    note += signed(trend.slope)
    if trend.low is not None:
        note += f" (95% {'live ' * results.interim}interval {signed_span(trend.low, trend.high)}"
        note += ")" if trend.p is None else f"; {p_clause(trend.p)}, unadjusted)"
    shares = {"All lists": results.positions.positive_by_position}
    table = place_table("positive_by_position", "Positive feedback by the order shown", "Position", shares)
    return replace(table, note=f"{note}.")
