"""The HTML page, and the folder of files around it."""

from base64 import b64encode
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from study_app.analysis import paper
from study_app.analysis.measures import MEASURES
from study_app.analysis.report import exhibit
from study_app.analysis.report.exhibits import exhibits
from study_app.analysis.report.figures import Picture, pictures
from study_app.analysis.report.methods import methods
from study_app.analysis.report.wording import finding, notices, stamp
from study_app.analysis.results import Results
from study_app.tidy.cells import ENCODING
from study_app.tidy.numbers import NO_DATA, counted
from trainer.colours import colour
from trainer.reporting.result_tables import latex_text

WRITTEN = ".report-files"

_templates = Environment(
    loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.filters["base64"] = lambda data: b64encode(data).decode()
_templates.globals |= {"colour": colour, "counted": counted, "measures": MEASURES, "paper": paper, "no_data": NO_DATA}


def write_page(results: Results, file: Path) -> None:
    """Write the report as one page that loads nothing else."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(_page(results, pictures(results, ["svg"])).encode())


def write_report(results: Results, folder: Path) -> Path:
    """Write the page, the methods, tables/ and figures/. Return the page's path."""
    drawn, paragraphs = pictures(results, ["svg", "pdf"]), methods(results)
    files = {
        "report.html": _page(results, drawn).encode(),
        "methods.md": ("\n\n".join(map(exhibit.markdown_text, paragraphs)) + "\n").encode(),
        "methods.tex": ("\n\n".join(map(latex_text, paragraphs)) + "\n").encode(),
    }
    for name, table in exhibits(results).items():
        label = "" if name.startswith("paper_") else stamp(results)
        files[f"tables/{name}.tex"] = exhibit.latex(table).encode()
        files[f"tables/{name}.md"] = exhibit.markdown(table).encode()
        files[f"tables/{name}.csv"] = exhibit.comma_separated(table, label).encode(ENCODING)
    files |= {f"figures/{name}.{kind}": data for name, each in drawn.items() for kind, data in each.files.items()}

    _remove_earlier_report(folder)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    (folder / WRITTEN).write_text("\n".join(files))
    return folder / "report.html"


def _remove_earlier_report(folder: Path) -> None:
    """A table that only an earlier analysis had would pass for part of this one. Other files stay."""
    if (folder / WRITTEN).is_file():
        written = (folder / WRITTEN).read_text().splitlines()
        for file in [*folder.glob("tables/*"), *folder.glob("figures/*")]:
            if file.relative_to(folder).as_posix() in written:
                file.unlink()


def _page(results: Results, drawn: dict[str, Picture]) -> str:
    return _templates.get_template("report.html").render(
        results=results,
        manifest=results.manifest,
        stamp=stamp(results),
        notices=notices(results),
        finding=finding(results, results.outcomes),
        flagged_finding=results.without_flagged and finding(results, results.without_flagged),
        tables=exhibits(results),
        pictures=drawn,
        methods=methods(results),
        version=version("gslim-study"),
    )
