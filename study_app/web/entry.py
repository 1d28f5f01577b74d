"""The way in: information, consent, the recruitment id and coming back. Only the forms' POST stores anything."""

import secrets
from dataclasses import replace
from typing import Any, NoReturn

from flask import Blueprint, abort, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from itsdangerous import BadData

from study_app.settings.recruitment import id_key
from study_app.storage import enrolment, receipts, visits
from study_app.study.admission import Invitation, admit, availability, recognise
from study_app.web import endings
from study_app.web.security import STAFF, VISITOR
from study_app.web.site import current_site, current_study

blueprint = Blueprint("entry", __name__)

AGREEMENT = ("yes", "on", "1", "true")


@blueprint.get("/")
def start() -> str:
    return _first_page(_invitation_from_link())


@blueprint.post("/")
def consent() -> ResponseReturnValue:
    site = current_site()
    try:
        invitation = site.read_invitation(request.form.get("invitation", ""))
    except BadData:
        abort(400, _("This form did not come from the study's first page. Open your link to the study again."))
    if invitation.arm and invitation.arm not in site.study.settings.arms:
        _refuse_rehearsal()
    if token := _remembered_token(invitation):  # also when this form was open in a second tab all along
        return redirect(url_for("participant.show", token=token), 303)
    consents = request.form.get("consent", "").lower() in AGREEMENT
    if not consents and "returning" not in request.form:
        return _first_page(invitation, unticked=True), 400

    outcome = admit(site.study, invitation, consents=consents and not _lacks_id(invitation))
    if outcome == "throttled":
        return _first_page(invitation, throttled=True), 429
    if outcome == "refused":
        return _first_page(invitation), 409
    token = invitation.token(site.study)
    response = make_response(redirect(url_for("participant.show", token=token), 303))
    if site.remembers and invitation.kind == "real":
        VISITOR.write(response, token)
    return response


@blueprint.get("/declined")
def declined() -> ResponseReturnValue:
    study, invitation = current_study(), _invitation_from_link()
    with study.database.read() as connection:
        known = recognise(study, connection, invitation.recruitment_id)
    if known or _remembered_token(invitation):  # they declined on a page from before they took part
        return redirect(url_for(".start", **_query(invitation)), 303)
    back = study.settings.recruitment.way_back("no_consent", invitation.recruitment_id)
    return _page("declined.html", invitation, back=back)


def _first_page(invitation: Invitation, **problems: bool) -> str:
    """The page for this visitor as things stand now. Only a newcomer to an open study gets the consent form."""
    study, recruitment_id = current_study(), invitation.recruitment_id
    recruitment = study.settings.recruitment
    if invitation.kind != "real":
        return _page("consent.html", invitation, **problems)
    remembered = _remembered_token(invitation)
    if _lacks_id(invitation) and not remembered:
        return _page("identify.html", invitation, given=_link_value(recruitment.parameter))

    with study.database.read() as connection:
        known = recognise(study, connection, recruitment_id)
        if recruitment_id and known == "withdrew":
            return endings.withdrawn_page(receipts.find(connection, recruitment_id=recruitment_id))
        if known == "has_record" or remembered:
            # A finisher's code needs no POST, so nobody can keep it from them by using up the tries at their id.
            record = enrolment.with_recruitment_id(connection, recruitment_id) if recruitment_id else None
            back = None
            if record and record.finished:
                back = recruitment.way_back("completion", record.recruitment_id, record.own_code)
            someone_else = url_for(".start", instead_of=_remembered_mark())
            return _page("welcome.html", invitation, back=back, someone_else=someone_else, **problems)
        reason = known or availability(study, connection)
    if reason == "open":
        return _page("consent.html", invitation, **problems)
    return _page("not_open.html", invitation, reason=reason, back=recruitment.way_back("full", recruitment_id))


def _invitation_from_link() -> Invitation:
    site = current_site()
    recruitment = site.study.settings.recruitment
    invitation = Invitation(secrets.token_urlsafe(16), site.consent_version)
    if "rehearsal" in request.args:
        try:
            return replace(invitation, rehearsal=request.args["rehearsal"], **site.read_pass(request.args["rehearsal"]))
        except BadData:
            _refuse_rehearsal()
    mark = request.args.get("instead_of")
    return replace(
        invitation,
        recruitment_id=recruitment.read_id(_link_value(recruitment.parameter)),
        session_id=recruitment.read_id(_link_value(recruitment.session_parameter)),  # it has the form of an id
        instead_of=mark if mark == _remembered_mark() else None,
    )


def _query(invitation: Invitation) -> dict[str, Any]:
    """The parameters of a link that leads to the same invitation."""
    recruitment = current_study().settings.recruitment
    query = {
        recruitment.parameter: invitation.recruitment_id,
        recruitment.session_parameter: invitation.session_id,
        "instead_of": invitation.instead_of,
        "rehearsal": invitation.rehearsal,
    }
    return {name: value for name, value in query.items() if name and value}


def _link_value(parameter: str) -> str:
    return next((value for name, value in request.args.items() if name and name.lower() == parameter.lower()), "")


def _lacks_id(invitation: Invitation) -> bool:
    needs_id = invitation.kind == "real" and current_study().settings.recruitment.site is not None
    return needs_id and not invitation.recruitment_id


def _remembered_token(invitation: Invitation) -> str | None:
    """The token in this browser's cookie, unless the visitor or their link says that they are someone else."""
    token = VISITOR.read()
    if not token or invitation.kind != "real" or invitation.instead_of == _remembered_mark():
        return None
    with current_study().database.read() as connection:
        visit = visits.find(connection, token)
    if not visit or visit.kind != "real":
        return None
    given = invitation.recruitment_id
    return token if not given or id_key(given) == id_key(visit.recruitment_id or "") else None


def _remembered_mark() -> str | None:
    """Names the cookie's record in "I am someone else". Once the new person has started, that link loses its effect."""
    token = VISITOR.read()
    return token and current_study().key(f"someone else {token}")[:12]


def _refuse_rehearsal() -> NoReturn:
    abort(403, _("This preview link has expired or is incomplete. Start a new preview from the dashboard."))


def _page(template: str, invitation: Invitation, **values: Any) -> str:
    site = current_site()
    return render_template(
        f"participant/{template}",
        consent=site.consent,
        invitation=site.sign_invitation(invitation),
        query=_query(invitation),
        kind=invitation.kind,
        preview_arm=invitation.arm,
        staff=invitation.kind == "real" and STAFF.read(),
        **values,
    )
