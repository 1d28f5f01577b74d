"""The dashboard: is recruitment going well, is the data sound, and what do the results say?"""

from dataclasses import replace
from typing import Any

import numpy as np
from flask import Blueprint, render_template

from study_app.analysis import paper
from study_app.analysis.live import live_results
from study_app.storage import audit, control, moderation, standing
from study_app.storage import overview as queries
from study_app.study.admission import availability
from study_app.web.admin import charts
from study_app.web.admin.paging import current_page
from study_app.web.admin.progress import progress_of
from study_app.web.admin.view import current_view
from study_app.web.readiness import findings
from study_app.web.site import current_study

blueprint = Blueprint("dashboard", __name__)


@blueprint.get("/")
def overview() -> str:
    return render_template("admin/dashboard.html", **_figures())


@blueprint.get("/live")
def live() -> str:
    return render_template("admin/live.html", **_figures())


@blueprint.get("/log")
def log() -> str:
    study, page = current_study(), current_page()
    with study.database.read() as connection:
        view, entries = current_view(study, connection), audit.latest(connection, page.rows)
    return render_template("admin/log.html", view=view, page=page, entries=entries)


def _figures() -> dict[str, Any]:
    study = current_study()
    arms, idle_minutes = list(study.settings.arms), study.settings.recruitment.idle_minutes
    limited = [name for name, arm in study.settings.arms.items() if arm.target]
    with study.database.snapshot() as connection:
        view = current_view(study, connection)
        finishers = view.of_completed(connection, queries.finishers)
        by_arm, total = progress_of(finishers.headcounts, queries.others(connection, view.who), study)
        figures: dict[str, Any] = {
            "view": view,
            "state": control.read(connection).state,
            "availability": availability(study, connection),
            "places": standing.places(connection, limited, idle_minutes) if limited else {},
            "tests": moderation.count_tests(connection),
            "arms": by_arm,
            "total": total,
            "funnel": charts.funnel(by_arm, {arm: len(study.path.outline_of(arm)) for arm in arms}),
        }
    if not total.flow.assigned and not view.simulated:
        figures["findings"] = findings(study)
    if total.flow.completed:
        figures |= {
            "recruitment": charts.recruitment(finishers, arms),
            "durations": charts.durations(finishers, arms, pooled=view.hidden),
            "median_seconds": float(np.median(finishers.seconds)),
        }
        if not view.hidden:
            flows = {name: each.flow for name, each in by_arm.items()}
            results = live_results(replace(finishers.tallies, flows=flows), study.settings)
            figures |= {"results": results, "paper": paper, "full_bar": charts.full_bar}
    return figures
