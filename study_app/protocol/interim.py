"""The rating format behind `Onboarding`'s face, until the trainer provides it."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from trainer.arms import Answers


def further(arm: str, recommender: str) -> str:
    return f"{arm}/{recommender}"


def score_name(name: str, recommender: str) -> str:
    return f"{recommender}.{name}"


class Onboarding:
    recommenders, until_known, page_size = ("own",), None, 1

    def __init__(self, bundle: Any, arm: str) -> None:
        self.bundle, self.arm, self.pages = bundle, bundle.arms[arm], bundle.manifest.plan.questions
        self.ids = [item.id for item in bundle.items]
        self.columns = {item_id: column for column, item_id in enumerate(self.ids)}

    @classmethod
    def of(cls, bundle: Any, arm: str) -> "Onboarding":
        return cls(bundle, arm)

    def _answers(self, answers: Any, seed: int) -> Answers:
        return Answers(
            items=np.array([[self.columns[each["items"][0]] for each in answers]], dtype=np.int64),
            ratings=np.array([[each["answer"] for each in answers]], dtype=np.float32),
            seeds=np.array([seed], dtype=np.uint64),
        )

    def ask(self, answers: Any, seed: int) -> Any:
        return SimpleNamespace(items=[self.ids[self.arm.ask(self._answers(answers, seed))[0]]])

    def ranked(self, answers: Any, n: int, pool: str, recommender: str | None, seed: int) -> Any:
        own = self.arm.recommend(self._answers(answers, seed), self.bundle.long_tail, n)
        pairs = zip(own.items[0].tolist(), own.fallback[0].tolist(), strict=True)
        return [SimpleNamespace(item=self.ids[column], fallback=fallback) for column, fallback in pairs]

    def shown(self, answers: Any) -> set[str]:
        return {each["items"][0] for each in answers}

    def gain_order(self, pool: str) -> Any:
        return (self.ids[column] for column in self.bundle.gain_order)

    def answer_as(self, page: Any, stars: Any, seed: int) -> Any:
        return stars.get(page.items[0], 0)
