import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

from trainer.arms import Popularity
from trainer.arms.contract import interview, synthetic_ratings
from trainer.bundle import load_bundle
from trainer.bundle.build import build_bundle
from trainer.datasets.ratings import Ratings
from trainer.errors import InputError
from trainer.evaluation.splits import hold_out
from trainer.items import Credit, Item
from trainer.options.arms import Plan

FIXED = {"gslim": {"parameters": {"l1": 8, "lf": 64}}, "bandit": {"parameters": {"rank": 5, "sigma": 1}}}


def catalogue(folder, users=120, items=40, title="Film"):
    posters = folder / "posters"
    posters.mkdir(exist_ok=True)
    for name in ["logo.svg", "unused.jpg", *(f"{item}.jpg" for item in range(3))]:
        (posters / name).write_text(name)
    return SimpleNamespace(
        ratings=Ratings(csr_array(synthetic_ratings(users, items)), np.arange(users), np.arange(items)),
        items=tuple(Item(str(i), f"{title} {i} é", 2000, "Plot", f"{i}.jpg" if i < 3 else None) for i in range(items)),
        posters=posters,
        credits=(Credit("Thanks", None, "logo.svg"),),
        removed={"too old": 3},
    )


def build(folder, arms=FIXED, inputs=None, seed=0, **data):
    return build_bundle(folder / "bundle", catalogue(folder, **data), Plan(arms=arms, seed=seed), inputs=inputs)


@pytest.fixture
def bundle(tmp_path):
    return build(tmp_path, inputs={"source": "here"})


def test_holds_the_catalogue_and_the_plan(tmp_path, bundle):
    loaded, made = load_bundle(tmp_path / "bundle"), catalogue(tmp_path)
    assert (loaded.items, loaded.credits) == (made.items, made.credits)
    assert sorted(path.name for path in loaded.posters.iterdir()) == ["0.jpg", "1.jpg", "2.jpg", "logo.svg"]
    manifest = loaded.manifest
    assert (manifest.users, manifest.items, manifest.ratings) == (120, 40, made.ratings.matrix.nnz)
    assert (manifest.removed, manifest.inputs) == ({"too old": 3}, {"source": "here"})
    assert manifest.arms["gslim"].parameters == {"l1": 8, "lf": 64}
    assert list(loaded.arms) == ["gslim", "bandit"]
    assert set(loaded.gain_order) == set(np.flatnonzero(loaded.long_tail))


def stand_in_ratings(bundle):
    ratings = np.zeros((len(bundle.stand_ins), len(bundle.items)), np.float32)
    for user, row in enumerate(ratings):
        for item, stars in bundle.stand_ins.ratings(user).items():
            row[item] = stars
    return ratings


def test_stand_ins_are_kept_out_of_training(bundle):
    assert len(bundle.stand_ins) == 12
    everybody, held_out = (Popularity.of(csr_array(m)) for m in (synthetic_ratings(120, 40), stand_in_ratings(bundle)))
    assert np.array_equal(bundle.arms["gslim"].popularity.counts, everybody.counts - held_out.counts)
    assert len(bundle.arms["bandit"].recommender.arrays["users"]) == 108


def test_expected_shares_are_those_of_the_stand_ins(tmp_path):
    bundle = build(tmp_path, {"gslim": FIXED["gslim"], "placebo": {"method": "gain"}})
    for name, arm in bundle.arms.items():
        answers, record = interview(arm, stand_in_ratings(bundle), 10), bundle.manifest.arms[name]
        assert record.expected_known == pytest.approx((answers.ratings > 0).mean())
        assert record.expected_fallback == pytest.approx(arm.recommend(answers, bundle.long_tail, 5).fallback.mean())
        assert not np.isin(answers.items, bundle.gain_order[:5]).any()


def test_the_hash_follows_what_people_see(tmp_path, bundle):
    assert build(tmp_path, inputs={"source": "elsewhere"}).hash == bundle.hash
    novel = FIXED | {"gslim": FIXED["gslim"] | {"novelty": 0.5}}
    others = [build(tmp_path, novel), build(tmp_path, seed=1), build(tmp_path, title="Movie"), bundle]
    assert len({other.hash for other in others}) == 4
    assert len(list((tmp_path / "bundle").iterdir())) == 2  # earlier contents are gone


def test_fixing_the_tuned_values_gives_the_same_bundle(tmp_path):
    tuned = build(tmp_path, {"gslim": {}, "bandit": {}})
    assert tuned.manifest.arms["bandit"].tuned == ("rank", "sigma")
    fixed = {name: {"parameters": record.parameters} for name, record in tuned.manifest.arms.items()}
    assert build(tmp_path, fixed).hash == tuned.hash


