"""What the analysis reads of an export's manifest.json. Other keys are ignored, and most may be missing."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from trainer.options.arms import ArmOptions, ParameterValue

Block = dict[str, Any]  # of study.toml; settings/outcomes.py reads it with the settings' own model


class ManifestPart(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class StudyWords(ManifestPart):
    title: str = "Recommendation study"
    item: str = "item"
    items: str = "items"


class ProtocolDesign(ManifestPart):
    questions: int = 10
    recommendations: int = 5
    control: bool = True
    long_tail: bool = True
    attention_checks: int = 0
    survey_preset: bool = False


class ArmDesign(ArmOptions):
    model_config = ConfigDict(extra="ignore")

    weight: int = 1
    target: int | None = None


class RecruitmentDesign(ManifestPart):
    platform: str = "none"


class QualityDesign(ManifestPart):
    min_median_seconds: float
    max_failed_checks: int | None = None


class DashboardDesign(ManifestPart):
    hide_outcomes: bool = False


class Design(ManifestPart):
    """The study's settings."""

    study: StudyWords = StudyWords()
    ratings: Block = {}
    protocol: ProtocolDesign = ProtocolDesign()
    arms: dict[str, ArmDesign] = {}
    recruitment: RecruitmentDesign = RecruitmentDesign()
    quality: QualityDesign | None = None
    dashboard: DashboardDesign = DashboardDesign()
    analysis: Block = {}
    before: tuple[Block, ...] = ()
    between: tuple[Block, ...] = ()
    after: tuple[Block, ...] = ()
    scales: tuple[Block, ...] = ()
    comparison: tuple[Block, ...] = ()


class OfflineScore(ManifestPart):
    """How well a list did for held-out users of the ratings."""

    ndcg: float | None = None
    ndcg_low: float | None = None
    ndcg_high: float | None = None
    pages: float | None = None


class ArmFacts(ManifestPart):
    method: str
    recommenders: tuple[str, ...] = ()  # the arm's own first
    parameters: dict[str, ParameterValue] = {}
    tuned: tuple[str, ...] = ()
    expected_known: float | None = None
    expected_ndcg: float | None = None
    offline: dict[str, OfflineScore] = {}  # by recommender

    @property
    def readers(self) -> tuple[str, ...]:
        """The recommenders' names. A method that reads its own questions lists none, and 0.1.0 has no `offline`."""
        return self.recommenders or tuple(self.offline) or (self.method,)


class BundleFacts(ManifestPart):
    users: int
    items: int
    ratings: int
    arms: dict[str, ArmFacts] = {}
    offline_control: OfflineScore | None = None


class Blinding(ManifestPart):
    hidden_by_design: bool
    revealed_at: str | None = None


class ExportManifest(ManifestPart):
    format: Literal[1, 2] = 1
    state: str
    arms: tuple[str, ...] = ()  # in their order, which tools do not keep among the keys of `settings.arms`
    joined_after_closing: int = 0
    test_records: int = 0
    outcomes: Blinding | None = None
    max_failed_checks: int | None = None  # as in force, which a platform's rules may have raised
    software: str | None = None
    exported_at: str | None = None
    settings_hash: str | None = None
    bundle_hash: str | None = None
    settings: Design = Design()
    bundle: BundleFacts | None = None
