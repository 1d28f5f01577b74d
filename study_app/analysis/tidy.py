"""An export in memory: what the analysis takes in. `study_app.export.read` fills and checks it."""

from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from study_app.analysis.manifest import Manifest
from study_app.analysis.options import CONTROL
from study_app.analysis.tallies import Counts, Tallies, count_feedback, count_ratings

Texts = NDArray[np.str_]
Numbers = NDArray[np.float64]  # NaN where the cell or the whole column is absent
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Participants:
    participant_id: Texts
    arm: Texts
    status: Texts
    seconds: Numbers
    flags: dict[str, Mask]


@dataclass(frozen=True)
class Answers:
    who: Counts  # the participant's row

    def only(self, chosen: Mask) -> Self:
        return type(self)(**{column.name: getattr(self, column.name)[chosen] for column in fields(self)})


@dataclass(frozen=True)
class Ratings(Answers):
    position: Counts
    item_id: Texts
    rating: Counts


@dataclass(frozen=True)
class Feedback(Answers):
    recommender: Texts
    rank: Counts
    position: Counts
    item_id: Texts
    known: Counts
    verdict: Texts
    fallback: Numbers


@dataclass(frozen=True)
class Survey(Answers):
    stage: Texts
    question_id: Texts
    kind: Texts
    answer: NDArray[np.object_]  # typed texts may be long
    value: Numbers


@dataclass(frozen=True)
class TidyTables:
    participants: Participants
    ratings: Ratings
    feedback: Feedback
    survey: Survey | None = None
    manifest: Manifest | None = None
    titles: dict[str, str] = field(default_factory=dict)  # by item id
    wordings: dict[str, str] = field(default_factory=dict)  # by question id

    @property
    def arms(self) -> list[str]:
        """The arms in the study's order, the empty ones too."""
        declared = list(self.manifest.settings.arms) if self.manifest else []
        return declared or sorted(set(self.participants.arm.tolist()), key=lambda arm: (arm != "gslim", arm))

    def per_participant(self, who: Counts, amounts: Counts) -> Counts:
        """Sum rows × columns of answers into participants × columns."""
        totals = np.zeros((len(self.participants.arm), *amounts.shape[1:]), np.int64)
        np.add.at(totals, who, amounts)
        return totals

    def tallies(self) -> Tallies:
        """Return the tallies of all participants, whatever their status."""
        ratings, feedback, arm = self.ratings, self.feedback, self.participants.arm
        counts = count_feedback(feedback.known, feedback.verdict)
        own, control = feedback.recommender == arm[feedback.who], feedback.recommender == CONTROL
        return Tallies(
            arm,
            self.per_participant(ratings.who, count_ratings(ratings.rating)),
            self.per_participant(feedback.who[own], counts[own]),
            self.per_participant(feedback.who[control], counts[control]),
        )
