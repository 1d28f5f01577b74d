"""Uploading the platform's list of submissions, and downloading the list of whom to approve."""

import base64
import binascii
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.utils import secure_filename

from study_app.storage import audit
from study_app.study import reconciling
from study_app.study.submissions import MAX_BYTES, SubmissionList, read_submissions
from study_app.web.admin.view import current_view
from study_app.web.site import current_study
from trainer.errors import InputError
from trainer.outputs import scratch

blueprint = Blueprint("reconcile", __name__)


@blueprint.url_value_preprocessor
def allow_a_file(*_: object) -> None:
    """This runs before the check against forged forms, which reads the body."""
    request.max_content_length = request.max_form_memory_size = 2 * MAX_BYTES  # with room for its encoding


@blueprint.route("/reconcile", methods=["GET", "POST"])
def upload() -> ResponseReturnValue:
    """Show what a file would do. It comes back inside the confirming form, so the server keeps no copy meanwhile."""
    if request.method != "POST":
        return _page()
    file = request.files.get("file")
    if not file:
        return _page(problem="Choose a file."), 400
    name, content = secure_filename(file.filename or "") or "submissions.csv", file.read()
    found = reconciling.compare(current_study(), _read(name, content))
    return _page(found=found, content=base64.urlsafe_b64encode(content).decode())


@blueprint.post("/reconcile/apply")
def apply() -> ResponseReturnValue:
    try:
        content = base64.urlsafe_b64decode(request.form["content"].encode())
    except binascii.Error:
        abort(400, "The form arrived damaged. Upload the file again.")
    source = _read(secure_filename(request.form["name"]) or "submissions.csv", content)
    erase = "erase_returned" in request.form
    flash(reconciling.apply(current_study(), source, erase_returned=erase, by_account=current_user.name))
    return redirect(url_for(".upload"), 303)


@blueprint.get("/approvals.txt")
def approvals() -> Response:
    study = current_study()
    text = reconciling.approval_list(study)
    audit.log_action(study.database, current_user.name, "downloaded", "approvals.txt")
    return Response(text, mimetype="text/plain", headers={"Content-Disposition": "attachment; filename=approvals.txt"})


@blueprint.errorhandler(InputError)
def explain(error: InputError) -> ResponseReturnValue:
    return _page(problem=str(error)), 400


@blueprint.errorhandler(RequestEntityTooLarge)
def explain_size(_: RequestEntityTooLarge) -> ResponseReturnValue:
    return _page(problem=f"The file is larger than {MAX_BYTES // 10**6} MB, so it is not a list of submissions."), 413


def _read(name: str, content: bytes) -> SubmissionList:
    with scratch(Path(gettempdir())) as folder:
        file = folder / name[-100:]  # file systems limit a name's length
        file.write_bytes(content)
        try:
            return read_submissions(file, current_study().settings.recruitment, request.form.getlist("demographics"))
        except InputError as error:
            raise InputError(str(error).replace(str(file), name)) from error


def _page(**values: Any) -> str:
    study = current_study()
    with study.database.read() as connection:
        view = current_view(study, connection)
    return render_template("admin/reconcile.html", view=view, **values)
