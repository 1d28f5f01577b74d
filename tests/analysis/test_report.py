"""The report and the files beside it."""

import csv
import re
from base64 import b64decode

import pytest

from tests.analysis.exports import analyzed, manifest, of_formats, run, save, simulated, with_extras
from tests.browser.conftest import browser  # noqa: F401

PRINTED_WIDTH = 672  # pixels: A4 within its margins
AWKWARD = r"=<b>R&D</b> 100% $x_1$ | \input{a}"


def text_of(page):
    return re.sub(r'src="data:[^"]*"|<style>.*</style>', "", page, flags=re.DOTALL)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, tables = tmp_path_factory.mktemp("report"), with_extras(simulated())
    for row in tables["feedback"]:
        row["title"] = f"'{AWKWARD}"
    for row in tables["survey"]:
        row["question_id"] = row["question_id"].replace("note", "yes/no")
    export = save(folder / "export", tables, manifest(title=AWKWARD))
    assert run("analyze", export, "--out", folder / "out").exit_code == 0
    return export, folder / "out"


def test_the_page_stands_alone_and_is_the_same_each_time(written, tmp_path):
    export, out = written
    page = (out / "report.html").read_text(encoding="utf-8")
    run("analyze", export, "--out", tmp_path / "alone.html")
    assert [file.read_text(encoding="utf-8") for file in tmp_path.glob("[!.]*")] == [page]
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert page.count("<img") == 9 and "<script" not in page
    for said in ("The paper&#39;s Table 5", "λ1 = 4,096 and λF = 65,536 (tuned)", "through Prolific", "5e" * 32):
        assert said in page


def test_tables_and_figures_come_in_every_format(written):
    export, out = written
    for name in (
        "table4",
        "table5",
        "outcomes_paper",
        "contrasts_paper",
        "contrasts_effort",
        "question_yes_no",
        "flow",
    ):
        assert r"\toprule" in (out / "tables" / f"{name}.tex").read_text(encoding="utf-8")
        assert "| --- |" in (out / "tables" / f"{name}.md").read_text(encoding="utf-8")
    with (out / "tables" / "table5.csv").open(encoding="utf-8-sig") as file:
        saved = {row.pop("recommender"): {key: float(row[key]) for key in row} for row in csv.DictReader(file)}
    assert saved == analyzed(export)["table5"]
    assert (out / "figures" / "contrasts_paper.pdf").read_bytes().startswith(b"%PDF")
    assert b"<svg" in (out / "figures" / "contrasts_paper.svg").read_bytes()


def test_a_researchers_text_stays_text(written):
    _, out = written
    assert "<b>" not in (out / "report.html").read_text(encoding="utf-8")
    tex, markdown, sheet = ((out / "tables" / f"most_shown.{kind}").read_text("utf-8") for kind in ("tex", "md", "csv"))
    assert r"R\&D\textless{}/b\textgreater{} 100\% \$x\_1\$ \textbar{} \textbackslash{}input\{a\}" in tex
    assert r"=\<b\>R\&D\</b\> 100% \$x\_1\$ \| \\input{a}" in markdown
    assert f",'{AWKWARD}," in sheet


def test_a_simulated_interim_report_says_so_everywhere_and_replaces_the_earlier_one(tmp_path):
    export, out = tmp_path / "export", tmp_path / "out"
    tables = with_extras(simulated())
    save(export, tables, manifest(state="open"))
    run("analyze", export, "--simulated", "--final", "--out", out)
    (out / "tables" / "mine.md").write_text("simulated data, interim")
    for person in tables["participants"]:
        person["status"] = "simulated"
        del person["flag_speeding"], person["flag_knew_none"]
    run("analyze", save(export, tables), "--simulated", "--out", out)
    assert (out / "tables" / "mine.md").exists() and not (out / "tables" / "flags.md").exists()
    for file in [*out.glob("tables/*"), *out.glob("figures/*.svg"), out / "report.html"]:
        assert ("imulated data, interim" in file.read_text(encoding="utf-8")) != file.name.startswith("paper_")
    page = (out / "report.html").read_text(encoding="utf-8")
    assert b"Simulated data" in b64decode(re.search(r'base64,([^"]*)', page)[1])
    assert not re.search(r"\bp (=|&lt;)|Holm", text_of(page))


