"""An export in memory: what the analysis takes in. `study_app.export.read` fills and checks it."""

from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from study_app.tidy.manifest import ExportManifest
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import FEEDBACK_COUNTS, Counts, Tallies, count_ratings

Texts = NDArray[np.str_]
Numbers = NDArray[np.float64]  # NaN where the cell or the whole column is absent
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Labels:
    """A long column of few different texts. Comparing its codes takes a fraction of the time and memory."""

    names: Texts  # sorted and distinct
    codes: NDArray[np.int32]  # each row's place in `names`

    def __getitem__(self, rows: Mask) -> "Labels":
        return Labels(self.names, self.codes[rows])

    def among(self, *names: str) -> Mask:
        return np.isin(self.names, names)[self.codes]

    def at(self, row: int) -> str:
        return str(self.names[self.codes[row]])


@dataclass(frozen=True)
class ParticipantRows:
    participant_id: Texts
    arm: Texts
    status: Texts
    seconds: Numbers
    flags: dict[str, Mask]


@dataclass(frozen=True)
class AnswerRows:
    who: Counts  # the participant's row

    def only(self, chosen: Mask) -> Self:
        return type(self)(**{column.name: getattr(self, column.name)[chosen] for column in fields(self)})


@dataclass(frozen=True)
class RatingRows(AnswerRows):
    position: Counts
    rating: Counts


@dataclass(frozen=True)
class FeedbackRows(AnswerRows):
    recommender: Labels
    rank: Counts
    position: Counts
    item_id: Labels
    counts: Mask  # rows × FEEDBACK_COUNTS
    fallback: Numbers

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


@dataclass(frozen=True)
class TidyTables:
    participants: ParticipantRows
    ratings: RatingRows
    feedback: FeedbackRows
    survey: SurveyRows | None = None
    manifest: ExportManifest | None = None
    titles: dict[str, str] = field(default_factory=dict)  # by item id
    wordings: dict[str, str] = field(default_factory=dict)  # by question id

    @property
    def arms(self) -> list[str]:
        """The arms in the study's order, the empty ones too."""
        declared = list(self.manifest.settings.arms) if self.manifest else []
        return declared or sorted(set(self.participants.arm.tolist()), key=lambda arm: (arm != "gslim", arm))

    def per_participant(self, who: Counts, amounts: Counts | Mask) -> Counts:
        """Sum rows × columns of answers into participants × columns."""
        totals = [np.bincount(who, column, len(self.participants.arm)) for column in amounts.T]
        return np.column_stack(totals).astype(np.int64)

    def tallies(self) -> Tallies:
        """Return the tallies of all participants, whatever their status."""
        ratings, feedback, arm = self.ratings, self.feedback, self.participants.arm
        own, control = feedback.recommender.among(*np.unique(arm)), feedback.recommender.among(CONTROL)
        return Tallies(
            arm,
            self.per_participant(ratings.who, count_ratings(ratings.rating)),
            self.per_participant(feedback.who[own], feedback.counts[own]),
            self.per_participant(feedback.who[control], feedback.counts[control]),
        )