@pytest.mark.parametrize("title", ["Film", "Movie"], ids=["same", "changed"])
def test_an_interruption_at_any_step_leaves_a_usable_bundle(tmp_path, monkeypatch, title):
    arms = {"placebo": {"method": "gain"}}
    hashes = {build(tmp_path, arms, title=title).hash, build(tmp_path, arms).hash}
    seen = []

    def checked(function):
        def call(*arguments, **keywords):
            seen.append(load_bundle(tmp_path / "bundle").hash)  # what a kill at this moment would leave
            return function(*arguments, **keywords)

        return call

    for name in ("rename", "replace", "unlink", "rmdir", "fsync"):
        monkeypatch.setattr(os, name, checked(getattr(os, name)))
    build(tmp_path, arms, title=title)
    assert len(seen) > 20
    assert set(seen) == hashes


def test_a_failed_build_leaves_the_earlier_bundle(tmp_path, bundle):
    broken = catalogue(tmp_path, title="Movie")
    (broken.posters / "1.jpg").unlink()
    with pytest.raises(FileNotFoundError):
        build_bundle(tmp_path / "bundle", broken, Plan(arms=FIXED))
    assert load_bundle(tmp_path / "bundle").hash == bundle.hash
    assert len(list((tmp_path / "bundle").iterdir())) == 2


def flip_last_byte(path):
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


@pytest.mark.parametrize("harm", [Path.unlink, flip_last_byte, lambda path: path.write_bytes(b"")])
@pytest.mark.parametrize("name", ["weights.npy", "catalogue.json", "1.jpg"])
def test_damage_is_refused_and_mended_by_building_again(tmp_path, bundle, name, harm):
    harm(next((tmp_path / "bundle").rglob(name)))
    with pytest.raises(InputError, match=rf"damaged.*{name}.*gslim prepare"):
        load_bundle(tmp_path / "bundle")
    build(tmp_path)
    assert load_bundle(tmp_path / "bundle").hash == bundle.hash


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda manifest: manifest | {"format": 3}, "format 3.*Upgrade"),
        (lambda manifest: manifest | {"plan": manifest["plan"] | {"questions": 3}}, "manifest.json has changed"),
        (lambda manifest: [], "damaged"),
    ],
)
def test_a_foreign_manifest_is_refused(tmp_path, bundle, edit, message):
    path = tmp_path / "bundle" / "manifest.json"
    path.write_text(json.dumps(edit(json.loads(path.read_text()))))
    with pytest.raises(InputError, match=message):
        load_bundle(tmp_path / "bundle")


def test_a_missing_bundle_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no bundle.*gslim prepare"):
        load_bundle(tmp_path)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"items": 22}, "too few items.*needs 20"),
        ({"users": 19}, "Only 19 users"),
        ({"arms": {"gslm": {}}}, 'no method "gslm".*gslim'),
        ({"arms": {"gslim": {"parameters": {"l2": 1}}}}, 'no parameter "l2".*l1, lf'),
        ({"arms": {"bandit": {"parameters": {"rank": 2.5}}}}, "whole number"),
        ({"arms": {"bandit": {"parameters": {"sigma": 0}}}}, "at least 0.001"),
        ({"arms": {"bandit": {"parameters": {"rank": 700}}}}, "at most 40"),
        ({"arms": {"gslim": {"parameters": {"l1": 4096}}}}, "only 0 of the 10 items.*Lower l1"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, mistake, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, **mistake)
    assert not (tmp_path / "bundle").exists()


@pytest.mark.parametrize("names", [["gain"], ["filler"], ["../up"], ["a:B"], ["One"], []])
def test_unusable_arm_names_are_refused(names):
    with pytest.raises(ValidationError):
        Plan(arms={name: {"method": "gslim"} for name in names})


OWN_ARM = """
import numpy as np
from trainer.arms import Method

class Nearby(Method):
    @classmethod
    def fit(cls, training, parameters):
        return {"columns": np.arange(training.matrix.shape[1])}

    def scores(self, answers):
        return (answers.ratings[:, :, None] / (1 + abs(answers.items[:, :, None] - self.arrays["columns"]))).sum(1)
"""
WORKER = """
import sys, pathlib, numpy as np
from trainer.arms import Answers
from trainer.bundle import load_bundle

bundle = load_bundle(pathlib.Path(sys.argv[1]))
for arm in bundle.arms.values():
    answers = Answers.empty(np.zeros(1, np.uint64))
    answers = answers.extended(arm.next_page(answers), np.array([4.0]))
    print(arm.recommend(answers, bundle.long_tail, 5).items.shape)
print(sorted(sys.modules.keys() & {"scipy", "numba", "pyarrow", "matplotlib"}))
"""


