"""Tables for people (terminal, LaTeX) and records for programs (CSV)."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Records = Sequence[Mapping[str, object]]

ROWS_ON_A_PAGE = 40
# Characters in a row. More take both columns of a two-column paper, and then a smaller font.
ONE_COLUMN, ONE_PAGE = 40, 70
LONG = 40  # characters in a cell; more are wrapped

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # after \\, [ and * would be read as its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--"}
    | {"±": r"$\pm$", "−": "$-$", "×": r"$\times$", "α": r"$\alpha$", "λ": r"$\lambda$", "σ": r"$\sigma$"}
)


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def latex(self, *, note: str = "", label: str = "", left_aligned: int = 1) -> str:
        """A table float, or several if the rows would run off a page. It needs the booktabs package."""
        alignment = "l" * left_aligned + "r" * (len(self.header) - left_aligned)
        header, *rows = (" & ".join(map(_cell, row, alignment)) + r" \\" for row in (self.header, *self.rows))
        title = re.sub(r"^Table \d+[.:] ", "", self.title)  # LaTeX numbers tables itself
        caption = f"{title}{'' if title[-1] in '.?!' else '.'} {note}" if note else title
        width = sum(max(map(len, column)) for column in zip(self.header, *self.rows, strict=True))
        environment = "table" if width <= ONE_COLUMN else "table*"
        size = r"\footnotesize" if width <= ONE_PAGE else r"\scriptsize"
        lines = []
        for start in range(0, max(len(rows), 1), ROWS_ON_A_PAGE):
            lines += [
                rf"\begin{{{environment}}}",
                rf"\centering{size}\setlength{{\tabcolsep}}{{3pt}}",
                rf"\caption{{{latex_text(f'{title} (continued)' if start else caption)}}}\smallskip",
                *([rf"\label{{{label}}}"] if label and not start else []),
                rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
                *(r"\toprule", header, r"\midrule", *rows[start : start + ROWS_ON_A_PAGE], r"\bottomrule"),
                r"\end{tabular}",
                rf"\end{{{environment}}}",
            ]
        return "\n".join(lines) + "\n"


def _cell(text: str, alignment: str) -> str:
    escaped, ragged = latex_text(text.replace(" ±", "±")), r"\raggedright" if alignment == "l" else r"\raggedleft"
    return escaped if len(text) <= LONG else rf"\parbox[t]{{0.37\linewidth}}{{{ragged} {escaped}\strut}}"


def comma_separated(records: Records) -> str:
    """A row per record, and a column for every key that occurs. None and missing keys are empty cells."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for record in records for key in record)))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()
