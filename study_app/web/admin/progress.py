"""How many people are where, per arm."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, compress

from study_app.protocol.steps import Step
from study_app.storage.overview import Alike
from study_app.storage.tidy import FLAGS
from study_app.study import Study
from study_app.tidy.flow import Flow


@dataclass
class Progress:
    """An arm's flow, and how far along their paths its people are."""

    flow: Flow = field(default_factory=Flow)
    stopped_at: Counter[int] = field(default_factory=Counter)  # by the page's number in the arm's outline
    idle_at: Counter[str] = field(default_factory=Counter)  # by the page's name, in the order of the path
    erasures_requested: int = 0
    still_answering: int = 0  # under way, even if excluded

    def remaining(self, pages: int) -> list[int]:
        """How many have not stopped within the first 0, 1, ..., `pages` pages of the outline."""
        behind = accumulate((self.stopped_at[done] for done in range(pages)), initial=0)
        return [self.flow.assigned - people for people in behind]


def progress_of(completed: Alike, others: Alike, study: Study) -> tuple[dict[str, Progress], Progress]:
    """Return each arm's progress and that of all together, from the counts that `storage.overview` gives."""
    by_arm, total, path = {arm: Progress() for arm in study.settings.arms}, Progress(), study.path
    for (arm, *raised), people in completed.items():
        flags = list(compress(FLAGS, raised))
        for each in (by_arm[arm], total):
            each.flow.add("completed", finished=True, under_way=False, flags=flags, people=people)

    idle = []
    for (arm, status, finished, under_way, done, kind, position), people in others.items():
        step = Step(done, kind, position)
        for each in (by_arm[arm], total):
            each.flow.add(status, finished=finished, under_way=under_way, people=people)
        if not finished and not under_way:  # of someone who withdrew, only the number of steps is known
            by_arm[arm].stopped_at[path.place(arm, step) if kind else done] += people
        if status == "in_progress" and not under_way:
            idle.append((done, path.pages[kind].name(step), arm, people))
        if status == "withdrawal_requested":
            total.erasures_requested += people
        if under_way:
            total.still_answering += people
    for _, page, arm, people in sorted(idle):
        for each in (by_arm[arm], total):
            each.idle_at[page] += people
    return by_arm, total
