"""Parameter types. They import no numerical library, so that reading settings stays quick."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """A group of settings. A field's docstring is its comment in study.toml and its entry in the reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)
