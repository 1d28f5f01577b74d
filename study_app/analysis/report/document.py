"""The HTML page, and the files beside it."""

from base64 import b64encode
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from study_app.analysis import paper
from study_app.analysis.report.exhibit import markdown_text
from study_app.analysis.report.exhibits import NO_VARIATION, exhibits
from study_app.analysis.report.figures import Picture, pictures
from study_app.analysis.report.methods import methods
from study_app.analysis.report.wording import finding, moment, notices, stamp
from study_app.analysis.results import Results
from study_app.tidy.cells import ENCODING
from study_app.tidy.numbers import NO_DATA, capitalised, counted
from trainer.colours import colours
from trainer.reporting.result_tables import latex_text

PAGE = "report.html"
ROWS_KEPT_TOGETHER = 20  # in print; a longer table may run on to the next page

_templates = Environment(
    loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.filters["base64"] = lambda data: b64encode(data).decode()
_templates.tests["starting"] = str.startswith
_templates.globals |= {"counted": counted, "capitalised": capitalised, "moment": moment}
_templates.globals |= {"paper": paper, "rows_kept_together": ROWS_KEPT_TOGETHER}
_templates.globals |= {"no_data": NO_DATA, "no_value": (NO_DATA, NO_VARIATION.text)}


def report_page(results: Results) -> bytes:
    """Return the report as one page that loads nothing else."""
    return _page(results, pictures(results, ["svg"]))


def write_report(results: Results, folder: Path) -> None:
    """Write the page, the methods, tables/ and figures/."""
    drawn, paragraphs = pictures(results, ["svg", "pdf"]), methods(results)
    files = {
        PAGE: _page(results, drawn),
        "methods.md": ("\n\n".join(map(markdown_text, paragraphs)) + "\n").encode(),
        "methods.tex": ("\n\n".join(map(latex_text, paragraphs)) + "\n").encode(),
    }
    for name, table in exhibits(results).items():
        for kind, text in table.files().items():
            files[f"tables/{name}.{kind}"] = text.encode(ENCODING if kind == "csv" else "utf-8")
    files |= {f"figures/{name}.{kind}": data for name, each in drawn.items() for kind, data in each.files.items()}
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _page(results: Results, drawn: dict[str, Picture]) -> bytes:
    page = _templates.get_template(PAGE).render(
        results=results,
        manifest=results.manifest,
        stamp=stamp(results),
        notices=notices(results),
        finding=finding(results, results.outcomes),
        flagged_finding=results.without_flagged and finding(results, results.without_flagged),
        colours=colours(paper.TABLE5) | colours(results.plan.recommenders),
        tables=exhibits(results),
        pictures=drawn,
        methods=methods(results),
        version=version("gslim-study"),
    )
    return page.encode()
