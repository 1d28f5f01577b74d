"""The export, the report and the payment file. Each is built on disk first, so a slow download holds no snapshot."""

import io
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from flask import Blueprint, Response, abort, current_app, send_file
from flask_login import current_user

from study_app.export.write import write_export, write_payments
from study_app.storage import audit, control
from study_app.tidy.cells import ENCODING
from study_app.web.admin.view import outcomes_hidden, wants_simulated
from study_app.web.site import current_study

blueprint = Blueprint("downloads", __name__)


@blueprint.get("/export.zip")
def export() -> Response:
    simulated, hidden = wants_simulated(), _hidden()
    file = TemporaryFile()  # noqa: SIM115 - the reply closes it
    with TemporaryDirectory() as folder, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        write_export(current_study(), Path(folder), rehearsals=simulated, blind=hidden)
        for path in sorted(Path(folder).iterdir()):
            archive.write(path, path.name)
    name = "export" + "-with-simulated" * simulated + "-without-outcomes" * hidden
    return _download(file, f"{name}.zip")


@blueprint.get("/report.html")
def report() -> Response:
    simulated = wants_simulated()
    if _hidden() and not simulated:
        abort(403, "The outcomes are hidden until an admin reveals them.")
    with TemporaryDirectory() as folder:
        write_export(current_study(), Path(folder), rehearsals=simulated)
        page = _analysed(Path(folder), simulated)
    return _download(io.BytesIO(page), "report-simulated.html" if simulated else "report.html")


@blueprint.get("/payments.csv")
def payments() -> Response:
    text = io.StringIO(newline="")
    write_payments(current_study(), text)
    return _download(io.BytesIO(text.getvalue().encode(ENCODING)), "payments.csv")


def _analysed(export: Path, simulated: bool) -> bytes:
    """In a process of its own, which gives way to participants and leaves no library or memory behind in the worker."""
    page = export / "report.html"
    command = ["nice", sys.executable, "-P", "-m", "study_app", "analyze", str(export), "--out", str(page)]
    ended = subprocess.run(command + ["--simulated"] * simulated, capture_output=True, text=True, check=False)
    if ended.returncode:
        current_app.logger.error("The report failed with status %d:\n%s", ended.returncode, ended.stderr)
        abort(500, "The report failed, and the server's log says why. Download the export, and run `gslim analyze`.")
    return page.read_bytes()


def _hidden() -> bool:
    study = current_study()
    with study.database.read() as connection:
        return outcomes_hidden(study, control.read(connection))


def _download(file: IO[bytes], name: str) -> Response:
    audit.log_action(current_study().database, current_user.name, "downloaded", name)
    file.seek(0)
    response = send_file(file, as_attachment=True, download_name=name, max_age=0)
    response.headers["Cache-Control"] = "no-store"
    return response
