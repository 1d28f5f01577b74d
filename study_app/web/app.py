"""The app factory."""

import hashlib
import struct
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

from flask import Flask
from flask_babel import Babel, force_locale, get_translations
from markupsafe import Markup
from werkzeug.middleware.proxy_fix import ProxyFix

from study_app.study import Study
from study_app.study.answering import add_missing_scores
from study_app.study.design_lock import launch
from study_app.study.folder import TRANSLATIONS
from study_app.web import admin, endings, entry, errors, participant, resources, security
from study_app.web.site import Site, markdown
from trainer.errors import InputError

MAX_REQUEST_BYTES = 64 * 1024
TEXTS_KEPT = 1024

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent  # in a wheel, and in a checkout
SHIPPED_TRANSLATIONS = Path(__file__).with_name("translations")


def start_app(study: Study) -> Flask:
    """Make the study's app, and record in the database that it runs. Refuse if it may not run as it stands."""
    app = create_app(study)
    site = app.extensions["site"]
    launch(study, site.consent_version, site.consent)
    add_missing_scores(study)
    return app


def create_app(study: Study) -> Flask:
    """Configure the app and register its parts. This writes nothing."""
    settings = study.settings
    app = errors.App(__name__, template_folder=ROOT / "templates", static_folder=ROOT / "static")
    app.config.update(
        SECRET_KEY=study.key("cookies"),
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        SEND_FILE_MAX_AGE_DEFAULT=365 * 24 * 3600,  # a file's address changes with its contents
    )
    _translate(app, study)
    with app.app_context(), force_locale(settings.study.language):
        site = Site.of(study)
    app.extensions["site"] = site

    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters["markdown"] = markdown
    app.jinja_env.globals.update(settings=settings, credits=study.bundle.credits, static_version=_static_version())
    security.protect(app, study)
    for module in (entry, participant, endings, resources, errors):
        app.register_blueprint(module.blueprint)
    admin.register(app)
    if settings.server.behind_proxy:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0, x_proto=1, x_host=1, x_prefix=1)  # type: ignore[method-assign]
    return app


def _translate(app: Flask, study: Study) -> None:
    language, folders = study.settings.study.language, (SHIPPED_TRANSLATIONS, study.folder / TRANSLATIONS)
    compiled = [folder / language / "LC_MESSAGES" / "messages.mo" for folder in folders]
    if language != "en" and not any(file.exists() for file in compiled):
        raise InputError(f'study.language is "{language}", but {compiled[-1]} is missing. Use "en" or "de", or add it.')
    Babel(app, default_locale=language, default_translation_directories=";".join(map(str, folders)))
    try:
        with app.app_context():  # a study has one language, so templates need not look it up for every string
            translations = get_translations()
    except (OSError, ValueError, LookupError, struct.error) as error:
        raise InputError(f"{compiled[-1]} cannot be read. Compile it again with `pybabel compile`.") from error
    app.jinja_env.install_gettext_translations(translations, newstyle=True)  # type: ignore[attr-defined]
    # For texts from the settings. Unlike _(), it leaves them escaped.
    app.jinja_env.filters["translated"] = translations.gettext

    @lru_cache(TEXTS_KEPT, typed=True)
    def translate(text: str, /, **values: Hashable) -> Markup:
        """As Jinja's own _(), which would look up and escape the same twenty texts for every page."""
        return Markup(translations.gettext(text)) % values

    app.jinja_env.globals["_"] = translate


def _static_version() -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted((ROOT / "static").iterdir()))).hexdigest()[:8]
