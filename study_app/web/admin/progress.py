"""How many people are where, per arm."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from operator import itemgetter

from sqlalchemy import Connection, Subquery

from study_app.protocol.steps import Step
from study_app.storage import overview
from study_app.storage.tidy import FLAGS
from study_app.study import Study
from study_app.tidy.flow import Flow


@dataclass
class Progress:
    """An arm's flow, and how far along their paths its people are."""

    flow: Flow = field(default_factory=Flow)
    unfinished_at: Counter[int] = field(default_factory=Counter)  # by the page's number in the arm's outline
    idle_at: Counter[str] = field(default_factory=Counter)  # by the page's name, in the order of the path
    erasures_requested: int = 0

    def reached(self, pages: int) -> list[int]:
        """How many have passed at least 0, 1, ..., `pages` pages of the outline."""
        behind = accumulate((self.unfinished_at[done] for done in range(pages)), initial=0)
        return [self.flow.assigned - people for people in behind]


def progress_of(connection: Connection, who: Subquery, study: Study) -> tuple[dict[str, Progress], Progress]:
    """Return each arm's progress, and that of all together."""
    by_arm, total, path = {arm: Progress() for arm in study.settings.arms}, Progress(), study.path
    for group in overview.headcounts(connection, who):
        status, people = group["progress"], group["people"]
        flags = [name for name in FLAGS if group[f"flag_{name}"]]
        for each in (by_arm[group["arm"]], total):
            each.flow.add(status, finished=group["finished"], under_way=group["under_way"], flags=flags, people=people)
            if status == "withdrawal_requested":
                each.erasures_requested += people
    for arm, done, kind, position, idle, people in sorted(overview.stopping_points(connection, who), key=itemgetter(1)):
        step = Step(done, kind, position)
        by_arm[arm].unfinished_at[path.place(arm, step) if kind else done] += people
        for each in (by_arm[arm], total) if idle else ():
            each.idle_at[path.pages[kind].name(step)] += people
    return by_arm, total
