"""An arm is a questionnaire with its recommender. Importing this package, and answering, need NumPy alone."""

from trainer.arms.answers import Answers, BoolArray, FloatArray, IntArray
from trainer.arms.arm import Arm, Ranking
from trainer.arms.method import Arrays, Method, Parameter, Parameters, Unsuitable, powers_of_two
from trainer.arms.popularity import Popularity, long_tail
from trainer.arms.registry import find_method
from trainer.arms.training import Training

__all__ = [
    "Answers", "Arm", "Arrays", "BoolArray", "FloatArray", "IntArray", "Method", "Parameter", "Parameters",
    "Popularity", "Ranking", "Training", "Unsuitable", "find_method", "long_tail", "powers_of_two",
]  # fmt: skip
