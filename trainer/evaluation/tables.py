"""Tables for people (terminal, LaTeX) and records for programs (CSV)."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # at the start of a row, these would belong to the line break before it
    | {character: f"${character}$" for character in "<>|"}
    | {"±": r"$\pm$", "−": "$-$", "–": "--", "×": r"$\times$", "λ": r"$\lambda$", "σ": r"$\sigma$"}
)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def latex(self) -> str:
        """A table float. It needs the booktabs package."""
        header, *rows = (
            " & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in (self.header, *self.rows)
        )
        caption = re.sub(r"^Table \d+\. ", "", self.title)  # LaTeX numbers tables itself
        lines = [
            r"\begin{table*}",
            r"\centering\footnotesize",
            rf"\caption{{{caption.translate(_LATEX)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"


def write_latex(path: Path, tables: Sequence[Table]) -> None:
    path.write_text("% Needs \\usepackage{booktabs}\n" + "\n".join(table.latex() for table in tables), encoding="utf-8")


def write_csv(path: Path, records: Sequence[Mapping[str, object]]) -> None:
    """Write a row per record, and a column for every key that occurs. None and missing keys are empty cells."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for record in records for key in record)))
        writer.writeheader()
        writer.writerows(records)
