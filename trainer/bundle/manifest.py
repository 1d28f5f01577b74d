"""The layout of a bundle.

manifest.json           names the contents by their hash; replacing it switches bundles in one step
<hash>/catalogue.json   the items, by column, and the credits
<hash>/posters/
<hash>/popularity/      arrays, one .npy file each
<hash>/stand_ins/
<hash>/item_ratings/    for the distances between items. Nobody sees those, so they are not part of the hash
<hash>/arms/<name>/     the questionnaire; in recommender1/ and so on, each recommender that is fitted apart from it;
                        in files/ under either, an own arm's files
<hash>/code/            own arms' modules, if there are any
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue

from trainer.items import Credit, Item
from trainer.options.arms import ArmOptions, ParameterValue, Plan

FORMAT = 2
MANIFEST = "manifest.json"
CATALOGUE = "catalogue.json"
POSTERS, CODE, ARMS, FILES = "posters", "code", "arms", "files"
POPULARITY, STAND_INS, ITEM_RATINGS = "popularity", "stand_ins", "item_ratings"
HASH_IN_PATH = 16  # digits


def arm_folder(arm: str, part: str) -> str:
    return f"{ARMS}/{arm}/{part}".removesuffix("/")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Listing(Record):
    items: tuple[Item, ...]
    credits: tuple[Credit, ...]

    def as_json(self) -> str:
        """Fields that format 1 lacked are left out where they are empty, so that its catalogues keep their hash."""
        empty = {
            column: {name for name in ("small_poster", "facts") if not getattr(item, name)}
            for column, item in enumerate(self.items)
        }
        return self.model_dump_json(exclude={"items": empty})


class OfflineFigures(Record):
    """How one list does for the held-out users, on the plan's pool and at its length. None where nobody counts."""

    ndcg: float | None
    ndcg_low: float | None  # of a 95% interval
    ndcg_high: float | None
    precision: float | None
    pages: float  # on average
    users: int


class ArmRecord(Record):
    method: str
    recommenders: tuple[str, ...] = ()  # the arm's own first; none if it is the method's own, by default
    parameters: dict[str, ParameterValue]  # as fitted
    tuned: tuple[str, ...]  # the parameters that tuning chose
    novelty: float
    # Measured on the held-out users, who know an item if they rated it:
    expected_known: float  # the share of the items asked about that are rated, picked, chosen or called equal
    expected_knew_none: float  # the share of users with no such item
    expected_fallback: float  # the share of the arm's recommendations that fall back to gain
    expected_ndcg: float | None  # on the plan's pool, at its numbers
    offline: dict[str, OfflineFigures] = {}  # by recommender, the arm's own first


class Manifest(Record):
    format: int = FORMAT
    hash: str = ""
    plan: Plan
    users: int  # of the catalogue, with the held-out ones
    items: int
    ratings: int
    held_out: int
    arms: dict[str, ArmRecord]
    offline_control: OfflineFigures | None = None
    removed: dict[str, int]  # items that each filter took out
    inputs: dict[str, JsonValue]  # the caller's record of the data settings
    files: dict[str, str]  # each file's SHA-256

    def options(self, arm: str) -> ArmOptions:
        """Return the arm's options with the method and the recommenders that it was built with."""
        record = self.arms[arm]
        built = {"method": record.method, "recommender": record.recommenders or None, "novelty": record.novelty}
        return self.plan.arms[arm].model_copy(update=built)

    def content_hash(self) -> str:
        """Hash all that affects what people see. Fixing a parameter at its tuned value changes nothing.

        What format 1 lacked counts only where it differs from its default, so that its bundles keep their hash.
        """
        plan = self.plan.model_dump(include={"questions", "recommendations", "seed"})
        plan |= self.plan.model_dump(include={"control", "pool"}, exclude_defaults=True)
        arms: dict[str, Any] = {}
        for name, record in self.arms.items():
            design = {"format", "questions", "until_known", "grid_size", "favourites"}
            arms[name] = record.model_dump(include={"method", "parameters", "novelty"})
            arms[name] |= record.model_dump(include={"recommenders"}, exclude_defaults=True)
            arms[name] |= self.plan.arms[name].model_dump(include=design, exclude_defaults=True)
        files = {name: digest for name, digest in self.files.items() if not name.startswith(f"{ITEM_RATINGS}/")}
        hashed = {"plan": plan, "arms": arms, "files": files}
        return hashlib.sha256(json.dumps(hashed, sort_keys=True).encode()).hexdigest()

    def contents(self, folder: Path) -> Path:
        return folder / self.hash[:HASH_IN_PATH]
