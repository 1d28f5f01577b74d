"""The ways out: finishing, withdrawing and coming too late. Each page says what to do on the recruitment platform."""

import re
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from study_app.settings.recruitment import AFTER_A_LINK
from study_app.storage import receipts, visits
from study_app.storage.receipts import Receipt
from study_app.storage.visits import Visit
from study_app.study import erasure
from study_app.study.admission import is_too_late, own_code
from study_app.web.site import current_site, current_study

blueprint = Blueprint("endings", __name__)

_SPOILT_LINK = re.compile(f"/s/(?P<token>[0-9a-f]{{32}})[{re.escape(AFTER_A_LINK)}]+")


def page(token: str, visit: Visit, **values: Any) -> str | None:
    """The page that ends this visit, or None while it can still answer."""
    study = current_study()
    recruitment = study.settings.recruitment
    if visit.withdrawn:
        with study.database.read() as connection:
            receipt = receipts.find(connection, own_code=own_code(study, token))
        return withdrawn_page(receipt, **banner(visit))
    values |= {"token": token, "visit": visit} | banner(visit)
    if visit.finished_at:
        back = recruitment.way_back("completion", visit.recruitment_id, visit.receipt)
        return render_template("participant/thanks.html", back=back, **values)
    if is_too_late(study, visit):
        back = recruitment.way_back("full", visit.recruitment_id)
        return render_template("participant/too_late.html", back=back, **values)
    return None


def withdrawn_page(receipt: Receipt | None, **values: Any) -> str:
    recruitment = current_study().settings.recruitment
    back = receipt and recruitment.way_back("completion", receipt.recruitment_id, receipt.own_code)
    return render_template("participant/withdrawn.html", back=back, **values)


@blueprint.route("/s/<token>/withdraw", methods=["GET", "POST"])
def withdraw(token: str) -> ResponseReturnValue:
    site = current_site()
    with site.study.database.read() as connection:
        visit = visits.find(connection, token) or abort(404)
    link = url_for("participant.show", token=token)
    if visit.withdrawn:
        return redirect(link, 303)
    if request.method == "POST":
        erased = erasure.withdraw(site.study, visit)
        return redirect(link if erased else url_for(".withdraw", token=token), 303)
    values = {"link": link, "visit": visit, "remembers": site.remembers} | banner(visit)
    return render_template("participant/withdraw.html", **values)


@blueprint.before_app_request
def mend_link() -> ResponseReturnValue | None:
    """Open a personal link that a mail program has ended with the sentence's full stop or bracket."""
    if spoilt := _SPOILT_LINK.fullmatch(request.path):
        return redirect(url_for("participant.show", token=spoilt["token"]), 303)
    return None


def banner(visit: Visit) -> dict[str, Any]:
    """What the layout needs to mark a rehearsal. Only a preview is told its arm."""
    return {"kind": visit.kind, "preview_arm": visit.arm if visit.kind == "preview" else None}
