"""Take held-out users through an arm's questionnaire, with the calls that serve participants."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trainer.arms import Answers, Arm, FloatArray, IntArray
from trainer.evaluation.metrics import accuracy
from trainer.evaluation.splits import Newcomers
from trainer.formats import NONE
from trainer.options.arms import Pool
from trainer.parallel import in_threads, spans
from trainer.progress import Advance

POOLS: tuple[Pool, ...] = ("all", "long_tail")
POOL_NAMES = {"all": "All items", "long_tail": "Long tail"}
BATCHES = 8  # rounding may depend on a batch's size, so this does not follow the number of threads
BATCH_SIZES = 128, 512  # the least and the most users


class Checkpoint(NamedTuple):
    """A moment at which a list is made and judged."""

    questions: int  # pages, or fewer for those whom `until_known` has stopped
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
    """Return each user's `accuracy` at each checkpoint, and four more measures.

    `pages` is how many they answered, and `known` the share of those pages' items that got an answer other than 0.
    Of the longest list, `fallback` is the share that fell back to gain, and `popularity` the mean number of training
    ratings of its items. A recommender that ignores answers asks nothing, unless `always_ask` is set, as for a study.
    """
    asks = always_ask or arm.recommender.listens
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
    answers, lengths = Answers.empty(newcomers.seeds, arm.format), np.zeros(len(newcomers), np.int64)
    results = {}
    for questions in sorted({checkpoint.questions for checkpoint in rankers}):
        while asks and answers.pages < questions and (going_on := ~arm.knows_enough(answers)).any():
            lengths[going_on] += 1
            answers = arm.answer_next_page(answers, newcomers.known)
        given, scores = _score_up_to(arm, answers, lengths)
        known = (given.ratings > 0).sum(axis=1) / np.where(lengths, lengths * arm.format.size, np.nan)
        for checkpoint, ranker in rankers.items():
            if checkpoint.questions == questions:
                pool = arm.popularity.pool(checkpoint.pool)
                ranking = ranker.rank(scores, given, pool, max(cutoffs))
                listed = ranking.items != NONE
                results[checkpoint] = accuracy(newcomers.targets, given.items, pool, ranking.items, cutoffs) | {
                    "pages": lengths.astype(np.float64),
                    "known": known,
                    "fallback": ranking.fallback.mean(axis=1),
                    "popularity": (arm.popularity.counts[ranking.items] * listed).sum(1) / listed.sum(1).clip(1),
                }
    return results


def _score_up_to(arm: Arm, answers: Answers, lengths: IntArray) -> tuple[Answers, FloatArray]:
    """Return the answers that count, and the scores that they lead to.

    A batch is asked in step, so those who stopped early were taken through further pages. These are blanked here.
    """
    if (lengths == answers.pages).all():
        return answers, arm.recommender.scores(answers)
    scores = np.empty((len(answers), len(arm.popularity.counts)))
    for length in np.unique(lengths):
        users = np.flatnonzero(lengths == length)
        scores[users] = arm.recommender.scores(answers.part(users, length))
    counts = np.arange(answers.asked) < lengths[:, None] * arm.format.size
    return replace(answers, items=np.where(counts, answers.items, NONE), ratings=answers.ratings * counts), scores
