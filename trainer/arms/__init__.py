"""An arm is a format, a questionnaire, a recommender and a length. Answering needs no numerical library but NumPy."""

from trainer.arms.answers import Answers, BoolArray, FloatArray, IntArray
from trainer.arms.arm import Arm, Ranking
from trainer.arms.method import (
    Arrays,
    Learned,
    Method,
    Parameter,
    Parameters,
    Questionnaire,
    Recommender,
    Unsuitable,
    powers_of_two,
)
from trainer.arms.popularity import Popularity, long_tail
from trainer.arms.registry import find_method
from trainer.arms.training import Training

__all__ = [
    "Answers", "Arm", "Arrays", "BoolArray", "FloatArray", "IntArray", "Learned", "Method", "Parameter", "Parameters",
    "Popularity", "Questionnaire", "Ranking", "Recommender", "Training", "Unsuitable", "find_method", "long_tail",
    "powers_of_two",
]  # fmt: skip
