"""The model of study.toml."""

from study_app.settings.file import read_settings
from study_app.settings.model import Settings

__all__ = ["Settings", "read_settings"]
