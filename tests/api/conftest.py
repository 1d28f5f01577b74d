import pytest

from study_app.settings.file import parse_settings
from study_app.study import Study
from study_app.study.preparing import prepare
from trainer.arms.registry import BUILT_IN, find_method


@pytest.fixture(scope="package")
def every_arm(tmp_path_factory, base_settings):
    """A study with each built-in method in each of its formats, as "METHOD_FORMAT"."""
    arms = {
        f"{method}_{format}": {"method": method, "format": format, "grid_size": 4, "favourites": 3}
        for method in BUILT_IN
        for format in find_method(method).formats
    }
    sections = {"arms": arms, "protocol": {"questions": 2}}
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GSLIM_DATABASE_URL", raising=False)
        study = Study.create(tmp_path_factory.mktemp("every-arm"), parse_settings(base_settings | sections))
        prepare(study)
    study.close()
    return study.folder
