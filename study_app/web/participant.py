"""A participant's steps. The token in the address is all that identifies them."""

import time

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from study_app.protocol.pages import NotAnswered
from study_app.simulation import SIMULATED_TIME
from study_app.study.answering import Place, contradicts, locate, submit
from study_app.web import endings
from study_app.web.site import current_study

blueprint = Blueprint("participant", __name__, url_prefix="/s/<token>")


@blueprint.get("")
def show(token: str) -> ResponseReturnValue:
    place = _place(token)
    # The notice belongs to the step at which it arose, and does not follow the address any further.
    earlier_answer_stands = request.args.get("kept") == str(place.visit.steps_done)
    return _page(token, place, earlier_answer_stands=earlier_answer_stands)


@blueprint.post("")
def answer(token: str) -> ResponseReturnValue:
    study, place = current_study(), _place(token)
    following = None
    if not endings.page(token, place.visit):
        try:
            following = submit(study, place, request.form, request.environ.get(SIMULATED_TIME) or time.time())
        except NotAnswered as refusal:
            return _step(token, place, problem=refusal.problem), 400 if refusal.problem else 200
    if following is None:
        place = _place(token)  # a simultaneous answer may just have won
        if contradicts(study, place, request.form):
            return redirect(url_for(".show", token=token, kept=place.visit.steps_done), 303)
    elif request.headers.get("X-Requested-With") == "fetch":
        return _page(token, following)  # the page's script swaps this in, which saves a round trip
    return redirect(url_for(".show", token=token), 303)


def _place(token: str) -> Place:
    return locate(current_study(), token) or abort(404)


def _page(token: str, place: Place, earlier_answer_stands: bool = False) -> ResponseReturnValue:
    notice = {"earlier_answer_stands": earlier_answer_stands}
    return endings.page(token, place.visit, **notice) or _step(token, place, **notice)


def _step(token: str, place: Place, **values: object) -> str:
    study, visit, step = current_study(), place.visit, place.current
    assert step is not None
    page = study.path.pages[step.kind]
    given = request.form if "problem" in values else request.parameter_storage_class()
    return render_template(
        f"participant/{page.template}",
        token=token,
        number=step.number,
        position=step.position,
        place=study.path.place(visit.arm, step),
        places=len(study.path.outline_of(visit.arm)),
        given=given,
        **endings.banner(visit),
        **page.view(step, place.journey(study), given),
        **values,
    )
