"""Posters, and the readiness check."""

from flask import Blueprint, send_from_directory
from flask.typing import ResponseReturnValue

from study_app.storage import control
from study_app.storage.database import Unavailable
from study_app.study.design_lock import is_current
from study_app.web.site import current_study

blueprint = Blueprint("resources", __name__)


@blueprint.get("/posters/<name>")
def poster(name: str) -> ResponseReturnValue:
    return send_from_directory(current_study().bundle.posters, name)


@blueprint.get("/healthz")
def health() -> ResponseReturnValue:
    study = current_study()
    try:
        with study.database.read() as connection:
            state = control.read(connection)
    except Unavailable:
        return {"ready": False, "reason": "The database does not answer."}, 503
    if not is_current(study, state) or not study.bundle.posters.is_dir():
        return {"ready": False, "reason": "The protocol or the bundle changed after this server started."}, 503
    return {"ready": True}
