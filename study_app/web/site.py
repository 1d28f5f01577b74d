"""What the views of one app share: the study, its consent text and its signatures."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any

from flask import current_app
from flask_babel import gettext as _
from itsdangerous import URLSafeSerializer, URLSafeTimedSerializer
from markdown_it import MarkdownIt
from markupsafe import Markup

from study_app.settings import Settings
from study_app.study import Study
from study_app.study.admission import Invitation

PASS_SECONDS = 24 * 3600

# Neither HTML nor images: a text can run no script, and can make the browser ask no other host.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@dataclass(frozen=True)
class Site:
    study: Study
    consent: str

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


def consent_text(settings: Settings) -> str:
    if settings.texts.consent:
        return settings.texts.consent
    protocol = settings.protocol
    paragraphs = [
        _(
            "We are comparing ways of learning a person's taste from a few questions. You will rate **%(questions)d "
            "%(items)s**, then tell us what you think of **%(recommendations)d recommendations**. It takes about "
            "%(minutes)d minutes, and it is fine not to know them.",
            questions=protocol.questions,
            items=_(settings.study.items),
            recommendations=2 * protocol.recommendations,
            minutes=max(2, round((protocol.questions + 2 * protocol.recommendations) / 4)),
        ),
        _(
            "**What we store.** Your answers and their times, under a random code. We do not store your name or IP "
            "address, and we set no cookies. The answers may be published for research, without anything that "
            "identifies you."
        ),
        _(
            "**Your choice.** Taking part is voluntary. You can stop at any time, and you can erase your answers "
            "through your personal link, also after you finish."
        ),
    ]
    if settings.recruitment.site:
        paragraphs[1] += " " + _("We keep your participant id to pay or credit you, and never publish it.")
    return "\n\n".join(paragraphs)
