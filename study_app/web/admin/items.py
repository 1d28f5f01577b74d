"""Results per item."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flask import Blueprint, render_template, request
from sqlalchemy import Row

from study_app.storage import overview
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import FEEDBACK_COUNTS, RATING_COUNTS, count_feedback, count_ratings
from study_app.web.admin.paging import current_page
from study_app.web.admin.view import current_view
from study_app.web.site import current_study

blueprint = Blueprint("items", __name__)


@dataclass(frozen=True)
class ItemResult:
    item_id: str
    source: str  # the arm that asked, or the recommender
    counts: dict[str, int]


@blueprint.get("/items")
def results() -> str:
    study, page = current_study(), current_page()
    asked = request.args.get("part") != "recommendations"
    with study.database.read() as connection:
        view = current_view(study, connection)
        kind = "question" if asked else "recommendation"
        answers = [] if view.hidden else overview.answers_by_item(connection, view.who, kind)
    rows = [(study.path.item(row.item_id), row) for row in _totals(answers, asked)[page.rows]]
    return render_template("admin/items.html", view=view, page=page, rows=rows, asked=asked)


def _totals(answers: Sequence[Row[Any]], asked: bool) -> list[ItemResult]:
    """Add up each item's answers by source, the most shown first."""
    names = RATING_COUNTS if asked else FEEDBACK_COUNTS
    if asked:
        counts = count_ratings([row.rating for row in answers])
    else:
        counts = count_feedback([row.known for row in answers], [row.verdict for row in answers])
    totals: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(len(names), np.int64))
    for row, one_answer in zip(answers, counts, strict=True):
        for source in [row.arm] if asked else [row.arm] * row.own + [CONTROL] * row.control:
            totals[row.item_id, source] += row.people * one_answer
    ranked = sorted(totals, key=lambda key: (-totals[key][0], key))
    return [ItemResult(*key, dict(zip(names, totals[key].tolist(), strict=True))) for key in ranked]
