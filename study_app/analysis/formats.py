"""A table as LaTeX, Markdown or CSV. Whatever a researcher or participant wrote stays text in each."""

import csv
import io
import re

from study_app.analysis.exhibits import Exhibit
from study_app.export.cells import guarded

_LATEX = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {symbol: f"{{{symbol}}}" for symbol in "[]*`"}  # after \\, [ and * would be read as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
        "−": "$-$",
        "λ": r"$\lambda$",
        "σ": r"$\sigma$",
        "α": r"$\alpha$",
    }
)
ROWS_ON_A_PAGE = 40


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", " ".join(text.split()))


def latex(table: Exhibit) -> str:
    """Return floats in the style of booktabs, the only package needed: one for each page of a long table."""
    header, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in [table.header, *table.body])
    alignment = "l" * table.labels + "r" * (len(table.header) - table.labels)
    title = re.sub(r"^Table \d: ", "", table.title)  # LaTeX numbers tables itself
    lines = []
    for start in range(0, len(body), ROWS_ON_A_PAGE):
        caption = f"{title}, continued." if start else f"{title}{'' if title[-1] in '.?!' else '.'} {table.note}"
        lines += [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{latex_text(caption)}}}",
            *([] if start else [rf"\label{{tab:{table.name}}}"]),
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            header,
            r"\midrule",
            *body[start : start + ROWS_ON_A_PAGE],
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def markdown(table: Exhibit) -> str:
    header, *body = ([markdown_text(cell) for cell in row] for row in [table.header, *table.body])
    rule = ["---"] * table.labels + ["---:"] * (len(header) - table.labels)
    rows = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
    return f"**{markdown_text(table.title)}**\n\n{rows}\n\n{markdown_text(table.note)}".rstrip() + "\n"


def comma_separated(table: Exhibit, stamp: str) -> str:
    """Return the unrounded numbers, shares from 0 to 1, and an empty cell where there is not enough data."""
    records = [record | ({"note": stamp} if stamp else {}) for record in table.records]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for record in records for key in record)))
    writer.writeheader()
    writer.writerows({key: _csv_cell(value) for key, value in record.items()} for record in records)
    return text.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    return guarded(value) if isinstance(value, str) else value
