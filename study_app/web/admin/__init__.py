"""The pages for admins and researchers."""

from flask import Blueprint, Flask

from study_app.settings.outcomes import AnalysisPlan
from study_app.storage.overview import RunningTotals
from study_app.web.admin import access, controls, dashboard, downloads, formats, items, people, reconcile
from trainer.colours import colours


def register(app: Flask) -> None:
    blueprint = Blueprint("admin", __name__, url_prefix="/admin")
    access.guard(app, blueprint)
    for module in (access, dashboard, people, items, controls, downloads, reconcile):
        blueprint.register_blueprint(module.blueprint)
    app.register_blueprint(blueprint)
    app.extensions["running totals"] = RunningTotals()
    palette = colours(AnalysisPlan.of(app.extensions["site"].study.settings).recommenders)
    app.jinja_env.filters.update(formats.FILTERS, colour=lambda name: palette.get(name, "currentColor"))
