"""Running the study: opening and closing it, revealing the outcomes, previews and rehearsals."""

from concurrent.futures import ThreadPoolExecutor

from flask import Blueprint, abort, current_app, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from study_app.simulation import simulate
from study_app.storage import audit, control
from study_app.web.site import current_site, current_study

blueprint = Blueprint("controls", __name__)

SIMULATED_PER_CLICK = 60
STATE_CHANGES = {"open": "reopened", "paused": "paused", "closed": control.CLOSED}  # as the log has them


@blueprint.post("/state")
def set_state() -> ResponseReturnValue:
    state = request.form.get("state", "")
    action = STATE_CHANGES.get(state) or abort(400)
    with current_study().database.write() as connection:
        now = control.read(connection).state
        if now == state:
            message = f"The study is {state}.", "done"
        elif now != request.form.get("seen", now):
            message = f"Nothing was changed: someone else has {STATE_CHANGES[now]} the study meanwhile.", "problem"
        else:
            control.change(connection, state=state)
            audit.record(connection, current_user.name, action)
            message = f"The study is {state}.", "done"
    return _to_dashboard(*message)


@blueprint.post("/reveal")
def reveal() -> ResponseReturnValue:
    with current_study().database.write() as connection:
        if control.first_result_at(connection) is None:  # a rehearsal must not unblind the study that follows
            return _to_dashboard("No participant has completed, so there is nothing to reveal yet.", "problem")
        if not control.read(connection).revealed:
            control.change(connection, revealed=True)
            audit.record(connection, current_user.name, control.REVEALED)
    return _to_dashboard("The outcomes are revealed.", "done")


@blueprint.post("/preview")
def preview() -> ResponseReturnValue:
    site, arm = current_site(), request.form.get("arm", "")
    if arm not in site.study.settings.arms:
        abort(400)
    _log("previewed", arm)
    return redirect(url_for("entry.start", rehearsal=site.sign_pass("preview", arm)), 303)


@blueprint.post("/simulate")
def rehearse() -> ResponseReturnValue:
    app = current_app._get_current_object()  # type: ignore[attr-defined]
    with ThreadPoolExecutor(1) as outside_this_request:
        outside_this_request.submit(simulate, app, SIMULATED_PER_CLICK).result()
    _log("simulated", f"{SIMULATED_PER_CLICK} participants")
    return redirect(url_for("admin.dashboard.overview", view="simulated"), 303)


def _to_dashboard(message: str, category: str) -> ResponseReturnValue:
    flash(message, category)
    return redirect(url_for("admin.dashboard.overview"), 303)


def _log(action: str, detail: str) -> None:
    audit.log_action(current_study().database, current_user.name, action, detail)
