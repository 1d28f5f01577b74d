"""Tables 4-5, their intervals, and the contrasts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from study_app.analysis.exhibits.exhibit import Exhibit
from study_app.analysis.inference import Contrast
from study_app.analysis.measures import MEASURES
from study_app.analysis.results import Outcomes
from study_app.analysis.tables import LABELS
from study_app.analysis.wording import (
    counted,
    level,
    p_text,
    signed,
    signed_span,
    span,
)
from study_app.tidy.names import CONTROL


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
