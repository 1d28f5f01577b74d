"""Which participants an admin page is about, and whether it may show their answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import current_app, request
from sqlalchemy import Connection, Subquery

from study_app.storage import control, tidy
from study_app.storage.overview import RunningTotals, Total
from study_app.study import Study


@dataclass(frozen=True)
class View:
    simulated: bool
    hidden: bool
    who: Subquery
    flags: list[str]  # those that the page may show, and that the study can raise

    @property
    def query(self) -> dict[str, Any]:
        """What a link needs to stay in this view."""
        return {"view": "simulated"} if self.simulated else {}

    def of_completed(self, connection: Connection, query: Callable[[Connection, Subquery], Total]) -> Total:
        """The query's total over those in this view who completed. The connection must be a snapshot."""
        totals: RunningTotals = current_app.extensions["running totals"]
        return totals.read(connection, self.who, (self.simulated, self.hidden), query)


def current_view(study: Study, connection: Connection, *, tests: bool = False) -> View:
    """With `tests`, the real participants' view also has the records that were marked as tests."""
    settings = study.settings
    simulated = request.args.get("view") == "simulated"
    if simulated:
        kinds, hidden = ["simulated"], False
    else:
        kinds, hidden = ["real", "test"] if tests else ["real"], outcomes_hidden(study, connection)
    left_out = set(tidy.ANSWER_FLAGS if hidden else ())
    if not settings.protocol.attention_checks:
        left_out.add("failed_checks")
    if not settings.recruitment.site:
        left_out.add("second_browser")
    flags = [name for name in tidy.FLAGS if name not in left_out]
    return View(simulated, hidden, tidy.people(settings, kinds, blind=hidden), flags)


def outcomes_hidden(study: Study, connection: Connection) -> bool:
    return study.settings.dashboard.hide_outcomes and not control.read(connection).revealed
