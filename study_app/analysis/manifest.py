"""What the analysis reads of an export's manifest.json. Other keys are ignored, so old exports stay readable."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from study_app.settings.analysis import AnalysisOptions


class Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class About(Part):
    title: str = "Recommendation study"
    items: str = "items"


class Protocol(Part):
    questions: int
    recommendations: int
    attention_checks: int = 0


class Arm(Part):
    weight: int = 1
    target: int | None = None
    novelty: float = 0


class Recruitment(Part):
    platform: str = "none"


class Quality(Part):
    min_median_seconds: float
    max_failed_checks: int


class Question(Part):
    id: str
    options: tuple[str, ...] = ()


class Settings(Part):
    study: About = About()
    ratings: dict[str, Any] = {}
    protocol: Protocol | None = None
    arms: dict[str, Arm] = {}
    recruitment: Recruitment = Recruitment()
    quality: Quality | None = None
    analysis: AnalysisOptions = AnalysisOptions()
    before: tuple[Question, ...] = ()
    after: tuple[Question, ...] = ()


class TrainedArm(Part):
    method: str
    parameters: dict[str, float] = {}
    tuned: tuple[str, ...] = ()


class Bundle(Part):
    users: int
    items: int
    ratings: int
    arms: dict[str, TrainedArm] = {}


class Manifest(Part):
    format: Literal[1] = 1
    state: str
    joined_after_closing: int = 0
    software: str | None = None
    exported_at: str | None = None
    settings_hash: str | None = None
    bundle_hash: str | None = None
    settings: Settings = Settings()
    bundle: Bundle | None = None
