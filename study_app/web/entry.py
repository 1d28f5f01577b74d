"""The way in: information, consent and the recruitment id. Only the consent form's POST stores anything."""

import secrets
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from itsdangerous import BadData

from study_app.storage import control
from study_app.study.admission import Invitation, admit, arms_with_room, door
from study_app.web.site import current_site, current_study

blueprint = Blueprint("entry", __name__)

AGREEMENT = ("yes", "on", "1", "true")


@blueprint.get("/")
def start() -> ResponseReturnValue:
    site = current_site()
    study, recruitment = site.study, site.study.settings.recruitment
    nonce = secrets.token_urlsafe(16)
    if "rehearsal" in request.args:
        try:
            rehearsal = site.read_pass(request.args["rehearsal"])
        except BadData:
            abort(403, _("This preview link has expired or is incomplete. Start a new preview from the dashboard."))
        return _page("consent.html", Invitation(nonce, site.consent_version, **rehearsal))

    given = _given_id()
    invitation = Invitation(nonce, site.consent_version, recruitment.read_id(given))
    if recruitment.site and not invitation.recruitment_id:
        return render_template("participant/identify.html", given=given)
    with study.database.read() as connection:
        found = door(control.read(connection), arms_with_room(study, connection))
    return _page("consent.html", invitation) if found == "open" else _turn_away(invitation, found)


@blueprint.post("/")
def consent() -> ResponseReturnValue:
    site = current_site()
    try:
        invitation = site.read_invitation(request.form.get("invitation", ""))
    except BadData:
        abort(400, _("This form did not come from the study's first page. Open your link to the study again."))
    consents = request.form.get("consent", "").lower() in AGREEMENT
    if not consents and "returning" not in request.form:
        return _page("consent.html", invitation, error=True), 400

    outcome = admit(site.study, invitation, consents=consents)
    if outcome == "admitted":
        return redirect(url_for("participant.show", token=invitation.token(site.study)), 303)
    if outcome == "throttled":
        abort(429, _("There have been too many tries. Wait ten minutes, then open your link again."))
    if outcome == "open":  # they came to continue, have no record, and may now join
        return _page("consent.html", invitation)
    return _turn_away(invitation, outcome, not_found=not consents), 409


@blueprint.get("/declined")
def declined() -> ResponseReturnValue:
    recruitment = current_study().settings.recruitment
    back = recruitment.way_back("no_consent", recruitment.read_id(_given_id()))
    return redirect(back.url) if back.url else render_template("participant/declined.html", back=back)


def _given_id() -> str:
    parameter = current_study().settings.recruitment.parameter.lower()
    return next((value for name, value in request.args.items() if name.lower() == parameter), "")


def _turn_away(invitation: Invitation, reason: str, *, not_found: bool = False) -> str:
    back = current_study().settings.recruitment.way_back("full", invitation.recruitment_id)
    return _page("not_open.html", invitation, reason=reason, back=back, not_found=not_found)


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
