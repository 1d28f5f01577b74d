"""One arm as a JSON service. It keeps nothing: each request carries all of a user's answers. See docs/api.md."""

from study_app.api.app import create_api

__all__ = ["create_api"]
