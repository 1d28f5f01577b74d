"""The participant list, one person's path, and what an admin can do about them."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlalchemy import Connection, RowMapping

from study_app.protocol.pages import Description
from study_app.storage import audit, control, moderation, overview, receipts, visits
from study_app.study import erasure
from study_app.web.admin.paging import current_page
from study_app.web.admin.view import View, current_view
from study_app.web.site import current_study

blueprint = Blueprint("people", __name__, url_prefix="/participants")

LONGEST_REASON = 500


@blueprint.get("")
def listing() -> str:
    study, page = current_study(), current_page()
    text, arm, show = (request.args.get(name, "").replace("\0", "").strip() for name in ("q", "arm", "show"))
    by_id = current_user.is_admin
    with study.database.read() as connection:
        view = current_view(study, connection, tests=True)
        people = overview.search(
            connection, view.who, text=text, by_recruitment_id=by_id, arm=arm, show=show, page=page.rows
        )
        withdrew = text and by_id and receipts.find(connection, own_code=text, recruitment_id=text)
    steps = {name: len(study.path.outline_of(name)) for name in study.settings.arms}
    return render_template("admin/people.html", view=view, page=page, people=people, steps=steps, withdrew=withdrew)


@blueprint.get("/<code>")
def person(code: str) -> str:
    study = current_study()
    with study.database.snapshot() as connection:
        view, found = _find(connection, code)
        steps, keeps_receipts = visits.steps_of(connection, found["id"]), control.read(connection).remembers
    path = []
    for step in (each for each in steps if each.number <= found["steps_done"]):
        page = study.path.pages[step.kind]
        told = Description() if view.hidden and page.is_outcome else page.describe(step, found["arm"])
        path.append((page.name(step), told, step))
    values = {"view": view, "person": found, "path": path, "keeps_receipts": keeps_receipts}
    return render_template("admin/person.html", longest=LONGEST_REASON, **values)


@blueprint.post("/<code>/<any(exclude, restore):action>")
def moderate(code: str, action: str) -> ResponseReturnValue:
    reason = _reason()
    with current_study().database.write() as connection:
        view, found = _find(connection, code)
        if found["withdrawn"]:
            abort(409, "This participant has withdrawn.")
        changed = moderation.set_exclusion(connection, code, reason if action == "exclude" else None)
        if changed:
            audit.record(connection, current_user.name, f"{action}d", code, reason)
    return _tell(view, code, changed, f"{code} is excluded." if action == "exclude" else f"{code} is not excluded.")


@blueprint.post("/<code>/<any(test, real):kind>")
def mark(code: str, kind: str) -> ResponseReturnValue:
    reason, is_test = _reason(), kind == "test"
    with current_study().database.write() as connection:
        view, _ = _find(connection, code)
        try:
            changed = moderation.set_test(connection, code, is_test)
        except moderation.Refused as refusal:
            abort(409, str(refusal))
        if changed:
            action = "marked as a test" if is_test else "marked as real"
            audit.record(connection, current_user.name, action, code, reason)
            control.hide_outcomes_if_none(connection)
    return _tell(view, code, changed, f"{code} is a test, and counts nowhere." if is_test else f"{code} is not a test.")


@blueprint.post("/<code>/erase")
def erase(code: str) -> ResponseReturnValue:
    if "confirm" not in request.form:
        abort(400, "Tick the box to confirm. Erasure cannot be undone.")
    view = _view_with(code)
    changed = erasure.erase(current_study(), code, by_account=current_user.name)
    return _tell(view, code, changed, f"The answers of {code} are erased.")


@blueprint.post("/<code>/dismiss")
def dismiss(code: str) -> ResponseReturnValue:
    reason, view = _reason(), _view_with(code)
    changed = erasure.dismiss_request(current_study(), code, by_account=current_user.name, reason=reason)
    return _tell(view, code, changed, f"No request to erase {code} is open.")


def _reason() -> str:
    reason = request.form.get("reason", "").replace("\0", "").strip()
    if not 0 < len(reason) <= LONGEST_REASON:
        abort(400, f"Give a reason, of at most {LONGEST_REASON} characters.")
    return reason


def _tell(view: View, code: str, changed: bool, state: str) -> ResponseReturnValue:
    flash(state if changed else f"{state} That was so already, and nothing was changed.", "done")
    return redirect(url_for(".person", code=code, **view.query), 303)


def _view_with(code: str) -> View:
    with current_study().database.read() as connection:
        return _find(connection, code)[0]


def _find(connection: Connection, code: str) -> tuple[View, RowMapping]:
    view = current_view(current_study(), connection, tests=True)
    found = overview.person(connection, view.who, code) if code.isalnum() else None
    return view, found or abort(404, "There is no such participant in this view.")
