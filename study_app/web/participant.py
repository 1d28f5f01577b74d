"""A participant's own pages. The token in the address is all that identifies them."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import ImmutableDict

from study_app.protocol.answers import InvalidAnswer, survey_question
from study_app.settings.survey import MAX_TEXT_LENGTH
from study_app.study.answering import Place, locate, submit
from study_app.study.erasure import erase
from study_app.web.page_cache import render_shared
from study_app.web.site import current_study

blueprint = Blueprint("participant", __name__, url_prefix="/s/<token>")

NOTHING_GIVEN = ImmutableDict[str, str]()


@blueprint.get("")
def show(token: str) -> ResponseReturnValue:
    return _page(token, _place(token))


@blueprint.post("")
def answer(token: str) -> ResponseReturnValue:
    place = _place(token)
    try:
        following = submit(current_study(), place, request.form)
    except InvalidAnswer as invalid:
        return _page(token, place, problem=invalid.problem), 400
    if following and request.headers.get("X-Requested-With") == "fetch":
        return _page(token, following)  # the page's script swaps this in, which saves a round trip
    return redirect(url_for(".show", token=token), 303)


@blueprint.route("/withdraw", methods=["GET", "POST"])
def withdraw(token: str) -> ResponseReturnValue:
    visit = _place(token).visit
    if not visit.withdrawn:
        if request.method != "POST" or not visit.owner:
            page = render_template("participant/withdraw.html", token=token, visit=visit, kind=visit.kind)
            return page, 403 if request.method == "POST" else 200
        erase(current_study(), visit.code)
    return redirect(url_for(".show", token=token), 303)


def _place(token: str) -> Place:
    return locate(current_study(), token) or abort(404)


def _page(token: str, place: Place, problem: str | None = None) -> str:
    study, visit, step = current_study(), place.visit, place.current
    if visit.finished_at:
        back = study.settings.recruitment.way_back("completion", visit.recruitment_id, visit.receipt)
        return render_template("participant/thanks.html", token=token, visit=visit, kind=visit.kind, back=back)
    if step is None:
        return render_template("participant/withdrawn.html")

    # A template gets nothing that could give away the arm, or the list that a recommendation came from.
    shown: dict[str, object] = {"number": step.number, "position": step.position, "instructed": step.instructed}
    template: str = step.kind
    if step.item_id is not None:
        shown["item"] = study.path.item(step.item_id)
        # Only recommendations are stored ahead, in every arm alike. A fixed questionnaire's next poster is known too,
        # but fetching it early would tell that arm from an adaptive one.
        ahead = next((each.item_id for each in place.steps if each.number > step.number), None)
        shown["next_poster"] = ahead and study.path.item(ahead).poster
    elif step.kind in ("before", "after"):
        shown |= {"question": survey_question(step, study.settings), "max_length": MAX_TEXT_LENGTH}
        template = "survey"
    shown |= {"kind": visit.kind, "steps": len(study.path.outline), "problem": problem}
    if problem:
        return render_template(f"participant/{template}.html", token=token, given=request.form, **shown)
    return render_shared(f"participant/{template}.html", token, given=NOTHING_GIVEN, **shown)
