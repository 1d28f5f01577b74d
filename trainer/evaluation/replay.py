"""Take held-out users through an arm's questionnaire, with the calls that serve participants."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from trainer.arms import Answers, Arm, FloatArray
from trainer.evaluation.metrics import accuracy, look_up
from trainer.evaluation.splits import Newcomers
from trainer.parallel import in_threads, spans
from trainer.progress import Advance

Pool = Literal["all", "long_tail"]
POOLS: tuple[Pool, ...] = ("all", "long_tail")
POOL_NAMES = {"all": "All items", "long_tail": "Long tail"}
BATCHES = 8  # for the threads to share. Not their number, as rounding may depend on the batch
BATCH_SIZES = 128, 512  # the least and the most users


class Checkpoint(NamedTuple):
    """A moment at which a list is made and judged."""

    questions: int
    pool: Pool
    novelty: float | None = None  # in place of the arm's own


Measures = dict[str, FloatArray]  # a value per user


def replay(
    arm: Arm,
    newcomers: Newcomers,
    checkpoints: Sequence[Checkpoint],
    cutoffs: Sequence[int],
    *,
    always_ask: bool = False,
    advance: Advance = lambda _: None,
) -> dict[Checkpoint, Measures]:
    """Return each user's `accuracy` at each checkpoint, and three more measures.

    `known` is the share of questions that they could answer. Of the longest list, `fallback` is the share that
    fell back to gain, and `popularity` the mean number of training ratings of its items.
    A method that ignores answers asks nothing, unless `always_ask` is set, as it is for a study.
    """
    asks = always_ask or arm.method.listens
    rankers = {at: arm if at.novelty is None else replace(arm, novelty=at.novelty) for at in checkpoints}
    size = int(np.clip(len(newcomers) // BATCHES, *BATCH_SIZES))
    parts = [newcomers[span] for span in spans(len(newcomers), size)]
    batches = []
    for number, batch in enumerate(in_threads(lambda part: _replay(arm, part, rankers, cutoffs, asks), parts)):
        batches.append(batch)
        advance(len(parts[number]))
    return {
        checkpoint: {name: np.concatenate([batch[checkpoint][name] for batch in batches]) for name in measures}
        for checkpoint, measures in batches[0].items()
    }


def _replay(
    arm: Arm, newcomers: Newcomers, rankers: Mapping[Checkpoint, Arm], cutoffs: Sequence[int], asks: bool
) -> dict[Checkpoint, Measures]:
    pools = {"long_tail": arm.popularity.long_tail, "all": np.ones_like(arm.popularity.long_tail)}
    answers = Answers.empty(newcomers.seeds)
    results = {}
    for questions in sorted({checkpoint.questions for checkpoint in rankers}):
        while asks and answers.asked < questions:
            items = arm.ask(answers)
            answers = answers.extended(items, look_up(newcomers.known, items[:, None])[:, 0])
        scores = arm.method.scores(answers)
        known = (answers.ratings > 0).mean(axis=1) if answers.asked else np.full(len(answers), np.nan)
        for checkpoint, ranker in rankers.items():
            if checkpoint.questions == questions:
                pool = pools[checkpoint.pool]
                ranking = ranker.rank(scores, answers, pool, max(cutoffs))
                listed = ranking.items >= 0
                results[checkpoint] = accuracy(newcomers.targets, answers.items, pool, ranking.items, cutoffs) | {
                    "known": known,
                    "fallback": ranking.fallback.mean(axis=1),
                    "popularity": (arm.popularity.counts[ranking.items] * listed).sum(1) / listed.sum(1).clip(1),
                }
    return results
