"""Classic questionnaires to compare with: `random`, `helf` and `maxvol`."""

import numpy as np

from trainer.arms.answers import Answers, IntArray
from trainer.arms.method import Arrays, Parameters, Questionnaire
from trainer.arms.popularity import descending
from trainer.arms.questionnaires.simple import first_askable, rating_entropy
from trainer.arms.training import Training


class Random(Questionnaire):
    """Each user gets their own draw from all askable items, without repeats."""

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        return {"askable": np.flatnonzero(training.askable)}

    def questions(self, answers: Answers) -> IntArray:
        askable = self.arrays["askable"]
        taken = np.searchsorted(askable, answers.items)
        for lot in answers.uniform(min(answers.format.size, len(askable) - answers.asked)).T:
            # Draw a place among the items that are left, and step over the taken ones that come before it.
            place = (lot * (len(askable) - taken.shape[1])).astype(np.intp)
            left_before = np.sort(taken) - np.arange(taken.shape[1])
            taken = np.column_stack([taken, place + np.count_nonzero(left_before <= place[:, None], axis=1)])
        questions: IntArray = askable[taken[:, answers.asked :]]
        return questions


class Helf(Questionnaire):
    """Rashid, Karypis and Riedl (2008): the harmonic mean of an item's entropy and the logarithm of its frequency.

    Both are divided by their greatest possible value. Ties go to the more rated item.
    """

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        users, levels = training.matrix.shape[0], len(np.unique(training.matrix.data))
        entropy = training.common(rating_entropy) / np.log(max(levels, 2))
        frequency = np.log(training.popularity.counts.clip(1)) / np.log(max(users, 2))
        helf = np.divide(2 * entropy * frequency, entropy + frequency, out=np.zeros_like(entropy), where=entropy > 0)
        by_count = training.popularity.by_count
        return first_askable(training, by_count[descending(helf[by_count])])


class MaxVol(Questionnaire):
    """Liu et al. (2011): the k items whose rows span the largest volume in the ratings' k leading singular vectors."""

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        from trainer.models.puresvd import maxvol, puresvd

        askable = np.flatnonzero(training.askable)
        rank = min(training.questions, len(askable), training.matrix.shape[0])
        return {"questions": askable[maxvol(puresvd(training.matrix, rank)[askable])]}
