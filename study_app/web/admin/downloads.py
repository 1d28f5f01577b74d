"""The export, the report and the payment file. Each is built on disk first, so a slow download holds no snapshot."""

import io
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from flask import Blueprint, Response, abort, current_app, send_file
from flask_login import current_user

from study_app.export.write import write_export, write_payments, write_simulated_export
from study_app.storage import audit
from study_app.tidy.cells import ENCODING
from study_app.web.admin.view import View, current_view, outcomes_hidden
from study_app.web.site import current_study
from trainer.outputs import scratch

blueprint = Blueprint("downloads", __name__)


@blueprint.get("/export.zip")
def export() -> Response:
    view = _view()
    file = TemporaryFile()  # noqa: SIM115 - the reply closes it
    with _exported(view) as folder, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.iterdir()):
            archive.write(path, path.name)
    if view.simulated:
        return _download(file, "export-simulated.zip")
    return _download(file, "export-without-outcomes.zip" if view.hidden else "export.zip")


@blueprint.get("/report.html")
def report() -> Response:
    view = _view()
    if view.hidden:
        abort(403, "The outcomes are hidden until an admin reveals them.")
    with _exported(view) as folder:
        page = _analysed(folder, view.simulated)
    return _download(io.BytesIO(page), "report-simulated.html" if view.simulated else "report.html")


@blueprint.get("/payments.csv")
def payments() -> Response:
    study, text = current_study(), io.StringIO(newline="")
    with study.database.read() as connection:
        hidden = outcomes_hidden(study, connection)
    write_payments(study, text, blind=hidden)
    return _download(io.BytesIO(text.getvalue().encode(ENCODING)), "payments.csv")


@contextmanager
def _exported(view: View) -> Iterator[Path]:
    study = current_study()
    with scratch(Path(gettempdir())) as work:
        folder = work / "export"
        if view.simulated:
            write_simulated_export(study, folder)
        else:
            write_export(study, folder, blind=view.hidden)
        yield folder


def _analysed(export: Path, simulated: bool) -> bytes:
    """In a process of its own, which gives way to participants and leaves no library or memory behind in the worker."""
    page = export.with_name("report.html")
    command = ["nice", sys.executable, "-P", "-m", "study_app", "analyze", str(export), "--out", str(page)]
    if simulated:
        command.append("--simulated")
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode:
        current_app.logger.error("The report failed with status %d:\n%s", ended.returncode, ended.stderr)
        abort(500, "The report failed, and the server's log says why. Download the export, and run `gslim analyze`.")
    return page.read_bytes()


def _view() -> View:
    study = current_study()
    with study.database.read() as connection:
        return current_view(study, connection)


def _download(file: IO[bytes], name: str) -> Response:
    audit.log_action(current_study().database, current_user.name, "downloaded", name)
    file.seek(0)
    response = send_file(file, as_attachment=True, download_name=name, max_age=0)
    response.headers["Cache-Control"] = "no-store"
    return response
