"""Tables about what was shown, and in which order."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from study_app.analysis.exhibits.exhibit import Exhibit, Record
from study_app.analysis.inference import Pooled
from study_app.analysis.results import Results
from study_app.analysis.wording import (
    NO_DATA,
    level,
    p_clause,
    signed,
    signed_span,
    with_interval,
)
from study_app.tidy.names import CONTROL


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
