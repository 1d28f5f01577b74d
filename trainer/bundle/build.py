"""Tune and fit a study's arms on a catalogue, and freeze the result."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import JsonValue

from trainer.arms import Arm, Arrays, Learned, Training
from trainer.arms.questionnaires.simple import Gain
from trainer.bundle.bundle import Bundle
from trainer.bundle.load import load_bundle
from trainer.bundle.manifest import (
    ITEM_RATINGS,
    POPULARITY,
    STAND_INS,
    ArmRecord,
    Listing,
    Manifest,
    OfflineFigures,
    arm_folder,
)
from trainer.bundle.own_code import own_sources
from trainer.bundle.trial import try_own_arms
from trainer.bundle.write import write_bundle
from trainer.errors import InputError
from trainer.evaluation.intervals import estimate
from trainer.evaluation.recipe import Recipe
from trainer.evaluation.replay import Checkpoint, Measures, replay
from trainer.evaluation.splits import LEAST_USERS, Newcomers, hold_out
from trainer.evaluation.tuning import Aim, Fitted, fit_arms
from trainer.options.arms import Plan
from trainer.progress import task

if TYPE_CHECKING:
    from trainer.catalogue import Catalogue

MOST_STAND_INS = 2000
USERS_FOR_DISTANCES = 20_000  # of more training users, a random sample. Their numbers have to fit 16 bits


def check_plan(folder: Path, plan: Plan) -> list[Recipe]:
    """Refuse unknown methods and parameters. This needs no data, so a caller can do it before building a catalogue."""
    return [Recipe.of(name, options, folder.absolute().parent) for name, options in plan.arms.items()]


def build_bundle(
    folder: Path, catalogue: "Catalogue", plan: Plan, *, inputs: Mapping[str, JsonValue] | None = None
) -> Bundle:
    """Build the bundle in `folder`, in place of any earlier one. `inputs` is recorded, and not hashed."""
    bundle = train_bundle(catalogue, plan, folder.absolute().parent, inputs)
    with task("Writing the bundle"):
        write_bundle(folder, bundle, own_sources(bundle), check=partial(try_own_arms, bundle))
    return load_bundle(folder, verify=False)


def train_bundle(
    catalogue: "Catalogue", plan: Plan, beside: Path, inputs: Mapping[str, JsonValue] | None = None
) -> Bundle:
    """Return a bundle that is not written yet. Own arms' modules may lie in `beside`."""
    recipes = [Recipe.of(name, options, beside) for name, options in plan.arms.items()]
    matrix = catalogue.ratings.matrix
    if matrix.shape[0] < LEAST_USERS:
        raise InputError(
            f"Only {matrix.shape[0]} users have rated the catalogue's items, and training needs {LEAST_USERS}. "
            "Use more ratings, or loosen the catalogue's filters."
        )
    kept, stand_ins = hold_out(matrix, plan.seed, MOST_STAND_INS)
    training = Training(kept, plan.questions, plan.control_length, plan.seed, pools=(plan.pool,), items=catalogue.items)
    _check_items(training, plan)
    fitted = fit_arms(recipes, training, Aim(plan.questions, plan.recommendations, (plan.pool,)))
    control = _measure(Arm.of(Gain(Gain.fit(training, {})), training), stand_ins, plan, pages=0)
    manifest = Manifest(
        plan=plan,
        users=matrix.shape[0],
        items=matrix.shape[1],
        ratings=matrix.nnz,
        held_out=len(stand_ins),
        arms={recipe.name: _record(recipe, fitted[recipe.name], stand_ins, plan) for recipe in recipes},
        offline_control=_figures(control, stand_ins, plan) if plan.control else None,
        removed=dict(catalogue.removed),
        inputs=dict(inputs or {}),
        files={},
    )
    known = stand_ins.known
    stored: dict[str, Learned] = {
        POPULARITY: {"counts": training.popularity.counts, "gains": training.popularity.gains},
        STAND_INS: {"starts": known.indptr, "items": known.indices, "stars": known.data},
        ITEM_RATINGS: _item_ratings(training),
        **{arm_folder(name, part): each for name, arm in fitted.items() for part, each in arm.learned.items()},
    }
    items = catalogue.items
    if all(options.format in ("rating", "pair") for options in plan.arms.values()):  # these show no small posters
        items = tuple(replace(item, small_poster=None) for item in items)
    return Bundle(
        manifest, Listing(items=items, credits=catalogue.credits), catalogue.posters, stored, beside, plan.arms
    )


def _check_items(training: Training, plan: Plan) -> None:
    """Even if every question is from the pool, all of a participant's lists must be left in it without overlap."""
    available = len(training.popularity.by_gain(plan.pool))
    for name, options in plan.arms.items():
        if options.format == "pair" and (taken := {item.id for item in training.items} & {"equal", "neither"}):
            raise InputError(f'An item has the id "{taken.pop()}", which is an answer to a pair. Give it another id.')
        asked = plan.pages(name) * options.page_size
        listed = max(1, len(options.recommenders)) * plan.recommendations + plan.control_length
        if available < asked + listed:
            where = "are in the long tail" if plan.pool == "long_tail" else "can be used"
            raise InputError(
                f"The catalogue has too few items: {available} of its {training.matrix.shape[1]} {where}, and the arm "
                f'"{name}" asks about {asked} and then recommends {listed}, so it needs {asked + listed}. Loosen the '
                "catalogue's filters, add items, or use fewer or smaller pages, or fewer recommendations."
            )


def _record(recipe: Recipe, fitted: Fitted, stand_ins: Newcomers, plan: Plan) -> ArmRecord:
    with recipe.explaining_errors():
        measures = {name: _measure(arm, stand_ins, plan, plan.pages(recipe.name)) for name, arm in fitted.arms.items()}
    offline = {name: _figures(each, stand_ins, plan) for name, each in measures.items()}
    pairing, own = recipe.pairing, next(iter(fitted.arms))
    return ArmRecord(
        method=pairing.method,
        recommenders=tuple(fitted.arms) if len(pairing.parts) > 1 or pairing.options.recommenders else (),
        parameters=fitted.parameters,
        tuned=tuple(recipe.tuned),
        novelty=fitted.arm.novelty,
        expected_known=float(measures[own]["known"].mean()),
        expected_knew_none=float((measures[own]["known"] == 0).mean()),
        expected_fallback=float(measures[own]["fallback"].mean()),
        expected_ndcg=offline[own].ndcg,
        offline=offline,
    )


def _measure(arm: Arm, stand_ins: Newcomers, plan: Plan, pages: int) -> Measures:
    end = Checkpoint(pages, plan.pool)
    return replay(arm, stand_ins, [end], [plan.recommendations], always_ask=True)[end]


def _figures(measures: Measures, stand_ins: Newcomers, plan: Plan) -> OfflineFigures:
    n = plan.recommendations
    ndcg, precision = (estimate(measures[f"{name}@{n}"], stand_ins.rows) for name in ("ndcg", "precision"))
    return OfflineFigures(
        ndcg=ndcg.value,
        ndcg_low=ndcg.low,
        ndcg_high=ndcg.high,
        precision=precision.value,
        pages=float(measures["pages"].mean()),
        users=ndcg.users,
    )


def _item_ratings(training: Training) -> Arrays:
    """The training users' ratings, item by item. The users are shuffled, and have no ids."""
    users = np.random.default_rng(training.seed).permutation(training.matrix.shape[0])[:USERS_FOR_DISTANCES]
    by_item = training.matrix[users].tocsc()
    return {"starts": by_item.indptr, "users": by_item.indices.astype(np.uint16), "stars": by_item.data}