def test_a_copied_study_with_an_own_arm_is_served_without_the_training_libraries(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (study := tmp_path / "study").mkdir()
    (study / "nearby_arm.py").write_text(OWN_ARM)
    build(study, FIXED | {"pop": {}, "mine": {"method": "nearby_arm:Nearby"}})
    moved = shutil.move(study, tmp_path / "moved")
    worker = subprocess.run([sys.executable, "-c", WORKER, moved / "bundle"], capture_output=True, text=True)
    assert worker.stdout.splitlines() == ["(1, 5)"] * 4 + ["[]"], worker.stderr


@pytest.fixture
def own_study(tmp_path, monkeypatch):
    """A study whose own arm lies in a package, and takes a constant from a module beside it."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "lab").mkdir()
    files = {
        "lab/__init__.py": "",
        "lab/arm.py": f"from lab_constants import K\n{OWN_ARM}",
        "lab_constants.py": "K = 1",
    }
    for name, text in (files | {"analysis.py": ""}).items():
        (tmp_path / name).write_text(text)
    build(tmp_path, {"mine": {"method": "lab.arm:Nearby"}})
    for module in ("lab", "lab.arm", "lab_constants"):
        del sys.modules[module]
    yield tmp_path
    for module in ("lab", "lab.arm", "lab_constants"):
        sys.modules.pop(module, None)


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("K = 2")], ids=["removed", "edited"])
@pytest.mark.parametrize("name", ["lab/arm.py", "lab_constants.py"])
def test_an_own_arms_code_cannot_change_and_the_bundle_holds_the_way_back(own_study, name, harm):
    harm(own_study / name)
    with pytest.raises(InputError, match="since the bundle was built") as refusal:
        load_bundle(own_study / "bundle")
    shutil.copyfile(re.search(r"its copy, (.*\.py)\. ", str(refusal.value))[1], own_study / name)
    (own_study / "analysis.py").write_text("print('No arm imports this.')")
    assert list(load_bundle(own_study / "bundle").arms) == ["mine"]


def test_the_hash_follows_an_own_arms_code(own_study):
    before = load_bundle(own_study / "bundle").hash
    (own_study / "lab_constants.py").write_text("K = 22")
    assert build(own_study, {"mine": {"method": "lab.arm:Nearby"}}).hash != before


def test_built_in_code_is_not_frozen_so_that_an_upgrade_refuses_no_study(tmp_path):
    bundle = build(tmp_path, FIXED | {"example": {"method": "trainer.arms.ease:Ease", "parameters": {"penalty": 9}}})
    assert not [name for name in bundle.manifest.files if name.endswith(".py")]


def test_every_part_of_an_arms_design_enters_the_hash(tmp_path):
    designs = [
        {},
        {"questions": 4},
        {"until_known": 2},
        {"format": "pair"},
        {"format": "grid", "grid_size": 2},
        {"format": "grid", "grid_size": 3},
        {"format": "search"},
        {"format": "search", "favourites": 3},
        {"recommender": ["gain", "itemknn"], "parameters": {"neighbours": 5, "damping": 1}},
    ]
    plans = [Plan(arms={"placebo": {"method": "gain"} | design}, questions=3) for design in designs]
    plans += [plans[0].model_copy(update=change) for change in ({"control": False}, {"pool": "all"})]
    assert len({build_bundle(tmp_path / "bundle", catalogue(tmp_path), plan).hash for plan in plans}) == len(plans)


@pytest.mark.parametrize(("settings", "kept_out"), [({}, False), ({"pool": "all"}, True), ({"control": False}, False)])
def test_the_control_list_follows_the_pool(tmp_path, settings, kept_out):
    plan = Plan(arms={"placebo": {"method": "gain"}}, questions=18, **settings)
    bundle = build_bundle(tmp_path / "bundle", catalogue(tmp_path), plan)
    asked = set(interview(bundle.arms["placebo"], np.zeros((1, 40)), 18).items[0])
    assert (bundle.popularity.gains.argmax() not in asked) == kept_out
    assert asked.isdisjoint(bundle.gain_order[:5]) == plan.control == bool(bundle.manifest.offline_control)


def test_small_posters_are_stored_where_a_page_shows_them(tmp_path, bundle):
    made = catalogue(tmp_path)
    made.items = (replace(made.items[0], small_poster="unused.jpg"), *made.items[1:])
    assert build_bundle(tmp_path / "bundle", made, Plan(arms=FIXED)).hash == bundle.hash
    grid = build_bundle(tmp_path / "bundle", made, Plan(arms={"pop": {"format": "grid", "questions": 1}}))
    assert (grid.posters / grid.items[0].thumbnail).read_text() == "unused.jpg"


def test_a_lists_popularity_and_distances_are_those_of_the_training_ratings(bundle):
    ratings = hold_out(csr_array(synthetic_ratings(120, 40)), seed=0)[0].toarray()[:, [9, 1, 30]]
    popularity, distances = bundle.list_properties(["9", "1", "30"])
    assert popularity == pytest.approx(np.log((ratings > 0).sum(axis=0)))
    assert distances == pytest.approx(squareform(pdist(ratings.T, "cosine")).sum(axis=1) / 2)
