import json
import subprocess

from click.testing import CliRunner

from study_app.cli import main
from study_app.cli.demo import DEMO_SETTINGS
from study_app.settings.file import parse_settings
from study_app.study import Study
from tests.support.programs import running


def test_the_formats_do_not_pass_for_the_papers_demo_in_its_folder(tmp_path):
    Study.create(tmp_path, parse_settings(DEMO_SETTINGS)).close()
    result = CliRunner().invoke(main, ["demo", str(tmp_path), "--formats"])
    assert result.exit_code == 1 and "another folder" in result.output


def test_the_demo_of_the_formats_leads_to_results_for_every_arm(tmp_path):
    with running("demo", tmp_path, "--formats", stdout=subprocess.DEVNULL):
        CliRunner().invoke(main, ["simulate", str(tmp_path), "--participants", "24"], catch_exceptions=False)
    results = json.loads(CliRunner().invoke(main, ["analyze", str(tmp_path), "--simulated", "--json"]).stdout)
    for arm in ("rating", "grid", "pair", "search"):
        assert results["cells"][arm]["positive"]["denominator"] >= 15
        assert 1 <= results["cells"][arm]["effort"]["value"] <= 5
