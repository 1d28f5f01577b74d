"""The export, the report and the payment file. Each is built on disk first, so a slow download holds no snapshot."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from flask import Blueprint, Response, abort, send_file
from flask_login import current_user

from study_app.export.cells import ENCODING
from study_app.export.write import write_export, write_payments
from study_app.storage import audit, control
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
    # Imported here: SciPy, Arrow and Matplotlib would otherwise weigh on every worker.
    from study_app.analysis.report import report_html
    from study_app.export.read import read_export

    simulated = wants_simulated()
    if _hidden() and not simulated:
        abort(403, "The outcomes are hidden until an admin reveals them.")
    with TemporaryDirectory() as folder:
        write_export(current_study(), Path(folder), rehearsals=simulated)
        page = report_html(read_export(Path(folder)), simulated=simulated)
    return _download(io.BytesIO(page.encode()), "report-simulated.html" if simulated else "report.html")


@blueprint.get("/payments.csv")
def payments() -> Response:
    text = io.StringIO(newline="")
    write_payments(current_study(), text)
    return _download(io.BytesIO(text.getvalue().encode(ENCODING)), "payments.csv")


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
