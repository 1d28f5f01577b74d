"""The export, the report and the payment file. Each is built on disk first, so a slow download holds no snapshot."""

from pathlib import Path
from tempfile import gettempdir

from flask import Blueprint, Response, abort, current_app, send_file
from flask_login import current_user

from study_app.export.aside import Download, build, run_aside
from study_app.storage import audit
from study_app.web.admin.view import View, current_view, outcomes_hidden
from study_app.web.site import current_study
from trainer.outputs import scratch

blueprint = Blueprint("downloads", __name__)


@blueprint.get("/export.zip")
def export() -> Response:
    view = _view()
    name = "export-simulated.zip" if view.simulated else "export-without-outcomes.zip" if view.hidden else "export.zip"
    with scratch(Path(gettempdir())) as work:
        build(current_study(), Download(kind="zip", target=work / name, simulated=view.simulated, blind=view.hidden))
        return _send(work / name)


@blueprint.get("/report.html")
def report() -> Response:
    view = _view()
    if view.hidden:
        abort(403, "The outcomes are hidden until an admin reveals them.")
    name, options = ("report-simulated.html", ["--simulated"]) if view.simulated else ("report.html", [])
    with scratch(Path(gettempdir())) as work:
        build(current_study(), Download(kind="folder", target=work / "export", simulated=view.simulated, blind=False))
        try:
            run_aside("study_app", "analyze", str(work / "export"), "--out", str(work / name), *options)
        except RuntimeError as error:
            current_app.logger.error("The report failed. %s", error)
            abort(
                500, "The report failed, and the server's log says why. Download the export, and run `gslim analyze`."
            )
        return _send(work / name)


@blueprint.get("/payments.csv")
def payments() -> Response:
    study = current_study()
    with study.database.read() as connection:
        hidden = outcomes_hidden(study, connection)
    with scratch(Path(gettempdir())) as work:
        build(study, Download(kind="payments", target=work / "payments.csv", simulated=False, blind=hidden))
        return _send(work / "payments.csv")


def _view() -> View:
    study = current_study()
    with study.database.read() as connection:
        return current_view(study, connection)


def _send(path: Path) -> Response:
    """The reply holds the file open, so its folder can be removed at once."""
    audit.log_action(current_study().database, current_user.name, "downloaded", path.name)
    response = send_file(path.open("rb"), as_attachment=True, download_name=path.name, max_age=0)
    response.headers["Cache-Control"] = "no-store"
    return response
