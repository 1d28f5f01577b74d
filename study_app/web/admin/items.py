"""Results per item."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flask import Blueprint, render_template, request
from sqlalchemy import Connection, Row, Subquery

from study_app.storage import overview
from study_app.tidy.tallies import FEEDBACK_COUNTS, RATING_COUNTS, Counts, count_feedback, count_ratings
from study_app.web.admin.paging import current_page
from study_app.web.admin.view import current_view
from study_app.web.site import current_study

blueprint = Blueprint("items", __name__)


@dataclass(frozen=True)
class ItemResult:
    item_id: str
    source: str  # the arm that asked, or the recommender
    counts: dict[str, int]  # the first is how often the item came up


@blueprint.get("/items")
def results() -> str:
    study, page = current_study(), current_page()
    formats = {arm.format for arm in study.settings.arms.values()}
    has_part = {"ratings": "rating" in formats, "choices": formats != {"rating"}, "recommendations": True}
    parts = [name for name in _PARTS if has_part[name]]
    part = request.args["part"] if request.args.get("part") in parts else parts[0]
    with study.database.read() as connection:
        view = current_view(study, connection)
        totals = [] if view.hidden else _PARTS[part](connection, view.who)
    rows = [(study.path.item(row.item_id), row) for row in totals[page.rows]]
    return render_template("admin/items.html", view=view, page=page, rows=rows, parts=parts, part=part)


def _ratings(connection: Connection, who: Subquery) -> list[ItemResult]:
    answers = overview.ratings_by_item(connection, who)
    return _totals(answers, "arm", RATING_COUNTS, count_ratings([row.rating for row in answers]))


def _choices(connection: Connection, who: Subquery) -> list[ItemResult]:
    answers = overview.choices_by_item(connection, who)
    return _totals(answers, "arm", ("shown", "chosen"), np.array([(1, row.value) for row in answers]))


def _recommendations(connection: Connection, who: Subquery) -> list[ItemResult]:
    answers = overview.feedback_by_item(connection, who)
    counts = count_feedback([row.known for row in answers], [row.verdict for row in answers])
    return _totals(answers, "recommender", FEEDBACK_COUNTS, counts)


_PARTS = {"ratings": _ratings, "choices": _choices, "recommendations": _recommendations}


def _totals(answers: Sequence[Row[Any]], source: str, names: Sequence[str], counts: Counts) -> list[ItemResult]:
    """Add up each item's answers by the column `source`, the most shown first. One answer adds its row of `counts`."""
    totals: dict[tuple[str, str], Counts] = defaultdict(lambda: np.zeros(len(names), np.int64))
    for row, one_answer in zip(answers, counts, strict=True):
        totals[row.item_id, getattr(row, source)] += row.people * one_answer
    ranked = sorted(totals, key=lambda key: (-totals[key][0], key))
    return [ItemResult(*key, dict(zip(names, totals[key].tolist(), strict=True))) for key in ranked]
