"""The web application."""

from study_app.web.app import create_app, start_app

__all__ = ["create_app", "start_app"]
