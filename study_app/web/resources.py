"""Posters, and the health check."""

import json
import logging

from flask import Blueprint, current_app, request, send_from_directory
from flask.typing import ResponseReturnValue

from study_app.storage import control
from study_app.storage.database import Failure
from study_app.study import Study
from study_app.study.design_lock import is_current
from study_app.study.folder import same_on_every_host
from study_app.web.site import current_study
from trainer.errors import InputError

blueprint = Blueprint("resources", __name__)
logger = logging.getLogger(__name__)

UNDECLARED_PROXY = "Requests come through a proxy. Set behind_proxy = true under [server] in study.toml, and reload."


@blueprint.get("/posters/<name>")
def poster(name: str) -> ResponseReturnValue:
    return send_from_directory(current_study().bundle.posters, name)


@blueprint.get("/healthz")
def health() -> ResponseReturnValue:
    """With ?details, it also says what `gslim check --url` compares."""
    study = current_study()
    reason = _why_not_ready(study)
    reply: dict[str, object] = {"ready": False, "reason": reason} if reason else {"ready": True}
    if "details" in request.args:
        reply |= {**fingerprints(study), "address": request.url_root}
    return reply, 503 if reason else 200


def fingerprints(study: Study) -> dict[str, str]:
    """Which study this is, and with which settings. They give nothing away, as they depend on the secret."""
    settings = json.dumps(same_on_every_host(study.settings), sort_keys=True)
    return {"study": study.key("health")[:16], "settings": study.key(f"health {settings}")[:16]}


def _why_not_ready(study: Study) -> str | None:
    try:
        study.check_room()
        with study.database.read() as connection:
            state = control.read(connection)
    except InputError as error:
        return str(error)
    except Failure:
        return "The database does not answer."
    if not is_current(study, state) or not study.bundle.posters.is_dir():
        return "The protocol or the bundle changed after this server started. Reload it."
    if request.headers.get("X-Forwarded-Prefix") and not study.settings.server.behind_proxy:
        return UNDECLARED_PROXY  # every link and form would lack the prefix
    return None


@blueprint.before_app_request
def notice_undeclared_proxy() -> None:
    forwarded = "HTTP_X_FORWARDED_PREFIX" in request.environ or "HTTP_X_FORWARDED_PROTO" in request.environ
    if forwarded and not current_study().settings.server.behind_proxy and "told_of_proxy" not in current_app.extensions:
        current_app.extensions["told_of_proxy"] = True
        logger.warning(UNDECLARED_PROXY)
