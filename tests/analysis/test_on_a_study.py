"""`gslim analyze` and `gslim plan` on a study folder."""

import json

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


def with_targets(study, target):
    return {
        name: arm.model_dump(exclude_defaults=True) | {"target": target} for name, arm in study.settings.arms.items()
    }


def test_a_plan_follows_the_targets_and_names_the_studys_own_questions(open_study, tmp_path):
    scale = {"id": "effort", "when": "between", "statements": ["It was hard.", "It was quick."], "reversed": [2]}
    after = [{"id": "again", "kind": "likert", "text": "I would do it again."}]
    study = open_study(arms=with_targets(open_study(), 50), scales=[scale], after=after, analysis={"outcome": "effort"})
    draft = tmp_path / "draft.md"
    result = run("plan", study.folder, "--per-arm", 50, "--out", draft, "--json")
    planned, text = json.loads(result.stdout), draft.read_text(encoding="utf-8")
    assert [planned[key] for key in ("completed_per_arm", "recruited_per_arm", "recruited")] == [50, 56, 112]
    for said in (
        "50 finishers an arm take about 56 recruits",
        "ends once 50 in gslim and 50 in bandit have finished",
        "differ in the score on the scale effort",
        "“It was quick.”, reversed",
        "I would do it again.",
    ):
        assert said in text
    assert "To follow this plan" not in result.stderr

    result = run("plan", study.folder, "--effect", 0.3, "--out", draft)
    assert "50 finishers an arm" in draft.read_text(encoding="utf-8")
    assert "end recruitment at 50 finishers an arm, not 176" in result.stderr and "target = 176" in result.stderr


def test_two_lengths_and_two_recommenders_of_one_questionnaire_reach_the_report(design, tmp_path):
    ease = {"method": "pop", "recommender": "ease", "parameters": {"penalty": 64}}
    arms = {"five": ease | {"questions": 5}, "ten": ease, "near": {"method": "pop", "recommender": "itemknn"}}
    arms["plain"] = {"method": "pop"}
    app = design(arms=arms)
    simulate(app, 12, 0)
    found = analyzed(app.extensions["site"].study.folder, "--simulated", "--out", tmp_path / "report.html")
    assert {arm: found["cells"][arm]["pages"]["value"] for arm in arms} == dict.fromkeys(arms, 10) | {"five": 5}
    assert found["cells"]["five"]["known"]["denominator"] == 5 * found["flow"]["five"]["completed"]
    asked = found["questionnaires"]
    assert asked["five"] == asked["ten"][:5] and asked["ten"] == asked["near"]
    assert (list(found["offline"]), found["warnings"]) == ([*arms, "gain"], [])
    assert all(each["ndcg_low"] < each["ndcg"] for each in found["offline"].values())
    methods = (tmp_path / "report.html").read_text(encoding="utf-8")
    for said in (
        "In five, each rates 5 films",
        "In ten, near and plain, each rates 10 films",
        "with item-based nearest",
        "with SLIM",
    ):
        assert said in methods
