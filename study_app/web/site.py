"""What the views of one app share: the study, its consent text and its signatures."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

from flask import current_app
from itsdangerous import URLSafeSerializer, URLSafeTimedSerializer
from markdown_it import MarkdownIt
from markupsafe import Markup

from study_app.storage import control
from study_app.study import Study
from study_app.study.admission import Invitation
from study_app.web.consent import consent_text

PASS_SECONDS = 24 * 3600

# Neither HTML nor images: a text can run no script, and can make the browser ask no other host.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@dataclass(frozen=True)
class Site:
    study: Study
    consent: str
    remembers: bool  # whether participants have consented to a cookie, and to a receipt if they withdraw

    @classmethod
    def of(cls, study: Study) -> Self:
        """Call this in the study's language, which the default consent text is in."""
        with study.database.read() as connection:
            remembers = control.read(connection).remembers
        return cls(study, consent_text(study.settings, remembers), remembers)

    @cached_property
    def consent_version(self) -> str:
        return "v" + hashlib.sha256(self.consent.encode()).hexdigest()[:10]

    def sign_invitation(self, invitation: Invitation) -> str:
        return self._invitations.dumps({key: value for key, value in asdict(invitation).items() if value})

    def read_invitation(self, signed: str) -> Invitation:
        return Invitation(**self._invitations.loads(signed))

    def sign_pass(self, kind: str, arm: str) -> str:
        """The credential that starts a preview or a simulated participant."""
        return self._passes.dumps({"kind": kind, "arm": arm})

    def read_pass(self, signed: str) -> dict[str, Any]:
        return dict(self._passes.loads(signed, max_age=PASS_SECONDS))

    @cached_property
    def _invitations(self) -> URLSafeSerializer:
        return URLSafeSerializer(self.study.key("invitations"))

    @cached_property
    def _passes(self) -> URLSafeTimedSerializer:
        return URLSafeTimedSerializer(self.study.key("passes"))


def current_site() -> Site:
    site: Site = current_app.extensions["site"]
    return site


def current_study() -> Study:
    return current_site().study


@lru_cache(maxsize=16)
def markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))
