import re
import subprocess
import sys
from pathlib import Path

import pytest
from babel.messages import Catalog, mofile, pofile

import study_app.demo
from study_app.web.app import SHIPPED_TRANSLATIONS
from tests.support.actors import Person, attribute
from trainer.catalogue.sources import tmdb, wikipedia
from trainer.errors import InputError

GERMAN = SHIPPED_TRANSLATIONS / "de/LC_MESSAGES"


def messages(file, read):
    with file.open("rb") as stream:
        return {message.id: message.string for message in read(stream) if message.id}


def test_every_text_is_translated_and_compiled(tmp_path):
    extract = ["extract", "-F", "pyproject.toml", "-o", tmp_path / "messages.pot", "templates", "study_app"]
    subprocess.run(
        [sys.executable, "-m", "babel.messages.frontend", "-q", *extract], cwd=Path(__file__).parents[2], check=True
    )
    german = messages(GERMAN / "messages.po", pofile.read_po)
    assert set(german) == set(messages(tmp_path / "messages.pot", pofile.read_po))
    assert all(german.values())
    assert messages(GERMAN / "messages.mo", mofile.read_mo) == german


def test_the_whole_study_in_german(launch):
    app = launch(study={"language": "de"}, protocol={"survey_preset": True, "attention_checks": 1})
    person = Person(app)
    pages = [person.page, person.consent().page]
    while not person.finished:
        pages.append(person.answer().page)
    assert attribute(pages[0], "lang") == "de"
    assert "10 Filme" in pages[0]
    assert "Frage 1 von 10" in pages[2]
    assert "Stimme voll zu" in pages[-3]
    for page in pages:
        text = re.sub(r"(?s)<article.*</article>|<[^>]*>", " ", page)
        assert not re.search(r"\b(the|you|your|study|next|know)\b", text, re.IGNORECASE)


def test_the_settings_own_texts_stay_text(launch):
    assert "100% &lt;b&gt;" in Person(launch(study={"language": "de", "title": "100% <b>"})).page


def test_a_translation_in_the_study_folder(folder, launch):
    with pytest.raises(InputError, match=r"messages\.mo is missing"):
        launch(study={"language": "fr"})
    catalog = Catalog("fr")
    catalog.add("Question %(position)d of %(total)d", "Question %(position)d sur %(total)d")
    (folder / "translations/fr/LC_MESSAGES").mkdir(parents=True)
    with (folder / "translations/fr/LC_MESSAGES/messages.mo").open("wb") as file:
        mofile.write_mo(file, catalog)
    assert "Question 1 sur 10" in Person(launch(study={"language": "fr"})).consent().page


def test_every_built_in_credit_is_translated():
    demo = (Path(study_app.demo.__file__).with_name("data") / "credit.txt").read_text().splitlines()
    credits = {wikipedia.TEXT_CREDIT.text, wikipedia.IMAGE_CREDIT.text, tmdb.NOTICE, *demo}
    assert credits <= set(messages(GERMAN / "messages.mo", mofile.read_mo))
