"""What the recommenders showed: overlap, fallbacks, coverage, offline scores, and whether an item's place matters."""

from dataclasses import dataclass

import numpy as np

from study_app.analysis.stats.estimates import Ratio
from study_app.analysis.stats.inference import Pooled, Rule, pooled
from study_app.settings.outcomes import AnalysisPlan
from study_app.tidy.arrays import FeedbackRows, Mask, TidyTables
from study_app.tidy.manifest import BundleFacts, OfflineScore
from study_app.tidy.measures import MEASURES
from study_app.tidy.names import CONTROL, further
from study_app.tidy.numbers import capitalised
from study_app.tidy.tallies import Counts

MOST_SHOWN = 3


@dataclass(frozen=True)
class Favourite:
    title: str
    shown: int
    positive: int


@dataclass(frozen=True)
class Lists:
    overlap: Pooled | None  # entries that were in the control list too
    fallback: Pooled | None
    distinct_items: int | None
    coverage: float | None  # distinct_items as a share of the catalogue
    most_shown: list[Favourite]


@dataclass(frozen=True)
class Trend:
    """The change in positive feedback from one page to the next, within participants."""

    slope: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class Positions:
    trend: Trend
    positive_by_position: dict[int, Pooled]
    positive_by_rank: dict[str, dict[int, Pooled]]
    known_by_question: dict[str, dict[int, Pooled]]


def lists(tables: TidyTables, plan: AnalysisPlan, feedback: FeedbackRows, recommender: str) -> Lists:
    entries = feedback.of(recommender)
    overlap = fallback = None
    if recommender != CONTROL:
        both = np.isin(_person_and_item(entries), _person_and_item(feedback.of(CONTROL)), assume_unique=True)
        overlap = _share(entries.who, both) if CONTROL in plan.recommenders else None
        recorded = entries.only(~np.isnan(entries.fallback))
        fallback = _share(recorded.who, recorded.fallback == 1)
    ids, item = entries.item_id.names, entries.item_id.codes
    shown, positive = np.bincount(item), np.bincount(item, entries.positive)
    distinct = int(np.count_nonzero(shown))
    most_shown = [
        Favourite(title(tables, plan, ids[top]), int(shown[top]), int(positive[top]))
        for top in np.argsort(-shown, kind="stable")[: min(MOST_SHOWN, distinct)]
    ]
    bundle = tables.manifest.bundle if tables.manifest else None
    coverage = distinct / bundle.items if bundle and bundle.items and distinct else None
    return Lists(overlap, fallback, distinct or None, coverage, most_shown)


def title(tables: TidyTables, plan: AnalysisPlan, item_id: str) -> str:
    return tables.titles.get(item_id) or f"{capitalised(plan.design.study.item)} {item_id}"


def dated_title(tables: TidyTables, plan: AnalysisPlan, item_id: str) -> str:
    year = tables.years.get(item_id)
    return f"{title(tables, plan, item_id)} ({year})" if year else title(tables, plan, item_id)


def offline_scores(bundle: BundleFacts | None, plan: AnalysisPlan) -> dict[str, OfflineScore]:
    """Return what `prepare` measured on held-out users, under the lists' names in the export."""
    if bundle is None:
        return {}
    found = {CONTROL: bundle.offline_control}
    for name, arm in bundle.arms.items():
        own, *others = arm.readers
        found[name] = arm.offline.get(own) or found.get(name) or OfflineScore(ndcg=arm.expected_ndcg)
        found |= {further(name, each): arm.offline.get(each) for each in others}
    return {name: score for name in plan.recommenders if (score := found.get(name)) and score.ndcg is not None}


def positions(tables: TidyTables, counted: Mask, feedback: FeedbackRows, rule: Rule) -> Positions:
    pages = _once_per_page(feedback)
    by_rank, by_question = {}, {}
    for name in rule.plan.recommenders:
        entries = feedback.of(name)
        by_rank[name] = _shares_by(entries.rank, entries.who, entries.positive)
    for arm in rule.plan.having(MEASURES["known"]):
        ratings = tables.ratings.only((counted & (tables.participants.arm == arm))[tables.ratings.who])
        by_question[arm] = _shares_by(ratings.position, ratings.who, ratings.rating > 0)
    by_position = _shares_by(pages.position, pages.who, pages.positive)
    return Positions(_trend(pages, rule), by_position, by_rank, by_question)


def _trend(pages: FeedbackRows, rule: Rule) -> Trend:
    """Fit one slope, and an intercept per participant. That slope is a ratio of sums like any other figure."""
    _, person = np.unique(pages.who, return_inverse=True)
    offset = pages.position - (np.bincount(person, pages.position) / np.bincount(person))[person]
    estimate = Ratio(np.bincount(person, offset * pages.positive), np.bincount(person, offset**2)).estimate()
    if estimate is None:
        return Trend()
    reach = rule.margin(estimate)
    low, high = (None, None) if reach is None else (estimate.value - reach, estimate.value + reach)
    return Trend(estimate.value, low, high, rule.p(estimate))


def _once_per_page(feedback: FeedbackRows) -> FeedbackRows:
    first = np.zeros(len(feedback.who), bool)
    page = feedback.who * (feedback.position.max(initial=0) + 1) + feedback.position
    first[np.unique(page, return_index=True)[1]] = True
    return feedback.only(first)


def _person_and_item(feedback: FeedbackRows) -> Counts:
    return feedback.who * len(feedback.item_id.names) + feedback.item_id.codes


def _share(who: Counts, hit: Mask) -> Pooled:
    return pooled(Ratio(np.bincount(who, hit), np.bincount(who)), MEASURES["positive"])


def _shares_by(place: Counts, who: Counts, hit: Mask) -> dict[int, Pooled]:
    return {
        each: _share(who[place == each], hit[place == each]) for each in np.flatnonzero(np.bincount(place)).tolist()
    }
