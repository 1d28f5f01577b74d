"""Results per item."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from flask import Blueprint, render_template, request
from sqlalchemy import Connection, Subquery

from study_app.storage import overview
from study_app.storage.overview import Alike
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
    query, names, count = _PARTS[part]
    with study.database.snapshot() as connection:
        view = current_view(study, connection)
        answers = None if view.hidden else view.of_completed(connection, query)
    results = _totals(answers, names, count, page.rows) if answers else []
    rows = [(study.path.item(row.item_id), row) for row in results]
    return render_template("admin/items.html", view=view, page=page, rows=rows, parts=parts, part=part)


def _count_choices(chosen: Sequence[int]) -> Counts:
    return np.column_stack([np.ones(len(chosen), np.int64), chosen])


# Each part's query, the names of its counts, and what one answer adds to them.
_PARTS: dict[str, tuple[Callable[[Connection, Subquery], Alike], Sequence[str], Callable[..., Counts]]] = {
    "ratings": (overview.ratings_by_item, RATING_COUNTS, count_ratings),
    "choices": (overview.choices_by_item, ("shown", "chosen"), _count_choices),
    "recommendations": (overview.feedback_by_item, FEEDBACK_COUNTS, count_feedback),
}


def _totals(answers: Alike, names: Sequence[str], count: Callable[..., Counts], page: slice) -> list[ItemResult]:
    """Add up the answers by item and source, and return one page of them, the most shown first."""
    items, sources, *answer = zip(*answers, strict=True)
    keys, rows = np.unique(np.column_stack([items, sources]), axis=0, return_inverse=True)
    totals = np.zeros((len(keys), len(names)), np.int64)
    np.add.at(totals, rows, count(*answer) * np.array(list(answers.values()))[:, None])
    ranked = np.argsort(-totals[:, 0], kind="stable")[page]
    shown = zip(keys[ranked].tolist(), totals[ranked].tolist(), strict=True)
    return [ItemResult(item, source, dict(zip(names, counts, strict=True))) for (item, source), counts in shown]
