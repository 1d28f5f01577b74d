"""One arm for a product or a study: item ids in, item ids out. The caller keeps the answers.

    onboarding = Onboarding.load("my-study", arm="gslim")
    answers = []
    while page := onboarding.ask(answers, seed=7):
        answers.append({"items": page.items, "answer": ...})
    onboarding.recommend(answers, n=5)

Loading and answering need no numerical library but NumPy. An instance keeps nothing about users, and threads may
share it.
"""

import shutil
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from numbers import Integral
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
from pydantic import ValidationError

from trainer.arms import Answers
from trainer.arms.answers import lots
from trainer.arms.registry import BUILT_IN, SEARCH, reference
from trainer.bundle import Bundle, load_bundle
from trainer.bundle.load import read_manifest
from trainer.bundle.manifest import MANIFEST
from trainer.bundle.own_code import lies_in, own_sources
from trainer.bundle.write import write_bundle
from trainer.errors import InputError, first_problem
from trainer.formats import NONE, Answer, Search
from trainer.formats.coding import AnsweredPages, InvalidAnswer, code_answers
from trainer.items import Item
from trainer.options.arms import RESERVED_NAMES, ArmOptions, FormatName, Plan, Pool
from trainer.outputs import writing

__all__ = ["InvalidAnswer", "Onboarding", "Page", "Recommendation"]

BUNDLE = "bundle"  # the folder in a study, and in a saved onboarding
LIST_LENGTH = 10
SEEDS = 2**64
SHUFFLING = 1 << 62  # where the lots for a page's order start in a seed's sequence, far from those that arms draw
NOT_ASKED = (
    "This arm does not ask about some of these items. They are left out of the list, but their answers may not count. "
    'To read answers about any item, use format="search".'
)


@dataclass(frozen=True)
class Page:
    format: FormatName
    items: list[str]  # in the order to show them; none for a search
    number: int  # from 1


@dataclass(frozen=True)
class Recommendation:
    item: str
    rank: int  # from 1
    fallback: bool  # the recommender had no positive score left, and the item follows in gain order


