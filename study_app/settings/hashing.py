"""Hashes of settings that no upgrade changes, as they stand in preregistrations and bundles.

The settings of 0.1.0 always count. A setting that was added later counts only where it differs from its default,
and its default is always what studies did before it existed.
"""

import hashlib
import json
from typing import Any

from pydantic import BaseModel

_QUESTION = {"__all__": {"id", "kind", "text", "options", "required"}}
_FIRST_SETTINGS: dict[str, Any] = {
    "study": {"title", "contact", "item", "items", "language"},
    "ratings": {
        "source", "user_column", "item_column", "rating_column", "time_column", "scale", "unrated", "titles", "links",
        "download_url",
    },
    "details": {
        "source", "contact", "language", "kind", "abstract_length", "drop_reception", "requests_per_second",
        "tmdb_key_variable", "tmdb_logo", "tmdb_url", "wikidata_url", "wikipedia_url",
    },
    "catalogue": {
        "min_year", "min_ratings", "require_poster", "require_abstract", "one_per_series", "series", "include",
        "exclude",
    },
    "protocol": {"questions", "recommendations", "attention_checks", "survey_preset", "seed"},
    "arms": {"__all__": {"method", "parameters", "novelty", "weight", "target"}},
    "texts": {"consent", "instructions", "debriefing"},
    "recruitment": {"platform", "idle_minutes"},
    "quality": {"min_median_seconds", "max_failed_checks"},
    "analysis": {"outcome", "contrast", "planned_per_arm"},
    "dashboard": {"hide_outcomes"},
    "before": _QUESTION,
    "after": _QUESTION,
}  # fmt: skip


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def settings_that_count(settings: BaseModel, exclude: dict[str, Any]) -> dict[str, Any]:
    """Dump the settings, without those that were added after 0.1.0 and are at their defaults."""
    first = settings.model_dump(mode="json", include=_FIRST_SETTINGS, exclude=exclude)
    chosen = settings.model_dump(mode="json", exclude_defaults=True, exclude=exclude)
    return dict(_merged(first, chosen))


def _merged(first: Any, chosen: Any) -> Any:
    if isinstance(first, dict):
        return chosen | {key: _merged(value, chosen[key]) if key in chosen else value for key, value in first.items()}
    if isinstance(first, list):
        return [_merged(*pair) for pair in zip(first, chosen, strict=True)]
    return first
