"""A study is a folder. This package opens it, and does what takes its settings, bundle and database together."""

from study_app.study.folder import Study

__all__ = ["Study"]
