"""Studies whose arms differ from the paper's."""

import html
import re

from tests.support.actors import Person

ARMS = {
    "rating": {"method": "gslim", "parameters": {"l1": 8, "lf": 256}},
    "grid": {"method": "pop", "format": "grid", "grid_size": 6, "questions": 2},
    "pair": {"method": "pop", "format": "pair", "questions": 3},
    "search": {"method": "search", "format": "search", "favourites": 3},
}
EFFORT = {"id": "effort", "when": "between", "statements": ["Hard.", "Easy.", "Long."], "reversed": [2]}
COMPARISON = [{"id": "variety", "text": "Which has more variety?"}, {"id": "best", "text": "Which is best?"}]


def shown_items(page):
    return [html.unescape(item) for item in re.findall(r'data-item-id="([^"]*)"', page)]


def start(app, arm):
    """A rehearsing participant in this arm, at their first step."""
    return Person(app, "/?rehearsal=" + app.extensions["site"].sign_pass("simulated", arm)).consent()
