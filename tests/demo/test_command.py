from click.testing import CliRunner

from study_app.cli import main
from study_app.cli.demo import DEMO_SETTINGS
from study_app.settings.file import parse_settings
from study_app.study import Study


def test_the_formats_do_not_pass_for_the_papers_demo_in_its_folder(tmp_path):
    Study.create(tmp_path, parse_settings(DEMO_SETTINGS)).close()
    result = CliRunner().invoke(main, ["demo", str(tmp_path), "--formats"])
    assert result.exit_code == 1 and "another folder" in result.output