class Onboarding:
    def __init__(self, bundle: Bundle, arm: str) -> None:
        self._bundle, self._readers, self._arm = bundle, bundle.readers[arm], bundle.arms[arm]
        self.name = arm
        self.format = self._arm.format.name
        self.page_size = self._arm.format.size  # the items that a page shows, or a search may name
        self.pages = bundle.manifest.plan.pages(arm)  # at most
        self.until_known = self._arm.until_known
        self.recommenders = tuple(self._readers)  # the arm's own first
        self.counts = bundle.popularity.counts  # of training ratings, in the order of `items`
        self.credits = bundle.credits
        self.posters = bundle.posters  # the folder of each item's `poster` and `small_poster`

    @classmethod
    def load(cls, path: str | Path, arm: str | None = None) -> Self:
        """Open an arm of a prepared study, or a folder that `save` wrote. A single arm need not be named.

        "ARM/RECOMMENDER", as a report names a further list, opens the arm with that recommender alone.
        """
        folder = Path(path).expanduser() / BUNDLE
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{path} is neither a study after `gslim prepare` nor a folder that `save` wrote.")
        arms = read_manifest(folder).arms
        lists = [*arms, *(f"{name}/{each}" for name, record in arms.items() for each in record.recommenders[1:])]
        if arm is None and len(arms) == 1:
            arm = lists[0]
        if arm is None or arm not in lists:
            problem = "has several arms" if arm is None else f'has no arm "{arm}"'
            raise InputError(f"{path} {problem}. Name one of {', '.join(lists)}.")
        name, _, recommender = arm.partition("/")
        bundle = load_bundle(folder, only=[name])
        return cls(bundle.only(name, recommender) if recommender else bundle, name)

    @classmethod
    def fit(
        cls,
        ratings: Any,
        method: str | type | None = None,
        *,
        recommender: str | type | Sequence[str | type] | None = None,
        pool: Pool = "all",
        n: int = LIST_LENGTH,
        seed: int = 0,
        **options: Any,
    ) -> Self:
        """Tune and fit one arm on a source of ratings or a data frame, for lists of `n` items from `pool`.

        `options` are the keys of [arms.NAME] in study.toml, such as `format` and `questions`, and those of [ratings],
        such as `feedback` and `user_column`. `show` lists further columns to keep. The method is "gslim" by default.
        """
        from trainer.bundle.build import train_bundle
        from trainer.bundle.trial import try_arm
        from trainer.catalogue import plain_catalogue
        from trainer.evaluation.recipe import Recipe
        from trainer.options.data import RatingsOptions

        reading_keys = [*RatingsOptions.model_fields, "show"]
        reading = {key: options.pop(key) for key in reading_keys if key in options}
        if unknown := options.keys() - ArmOptions.model_fields.keys():
            known = ", ".join([*ArmOptions.model_fields, "pool", "n", "seed", *reading_keys[1:]])
            raise InputError(f'There is no option "{unknown.pop()}". The options are {known}.')
        method = reference(method or (SEARCH if options.get("format") == "search" else "gslim"))
        name = method if method in BUILT_IN and method not in RESERVED_NAMES else "own"
        if recommender is not None:
            named = [recommender] if isinstance(recommender, str | type) else recommender
            options["recommender"] = [reference(each) for each in named]
        try:
            arm = ArmOptions(method=method, **options)
            plan = Plan(arms={name: arm}, recommendations=_checked_length(n), seed=seed, control=False, pool=pool)
        except ValidationError as error:
            keys, problem = first_problem(error)
            raise InputError(f"Cannot use {keys[0] if keys else 'these options'}: {problem}.") from error
        recipe = Recipe.of(name, arm, Path.cwd())  # a mistake shows before the ratings are read
        bundle = train_bundle(plain_catalogue(ratings, **reading), plan, Path.cwd())
        if recipe.pairing.has_own_code:
            with recipe.explaining_errors():
                try_arm(bundle, name)
        return cls(bundle, name)

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write this arm, its items and any own code to a folder. It replaces only what `save` wrote before."""
        bundle = self._bundle.only(self.name)
        sources = own_sources(bundle)
        with writing(Path(path).expanduser(), "save", folder=True, force=force) as draft:
            write_bundle(draft / BUNDLE, bundle, sources)
            for module, file in sources.items():
                if lies_in(bundle.beside, module, file):
                    copy = draft / file.relative_to(bundle.beside.resolve())
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, copy)

    @cached_property
    def items(self) -> Mapping[str, Item]:
        """Each item's title and other details, by its id."""
        return {item.id: item for item in self._bundle.items}

    def ask(self, answers: AnsweredPages, seed: int = 0) -> Page | None:
        """Return the next page, or None when the arm has asked enough. The seed also shuffles the page's items."""
        given = self._coded(answers, seed)
        if given.pages >= self.pages or self._arm.knows_enough(given)[0]:
            return None
        if isinstance(given.format, Search):
            return Page(self.format, [], given.pages + 1)
        columns = self._arm.next_page(given)[0]
        if len(columns) > 1:
            columns = columns[np.argsort(lots(given.seeds, SHUFFLING + columns))]
        return Page(self.format, self._ids(columns), given.pages + 1)

    def recommend(
        self,
        answers: AnsweredPages,
        n: int = LIST_LENGTH,
        pool: Pool = "all",
        recommender: str | None = None,
        seed: int = 0,
    ) -> list[str]:
        """Return the ids of the best n items that were not shown or named, or fewer if the pool runs out."""
        return [entry.item for entry in self.ranked(answers, n, pool, recommender, seed)]

    def ranked(
        self,
        answers: AnsweredPages,
        n: int = LIST_LENGTH,
        pool: Pool = "all",
        recommender: str | None = None,
        seed: int = 0,
    ) -> list[Recommendation]:
        """`recommend`, with each item's rank and whether it is a fallback."""
        if recommender not in (None, *self.recommenders):
            raise InvalidAnswer("recommender", f"Give one of {', '.join(self.recommenders)}.")
        arm, allowed = (
            self._readers[recommender or self.recommenders[0]],
            self._arm.popularity.pool(_checked_pool(pool)),
        )
        given = self._coded(answers, seed)
        if self._fixed_questions and not self._fixed_questions.issuperset(given.items[given.ratings > 0].tolist()):
            warnings.warn(NOT_ASKED, stacklevel=2)
        ranking = arm.recommend(given, allowed, min(_checked_length(n), len(allowed)))
        entries = zip(self._ids(ranking.items[0]), ranking.fallback[0].tolist(), strict=False)
        return [Recommendation(item, rank, fallback) for rank, (item, fallback) in enumerate(entries, 1)]

    def gain_order(self, pool: Pool = "all") -> list[str]:
        """Return the pool's items as the paper's `gain` ranks them, which is the same for everybody."""
        return self._ids(self._arm.popularity.by_gain(_checked_pool(pool)))

    def shown(self, answers: AnsweredPages) -> set[str]:
        """Return the ids of all items that were shown or named."""
        return set(self._ids(self._coded(answers).items[0]))

    def check(self, answers: AnsweredPages) -> None:
        """Raise `InvalidAnswer` unless `ask` and `recommend` can use these answers."""
        self._coded(answers)

    def answer_as(self, page: Page, stars: Mapping[str, float], seed: int = 0) -> Answer:
        """Return the answer that offline evaluation assumes of a user who has these ratings, by item id."""
        format, items = self._arm.format, page.items
        if isinstance(format, Search):
            rated = [item for item, rating in stars.items() if rating and item in self.items]
            columns = np.array([self._bundle.columns[item] for item in rated], np.int64)
            ratings, draws = np.array([stars[item] for item in rated]), lots(_seeds(seed), columns)
            items = self._ids(format.favourites(1, np.zeros_like(columns), columns, ratings, draws)[0])
        coded = format.respond(np.array([stars.get(item, 0) for item in items], np.float32))
        return format.decode(dict(zip(items, coded.tolist(), strict=True)))

    @cached_property
    def _fixed_questions(self) -> set[int]:
        """The columns that everybody is asked about, or none if they depend on the user."""
        if not self._arm.questionnaire.is_fixed or self.format == "search":
            return set()
        answers = Answers.empty(_seeds(0), self._arm.format)
        for _ in range(self.pages):
            answers = answers.extended(self._arm.next_page(answers), np.zeros((1, self.page_size)))
        return set(answers.items[0].tolist())

    def _ids(self, columns: np.ndarray) -> list[str]:
        items = self._bundle.items
        return [items[column].id for column in columns.tolist() if column != NONE]

    def _coded(self, answers: AnsweredPages, seed: int = 0) -> Answers:
        entries = code_answers(answers, self._arm.format, self._bundle.columns, self.pages)
        items = np.array([[column for column, _ in entries]], np.int64)
        ratings = np.array([[code for _, code in entries]], np.float32)
        return Answers(items, ratings, _seeds(seed), format=self._arm.format)

    def _facts(self) -> dict[str, str]:
        manifest = self._bundle.manifest
        record, plan = manifest.arms[self.name], manifest.plan
        length = str(self.pages) + (f", or until {self.until_known} items are known" if self.until_known else "")
        facts = {
            "Questionnaire": record.method,
            "Format": self.format + (f" of {self.page_size}" if self.format in ("grid", "search") else ""),
            "Pages": length,
            "Recommender": ", ".join(self.recommenders),
            "Items": f"{manifest.items:,}",
            "Training users": f"{manifest.users - manifest.held_out:,}",
        }
        if record.expected_ndcg is not None:
            label = f"Offline NDCG@{plan.recommendations}, {'all items' if plan.pool == 'all' else 'long tail'}"
            facts[label] = f"{record.expected_ndcg:.3f} on {manifest.held_out:,} held-out users"
        if (page := self.ask([])) and page.items:
            facts["First page"] = "; ".join(self.items[item].title for item in page.items)
        return facts

    def __repr__(self) -> str:
        return f"<Onboarding {self.name}: format={self.format}, pages={self.pages}, items={len(self.items)}>"

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        left = 'style="text-align: left"'
        rows = (
            f"<tr><th {left}>{name}</th><td {left}>{escape(fact)}</td></tr>" for name, fact in self._facts().items()
        )
        return f"<table><caption {left}>Onboarding: {escape(self.name)}</caption>{''.join(rows)}</table>"


def _is_whole(number: object) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool)


def _seeds(seed: int) -> np.ndarray:
    if not _is_whole(seed):
        raise InvalidAnswer("seed", "Give a whole number.")
    return np.array([int(seed) % SEEDS], np.uint64)


def _checked_length(n: int) -> int:
    if not _is_whole(n) or n < 1:
        raise InvalidAnswer("n", "Give a whole number of at least 1.")
    return n


def _checked_pool(pool: Pool) -> Pool:
    if pool not in get_args(Pool):
        raise InvalidAnswer("pool", 'Give "all" or "long_tail".')
    return pool