@pytest.mark.parametrize(("people", "described"), [(0, False), (0, True), (1, True)])
def test_too_few_participants_give_a_report_that_says_so(tmp_path, people, described):
    save(tmp_path, with_extras(simulated({"gslim": 1})), manifest() if described else None)
    if not people:
        for file in tmp_path.glob("*.csv"):
            file.write_text(file.read_text(encoding="utf-8").splitlines()[0])
    result = run("analyze", tmp_path, "--out", tmp_path / "out")
    for text in (result.stdout, text_of((tmp_path / "out" / "report.html").read_text(encoding="utf-8"))):
        assert "not enough data" in text
        assert not re.search(r"\b(nan|None|inf)\b", text)
        assert people or not re.search(r"\b0\.00?\b", text)


@pytest.fixture(scope="module")
def of_four_arms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    tables, described = of_formats()
    result = run("analyze", save(folder / "export", tables, described), "--out", folder / "out")
    assert result.exit_code == 0, result.stderr
    return folder / "out"


def test_each_table_has_the_same_columns_and_rows_in_every_format(of_four_arms):
    names = {file.stem for file in of_four_arms.glob("tables/*")}
    assert {"sample", "scale_effort", "question_liking", "choices", "questionnaires", "offline_and_observed"} <= names
    for name in names:
        tex, markdown, sheet = (
            (of_four_arms / f"tables/{name}.{kind}").read_text("utf-8-sig") for kind in ("tex", "md", "csv")
        )
        header, _, *body = (line[2:-2].split(" | ") for line in markdown.splitlines() if line.startswith("|"))
        columns, *rows = csv.reader(sheet.splitlines())
        assert columns == [heading.lower().replace(" ", "_") for heading in header]
        assert len(rows) == len(body) and " & ".join(header) in tex


def test_every_family_of_outcomes_has_its_figures(of_four_arms):
    drawn = {file.stem for file in of_four_arms.glob("figures/*.pdf")}
    families = ("effort", "questions", "comparisons", "lists", "sample")
    assert drawn >= {f"{kind}_{family}" for family in families for kind in ("outcomes", "contrasts")}
    assert drawn >= {"primary_outcome", "offline_and_observed"}


def test_the_methods_say_what_each_arm_does_and_asks(of_four_arms):
    methods = (of_four_arms / "methods.md").read_text(encoding="utf-8")
    for said in (
        "In stars, each rates 10 books",
        "In wall, each picks those they like from 2 grids of 4 books",
        "In duel, each sees up to 8 pairs of books",
        "stopping once they have chosen 3",
        "In type, each searches the catalogue",
        "In stars, the top 5 of ease",
        "“It was quick.”, reversed",
        "Which list has more variety?",
    ):
        assert said in methods


def test_the_page_prints_whole_and_fits_a_phone(of_four_arms, browser):  # noqa: F811
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.goto((of_four_arms / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": PRINTED_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    shown = page.eval_on_selector_all(
        ".exhibit", "all => all.map(e => [e.id, e.checkVisibility(), e.querySelector('table').offsetWidth])"
    )
    assert {name for name, visible, _ in shown if visible} == {file.stem for file in of_four_arms.glob("tables/*")}
    assert max(width for *_, width in shown) <= PRINTED_WIDTH


def test_the_report_replaces_no_file_of_the_users(written, tmp_path):
    export, _ = written
    (tmp_path / "methods.md").write_text("my own")
    result = run("analyze", export, "--out", tmp_path)
    assert "--force" in result.stderr and [file.name for file in tmp_path.iterdir()] == ["methods.md"]
    assert (tmp_path / "methods.md").read_text() == "my own"
