"""R_Gain: the same list for everybody."""

import numpy as np

from trainer.arms.answers import Answers, FloatArray
from trainer.arms.method import Arrays, Method, Parameters
from trainer.arms.training import Training


class Gain(Method):
    """Items in order of Σ_u (2^x_ui − 1). In a study it asks about the most rated items, and ignores the answers."""

    listens = False

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        return {"gains": training.popularity.gains}

    def scores(self, answers: Answers) -> FloatArray:
        gains = self.arrays["gains"]
        return np.broadcast_to(gains, (len(answers), len(gains)))
