"""An export in memory: what the analysis takes in. `study_app.export.read` fills and checks it."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from study_app.tidy.manifest import ExportManifest
from study_app.tidy.tallies import FEEDBACK_COUNTS, Counts, Numbers

Texts = NDArray[np.str_]
Mask = NDArray[np.bool_]
Selection = Mask | NDArray[np.intp]


@dataclass(frozen=True)
class Labels:
    """A long column of few different texts. Comparing its codes takes a fraction of the time and memory."""

    names: Texts  # sorted and distinct
    codes: NDArray[np.int32]  # each row's place in `names`

    def __getitem__(self, rows: Selection) -> "Labels":
        return Labels(self.names, self.codes[rows])

    def among(self, *names: str) -> Mask:
        return np.isin(self.names, names)[self.codes]

    def at(self, row: int) -> str:
        return str(self.names[self.codes[row]])

    @property
    def texts(self) -> Texts:
        return self.names[self.codes]


@dataclass(frozen=True)
class ParticipantRows:
    participant_id: Texts
    arm: Texts
    kind: Texts  # "real", "simulated", or another kind of record, which counts nowhere
    progress: Texts  # the status, as a real person would have it
    finished: Mask
    under_way: Mask
    seconds: Numbers
    question_seconds: Numbers
    question_pages: Numbers
    flags: dict[str, Mask]

    @property
    def flagged(self) -> Mask:
        return np.asarray(np.any([np.zeros(len(self.arm), bool), *self.flags.values()], axis=0))


@dataclass(frozen=True)
class AnswerRows:
    who: Counts  # the participant's row

    @classmethod
    def empty(cls) -> Self:
        blanks: dict[object, Any] = {Labels: Labels(np.empty(0, str), np.empty(0, np.int32)), Mask: np.empty(0, bool)}
        return cls(**{column.name: blanks.get(column.type, np.empty(0, np.int64)) for column in fields(cls)})

    def only(self, chosen: Selection) -> Self:
        return type(self)(**{column.name: getattr(self, column.name)[chosen] for column in fields(self)})


@dataclass(frozen=True)
class QuestionRows(AnswerRows):
    """The items on the questionnaire's pages."""

    position: Counts  # the page
    item_id: Labels
    seconds: Numbers  # on the whole page

    def first_of_page(self) -> Mask:
        """Select one row of each page. The rows are sorted by participant and page."""
        return np.asarray((np.diff(self.who, prepend=-1) != 0) | (np.diff(self.position, prepend=-1) != 0))


@dataclass(frozen=True)
class RatingRows(QuestionRows):
    rating: Counts


@dataclass(frozen=True)
class ChoiceRows(QuestionRows):
    format: Labels
    chosen: Mask
    equal: Mask  # the page is a pair, and both were liked equally


@dataclass(frozen=True)
class FeedbackRows(AnswerRows):
    recommender: Labels
    rank: Counts
    position: Counts
    item_id: Labels
    counts: Mask  # rows × FEEDBACK_COUNTS
    fallback: Numbers
    popularity: Numbers
    diversity: Numbers

    @property
    def positive(self) -> Mask:
        return self.counts[:, FEEDBACK_COUNTS.index("positive")]

    def of(self, recommender: str) -> Self:
        return self.only(self.recommender.among(recommender))


@dataclass(frozen=True)
class SurveyRows(AnswerRows):
    stage: Labels
    question_id: Labels
    kind: Labels
    answer: NDArray[np.object_]  # typed texts may be long
    value: Numbers

    def of(self, question_id: str) -> Self:
        return self.only(self.question_id.among(question_id))


@dataclass(frozen=True)
class ComparisonRows(AnswerRows):
    question_id: Labels
    recommender: Labels
    chosen: Mask


@dataclass(frozen=True)
class DemographicRows(AnswerRows):
    name: Labels
    value: Labels


@dataclass(frozen=True)
class TidyTables:
    """A table that the export does not have is one without rows."""

    participants: ParticipantRows
    ratings: RatingRows
    choices: ChoiceRows
    feedback: FeedbackRows
    survey: SurveyRows
    comparisons: ComparisonRows
    demographics: DemographicRows
    manifest: ExportManifest | None = None
    titles: dict[str, str] = field(default_factory=dict)  # by item id
    years: dict[str, str] = field(default_factory=dict)  # the same, for the questionnaires' items
    wordings: dict[str, str] = field(default_factory=dict)  # by question id

    def totals(self, who: Counts, amounts: Counts | Numbers | Mask | None = None) -> Numbers:
        """Sum an amount over each participant's rows; without one, count the rows."""
        return np.bincount(who, amounts, len(self.participants.arm)).astype(float)

    def means(self, who: Counts, amounts: Numbers | Mask) -> Numbers:
        """Average over each participant's rows. It is NaN for those who have none, or NaN in one."""
        rows = self.totals(who)
        return self.totals(who, amounts) / np.where(rows > 0, rows, np.nan)
