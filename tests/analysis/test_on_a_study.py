"""`gslim analyze` and `gslim plan` on a study folder."""

from study_app.export.write import write_export
from study_app.simulation import simulate
from tests.analysis.exports import analyzed, run


def test_a_study_and_its_export_give_the_same_numbers(app, study, tmp_path):
    simulate(app, 6, 0)
    (tmp_path / "export").mkdir()
    write_export(study, tmp_path / "export", rehearsals=True)
    found = analyzed(study.folder, "--simulated")
    assert found == analyzed(tmp_path / "export", "--simulated")
    assert (found["participants"], found["interim"], found["warnings"]) == (6, True, [])
    assert analyzed(study.folder)["participants"] == 0


def test_the_preregistration_holds_the_reports_hashes_and_edits_are_never_overwritten(open_study, tmp_path):
    study, draft = open_study(analysis={"outcome": "unknown", "contrast": ["bandit", "gain"]}), tmp_path / "draft.md"
    assert "is for the primary contrast" in run("plan", study.folder, "--outcome", "positive", "--out", draft).stderr
    assert run("plan", study.folder, "--per-arm", 40, "--out", draft).exit_code == 0
    text, found = draft.read_text(encoding="utf-8"), analyzed(study.folder)
    for said in (found["settings_hash"], found["bundle_hash"], "No real participant", "Recruiting 40", "λ1 = 8"):
        assert said in text
    assert "bandit and gain differ in the share of recommendations that were not known" in text
    draft.write_text(text.replace("TODO", "Done"), encoding="utf-8")
    assert "it was changed since" in run("plan", study.folder, "--out", draft).stderr


def test_a_stale_bundle_is_not_registered(open_study, tmp_path):
    study = open_study(protocol={"questions": 7})
    assert "gslim prepare" in run("plan", study.folder, "--out", tmp_path / "draft.md").stderr
