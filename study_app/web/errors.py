"""Pages for what goes wrong, and a log that names no token."""

import traceback
from contextlib import suppress
from typing import Any

from flask import Blueprint, Flask, current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import DBAPIError
from werkzeug.exceptions import HTTPException

from study_app.storage.database import Failure, cause, outage
from study_app.study.admission import StaleServer

blueprint = Blueprint("errors", __name__)


class App(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """Name the route and not the address, which holds a token."""
        _, error, frames = exc_info
        if isinstance(error, DBAPIError):  # its full text can quote a row
            lines = "".join(traceback.format_tb(frames))
            details = f"\nTraceback (most recent call last):\n{lines}{type(error).__name__}: {cause(error)}"
            self.logger.error("Error in %s %s%s", request.method, request.url_rule, details)
        else:
            self.logger.error("Error in %s %s", request.method, request.url_rule, exc_info=exc_info)


@blueprint.app_errorhandler(HTTPException)
def refused(error: HTTPException) -> ResponseReturnValue:
    """No error page links to the first page, which would make a second record, or a participant of an admin."""
    headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
    token = (request.view_args or {}).get("token")
    page = render_template(
        "error.html",
        status=error.code,
        explanation=error.description if error.description != type(error).description else None,
        for_staff=request.path.lower().startswith("/admin"),
        own_link=url_for("participant.show", token=token) if token and error.code != 404 else None,
    )
    return page, error.code or 500, headers


def try_again(error: Exception) -> ResponseReturnValue:
    """Nothing was acknowledged. A participant's form is offered again with their answer in it."""
    reason = "update" if isinstance(error, StaleServer) else outage(error)
    if not reason:
        raise error  # Flask logs it, and answers 500
    with suppress(OSError):  # the log may be on the disk that is full
        current_app.logger.error("%s %s failed: %s", request.method, request.url_rule, cause(error))
    resend = request.method == "POST" and not request.path.startswith("/admin")
    page = render_template("try_again.html", reason=reason, fields=request.form if resend else None)
    return page, 503, {"Retry-After": "5"}


for _kind in (*Failure, StaleServer):
    blueprint.app_errorhandler(_kind)(try_again)
