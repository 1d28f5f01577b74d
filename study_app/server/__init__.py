"""The app under gunicorn, with settings that are safe with no proxy in front."""

from study_app.server.master import listen, run

__all__ = ["listen", "run"]
