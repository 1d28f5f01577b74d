"""Many participants see the same item at the same step. Such a page is rendered once, and each gets their token in."""

import secrets
from collections.abc import Hashable
from functools import lru_cache

from flask import render_template, request

from study_app.web.site import Site, current_site

PAGES = 2048  # of about 5 KB each
_STAND_IN = secrets.token_hex(16)


def render_shared(template: str, token: str, **values: Hashable) -> str:
    """Render a template that depends on nothing of the request but `token` and `values`."""
    return _render(current_site(), request.script_root, template, **values).replace(_STAND_IN, token)


@lru_cache(PAGES)
def _render(_site: Site, _prefix: str, template: str, **values: Hashable) -> str:
    return render_template(template, token=_STAND_IN, **values)
