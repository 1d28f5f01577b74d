"""`gslim`: the paper's questionnaire."""

from collections.abc import Mapping
from typing import ClassVar

from trainer.arms.method import Arrays, Parameter, Parameters, Unsuitable, powers_of_two
from trainer.arms.recommenders.slim import SlimRows
from trainer.arms.training import Training


class GreedySlim(SlimRows):
    """The paper's GSLIM: ask about the rows in the order in which Greedy SLIM fills them."""

    space: ClassVar[Mapping[str, Parameter]] = {
        "l1": Parameter(powers_of_two(0, 19)),
        "lf": Parameter(powers_of_two(0, 19)),
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        from trainer.models.greedy_slim import greedy_slim

        l1, lf = parameters["l1"], parameters["lf"]
        model = greedy_slim(training.gram, l1=l1, lf=lf, rows=training.questions, askable=training.askable)
        if (useful := len(model.questions)) < training.questions:
            raise Unsuitable(
                f"with l1 = {l1:g}, only {useful} of {training.questions} questions tell Greedy SLIM anything. "
                "Lower l1, ask fewer questions or use more ratings."
            )
        return {"questions": model.questions, "weights": model.weights}
