"""The way in: information, consent and the recruitment id. Only the consent form's POST stores anything."""

import secrets
from typing import Any, NoReturn

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from itsdangerous import BadData

from study_app.storage import control
from study_app.study.admission import Door, Invitation, admit, arms_with_room, door
from study_app.web.site import current_site, current_study

blueprint = Blueprint("entry", __name__)

AGREEMENT = ("yes", "on", "1", "true")


@blueprint.get("/")
def start() -> ResponseReturnValue:
    site = current_site()
    recruitment = site.study.settings.recruitment
    nonce = secrets.token_urlsafe(16)
    if "rehearsal" in request.args:
        try:
            rehearsal = site.read_pass(request.args["rehearsal"])
        except BadData:
            _refuse_rehearsal()
        return _page("consent.html", Invitation(nonce, site.consent_version, **rehearsal))

    given = _given_id()
    invitation = Invitation(nonce, site.consent_version, recruitment.read_id(given))
    if recruitment.site and not invitation.recruitment_id:
        return render_template("participant/identify.html", given=given)
    found = _door()
    return _page("consent.html", invitation) if found == "open" else _turn_away(invitation, found)


@blueprint.post("/")
def consent() -> ResponseReturnValue:
    site = current_site()
    try:
        invitation = site.read_invitation(request.form.get("invitation", ""))
    except BadData:
        abort(400, _("This form did not come from the study's first page. Open your link to the study again."))
    if invitation.arm and invitation.arm not in site.study.settings.arms:
        _refuse_rehearsal()
    consents = request.form.get("consent", "").lower() in AGREEMENT
    if not consents and "returning" not in request.form:
        return _page("consent.html", invitation, error=True), 400

    outcome = admit(site.study, invitation, consents=consents)
    if outcome == "admitted":
        return redirect(url_for("participant.show", token=invitation.token(site.study)), 303)
    if outcome == "throttled":
        wait = _("There have been too many tries. Wait ten minutes, then open your link again.")
        if (found := _door()) == "open":
            abort(429, wait)
        return _turn_away(invitation, found, problem=wait), 429  # a newcomer still needs the way back
    if outcome == "open":  # they came to continue, have no record, and may now join
        return _page("consent.html", invitation)
    return _turn_away(invitation, outcome, problem=None if consents else _("We have no record under your id.")), 409


@blueprint.get("/declined")
def declined() -> ResponseReturnValue:
    recruitment = current_study().settings.recruitment
    back = recruitment.way_back("no_consent", recruitment.read_id(_given_id()))
    return redirect(back.url) if back.url else render_template("participant/declined.html", back=back)


def _door() -> Door:
    study = current_study()
    with study.database.read() as connection:
        return door(control.read(connection), arms_with_room(study, connection))


def _refuse_rehearsal() -> NoReturn:
    abort(403, _("This preview link has expired or is incomplete. Start a new preview from the dashboard."))


def _given_id() -> str:
    parameter = current_study().settings.recruitment.parameter.lower()
    return next((value for name, value in request.args.items() if name.lower() == parameter), "")


def _turn_away(invitation: Invitation, reason: str, *, problem: str | None = None) -> str:
    back = current_study().settings.recruitment.way_back("full", invitation.recruitment_id)
    return _page("not_open.html", invitation, reason=reason, back=back, problem=problem)


def _page(template: str, invitation: Invitation, **values: Any) -> str:
    site = current_site()
    identity = {site.study.settings.recruitment.parameter: invitation.recruitment_id}
    return render_template(
        f"participant/{template}",
        consent=site.consent,
        invitation=site.sign_invitation(invitation),
        identity=identity if invitation.recruitment_id else {},
        kind=invitation.kind,
        **values,
    )
