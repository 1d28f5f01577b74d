"""Pages for what goes wrong, and a log that names no token."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, Flask, current_app, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from study_app.storage.database import Unavailable, cause
from study_app.study.admission import StaleServer

blueprint = Blueprint("errors", __name__)


class App(Flask):
    def log_exception(self, exc_info: Any) -> None:
        self.logger.error("Error in %s %s", request.method, request.url_rule, exc_info=exc_info)


@blueprint.app_errorhandler(HTTPException)
def refused(error: HTTPException) -> ResponseReturnValue:
    headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
    explanation = error.description if error.description != type(error).description else None
    return render_template("error.html", status=error.code, explanation=explanation), error.code or 500, headers


def try_again(error: Exception) -> ResponseReturnValue:
    """Nothing was acknowledged. A participant's form is offered again with their answer in it."""
    with suppress(OSError):  # the log may be on the disk that is full
        current_app.logger.error("%s %s failed: %s", request.method, request.url_rule, cause(error))
    fields = request.form if request.method == "POST" and request.blueprint in ("entry", "participant") else None
    return render_template("try_again.html", fields=fields), 503, {"Retry-After": "5"}


for _kind in (*Unavailable, StaleServer):
    blueprint.app_errorhandler(_kind)(try_again)
