"""`gslim init`, from an earlier study and from other kinds of data."""

import shutil
from contextlib import closing

from study_app.study import Study
from study_app.web import start_app
from tests.support.actors import Person
from tests.support.programs import gslim

GENERIC = {"platform": "generic"}


def test_a_new_study_has_the_design_and_none_of_the_people(database, launch, folder, tmp_path, monkeypatch, request):
    app = launch(recruitment=GENERIC)
    old, pilot = app.extensions["site"].study, Person(app, "/?id=anna17").consent().answer()
    for name in ("mine.py", "translations/xx/messages.po", "cache/page.json"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("# kept")
    with (folder / "study.toml").open("a") as file:
        file.write('\n[texts]\ninstructions = "Corrected."  # my comment\n')
    assert f"gslim init NEW --from {folder}" in gslim("serve", folder, "--port=0", status=1)

    new = tmp_path / "main"
    assert "turned away: 1." in gslim("init", new, "--from", folder)
    assert "is a study already" in gslim("init", new, "--from", folder, status=1)
    for name in ("study.toml", "mine.py", "translations/xx/messages.po", "cache/page.json"):
        assert (new / name).read_text() == (folder / name).read_text()
    assert all((new / name).stat().st_mode & 0o077 == 0 for name in ("secret", "study.db"))
    assert not any(b"anna17" in file.read_bytes() for file in new.iterdir() if file.is_file())
    if database == "postgresql":
        assert "belongs to another study" in gslim("serve", new, "--port=0", status=1)
        monkeypatch.setenv("GSLIM_DATABASE_URL", request.getfixturevalue("postgresql").new_database())

    gslim("backup", new, "--out", tmp_path / "main.zip")
    gslim("restore", tmp_path / "main.zip", tmp_path / "deployed", "--replace")
    with closing(Study.open(tmp_path / "deployed")) as study:
        assert (study.bundle.hash == old.bundle.hash, study.secret == old.secret) == (True, False)
        app = start_app(study)
        assert Person(app, pilot.link).reply.status_code == 404
        assert 'name="consent"' not in Person(app, "/?id=anna17").page
        assert "Corrected." in Person(app, "/?id=ben18").consent().page


def test_a_changed_design_can_be_prepared_from_data_in_the_old_folder(open_study, folder, data, tmp_path):
    shutil.copytree(data / "ratings", folder / "my data")
    open_study(ratings={"source": "my data"}, protocol={"questions": 3})
    assert "gslim prepare" in gslim("init", tmp_path / "new", "--from", folder)
    shutil.rmtree(folder)
    gslim("prepare", tmp_path / "new")
    assert Study.open(tmp_path / "new").bundle.manifest.plan.questions == 3


def test_without_the_old_database_earlier_participants_are_not_forgotten_in_silence(open_study, folder, tmp_path):
    open_study(recruitment=GENERIC)
    (folder / "study.db").unlink()
    assert "--force" in gslim("init", tmp_path / "new", "--from", folder, status=1)
    assert not (tmp_path / "new").exists()
    assert "can take part again" in gslim("init", tmp_path / "new", "--from", folder, "--force")


def test_one_source_of_the_design_is_needed(folder, tmp_path):
    assert "--ratings SOURCE" in gslim("init", tmp_path / "new", status=2)
    assert "every setting" in gslim("init", tmp_path / "new", "--from", folder, "--ratings", "ml-1m", status=2)
    assert "is not a study" in gslim("init", tmp_path / "new", "--from", tmp_path, status=1)
    assert "belongs to the study" in gslim("init", folder / "bundle/new", "--from", folder, status=1)


def test_clicks_without_details_make_a_study(data, tmp_path):
    gslim("init", tmp_path / "new", "--ratings", data / "ratings", "--details", "None", "--feedback", "clicks")
    settings = Study.open(tmp_path / "new").settings
    assert (settings.details.source, settings.ratings.feedback) == ("none", "clicks")
    gslim("prepare", tmp_path / "new")
    assert "added: 2" in gslim("simulate", tmp_path / "new", "--participants", 2)


def test_a_shared_design_takes_other_data(data, tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "study.toml").write_text('[ratings]\nsource = "theirs"\n[protocol]\nquestions = 3\n')
    (package / "their_arm.py").write_text("# kept")
    gslim("init", tmp_path / "new", "--from", package, "--ratings", data / "ratings")
    settings = Study.open(tmp_path / "new").settings
    assert (settings.ratings.source, settings.protocol.questions) == (str(data / "ratings"), 3)
    assert (tmp_path / "new/their_arm.py").read_text() == "# kept"
