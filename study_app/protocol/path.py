"""What a participant sees next, given what they have answered."""

from collections.abc import Sequence
from random import Random

import numpy as np

from study_app.protocol.lists import merge
from study_app.protocol.steps import Step, outline
from study_app.settings import Settings
from trainer.arms import Answers
from trainer.bundle import Bundle
from trainer.items import Item


class StudyPath:
    def __init__(self, settings: Settings, bundle: Bundle) -> None:
        self.bundle = bundle
        self.outline = outline(settings)
        self.list_length = settings.protocol.recommendations
        self.columns = {item.id: column for column, item in enumerate(bundle.items)}

    def item(self, item_id: str) -> Item:
        return self.bundle.items[self.columns[item_id]]

    def steps_to_add(self, arm: str, seed: int, steps: Sequence[Step], done: int) -> list[Step]:
        """Return the steps to store so that step number `done` exists. The recommendations are all chosen at once."""
        if done == len(self.outline) or any(step.number == done for step in steps):
            return []
        step = self.outline[done]
        match step.kind:
            case "question":
                column = self.bundle.arms[arm].ask(self._answers(steps, seed))[0]
                return [step._replace(item_id=self.bundle.items[column].id)]
            case "recommendation":
                return self._recommendations(arm, seed, steps)
            case "check":
                return [step._replace(instructed=Random(seed + done).randint(1, 5))]
            case _:
                return [step]

    def _answers(self, steps: Sequence[Step], seed: int) -> Answers:
        questions = [step for step in steps if step.kind == "question"]
        return Answers(
            items=np.array([[self.columns[str(step.item_id)] for step in questions]], dtype=np.int64),
            ratings=np.array([[step.rating for step in questions]], dtype=np.float32),
            seeds=np.array([seed], dtype=np.uint64),
        )

    def _recommendations(self, arm: str, seed: int, steps: Sequence[Step]) -> list[Step]:
        answers = self._answers(steps, seed)
        own = self.bundle.arms[arm].recommend(answers, self.bundle.long_tail, self.list_length)
        entries = merge(own.items[0].tolist(), self.bundle.gain_order, set(answers.items[0].tolist()), Random(seed))
        slots = [step for step in self.outline if step.kind == "recommendation"]
        return [
            slot._replace(
                item_id=self.bundle.items[entry.column].id,
                own_rank=entry.own_rank,
                control_rank=entry.control_rank,
                filler_rank=entry.filler_rank,
                fallback=entry.own_rank is not None and bool(own.fallback[0, entry.own_rank - 1]),
            )
            for slot, entry in zip(slots, entries, strict=True)
        ]
