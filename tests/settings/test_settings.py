from pathlib import Path

import pytest

from study_app.settings import read_settings
from study_app.settings.document import commented_toml, reference, sections
from study_app.settings.file import parse_settings
from trainer.errors import InputError

START = '[ratings]\nsource = "ml-1m"\n'


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "study.toml").write_bytes(text.encode(encoding))
        return read_settings(tmp_path / "study.toml")

    return read_text


def test_the_defaults_are_the_papers_study(read):
    settings = read(START)
    assert (list(settings.arms), settings.protocol.questions, settings.protocol.recommendations) == (
        ["gslim", "bandit"],
        10,
        5,
    )


def test_the_commented_file_reads_back_the_same(read):
    settings = parse_settings(
        {
            "ratings": {"source": 'C:\\data\\"new"', "scale": [1, 10]},
            "arms": {"gslim": {"parameters": {"l1": 4}}, "b": {"method": "bandit"}},
            "texts": {"consent": "One\n\nTwo"},
            "before": [{"id": "age", "kind": "choice", "text": "Age?", "options": ["a", "b"]}],
        }
    )
    assert read(commented_toml(settings)) == settings


def test_a_file_as_windows_and_people_save_it(read):
    typed = '[Ratings]\r\nSource = "ml-1m"\n\n[PROTOCOL]\r\nQuestions = "8"\r\n[recruitment]\r\nplatform="Generic"'
    assert read(typed, "utf-8-sig") == read(START + '[protocol]\nquestions = 8\n[recruitment]\nplatform = "generic"')


def test_item_ids_keep_their_letter_case(read):
    assert read(START + '[catalogue]\nseries = { B00X = "Dune" }').catalogue.series == {"B00X": "Dune"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[protocol]\nquestons = 8", r"protocol.questons: .* did you mean questions under \[protocol\]"),
        ("questions = 8", r"ratings.questions: .* did you mean questions under \[protocol\]"),
        ("[protocl]", r"did you mean \[protocol\]"),
        ('[protocol]\nquestions = "ten"', 'protocol.questions = "ten": write a whole number'),
        ("[protocol]\nquestions = true", "protocol.questions = true: this setting is not a switch"),
        ("[protocol]\nquestions = 0", "protocol.questions = 0: it should be greater than or equal to 1"),
        ("[protocol]\nquestions = 8\nQuestions = 9", "questions is given twice"),
        ("[quality]\nmin_median_seconds = 1,5", "(?s)line 4.*decimal point"),
        ('[details]\nsource = "C:\\Users\\me"', "(?s)line 4.*forward slashes"),
        ("[study]\ntitle = “Films”", "(?s)line 4.*straight"),
        ("[arms.gain]", "Choose another name for the arm"),
        (
            '[analysis]\ncontrast = ["gslim", "svd"]',
            "analysis.contrast: name two different ones of gslim, bandit, gain",
        ),
        ('[recruitment]\nplatform = "prolific"', "recruitment: set completion_code"),
        ('[recruitment]\ncompletion_url = "javascript:alert(1)"', "recruitment.completion_url"),
        ('[[after]]\nid = "a"\nkind = "choice"\ntext = "A?"', "after.1: give two or more options"),
        ('[[after]]\nid = "a"\nkind = "text"\ntext = "A?"\n' * 2, 'two questions have the id "a"'),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(read, text, message):
    with pytest.raises(InputError, match=message):
        read(START + text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(read, encoding):
    with pytest.raises(InputError, match="Save it again with the encoding UTF-8"):
        read(START + '[study]\ntitle = "Étude"', encoding)


def test_every_setting_is_documented():
    assert all(field.description for model in sections().values() for field in model.model_fields.values())
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")
    assert reference() in page, "run: python tools/write_settings_page.py"


@pytest.mark.parametrize("value", ['"0123abcd4567ef"', "0123abcd4567ef"])
def test_a_pasted_key_is_not_repeated(tmp_path, value):
    (file := tmp_path / "study.toml").write_text(f'[ratings]\nsource = "ml-1m"\n[details]\ntmdb_key_variable = {value}')
    with pytest.raises(InputError, match="name of an environment variable") as refusal:
        read_settings(file)
    assert "0123" not in str(refusal.value).removeprefix(str(file))


def test_the_labels_of_further_columns_keep_their_letter_case(read):
    assert read(START + '[details]\nshow = { ISBN = "isbn13" }').details.show == {"ISBN": "isbn13"}
