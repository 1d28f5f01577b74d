"""What the analysis reads of an export's manifest.json. Other keys are ignored, so old exports stay readable."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class StudyWords(Part):
    title: str = "Recommendation study"
    items: str = "items"


class ProtocolDesign(Part):
    questions: int
    recommendations: int
    attention_checks: int = 0


class ArmDesign(Part):
    weight: int = 1
    target: int | None = None
    novelty: float = 0


class RecruitmentDesign(Part):
    platform: str = "none"


class QualityDesign(Part):
    min_median_seconds: float
    max_failed_checks: int


class Question(Part):
    id: str
    options: tuple[str, ...] = ()


class Design(Part):
    study: StudyWords = StudyWords()
    ratings: dict[str, Any] = {}
    protocol: ProtocolDesign | None = None
    arms: dict[str, ArmDesign] = {}
    recruitment: RecruitmentDesign = RecruitmentDesign()
    quality: QualityDesign | None = None
    analysis: dict[str, Any] = {}
    before: tuple[Question, ...] = ()
    after: tuple[Question, ...] = ()


class TrainedArm(Part):
    method: str
    parameters: dict[str, float] = {}
    tuned: tuple[str, ...] = ()


class BundleFacts(Part):
    users: int
    items: int
    ratings: int
    arms: dict[str, TrainedArm] = {}


class ExportManifest(Part):
    format: Literal[1] = 1
    state: str
    joined_after_closing: int = 0
    software: str | None = None
    exported_at: str | None = None
    settings_hash: str | None = None
    bundle_hash: str | None = None
    settings: Design = Design()
    bundle: BundleFacts | None = None
