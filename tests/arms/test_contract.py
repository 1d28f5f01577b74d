"""Every built-in method keeps the contract, and the contract catches methods that do not."""

from dataclasses import replace

import numpy as np
import pytest

from trainer.arms.contract import ArmContract
from trainer.arms.questionnaires.greedy_slim import GreedySlim
from trainer.arms.recommenders.ease import EaseRecommender
from trainer.arms.registry import RECOMMENDERS


class TestGain(ArmContract):
    method = "gain"


class TestGslim(ArmContract):
    method = "gslim"


class TestBandit(ArmContract):
    method = "bandit"


class TestPop(ArmContract):
    method = "pop"


class TestVar(ArmContract):
    method = "var"


class TestGreedy(ArmContract):
    method = "greedy"


SUITABLE = {"slim": {"l1": 1}, "bandit": {"rank": 5}, "regression": {"rank": 25}}


def contract_for(method, format, recommender=None):
    parameters = SUITABLE.get(recommender, {}) if method != "bandit" else {}
    attributes = {"method": method, "format": format, "recommender": recommender, "parameters": parameters}
    return type("Contract", (ArmContract,), attributes)()


def keep(contract, folder):
    for name in (name for name in vars(ArmContract) if name.startswith("test_")):
        getattr(contract, name)(*([folder] if "stored" in name else []))


@pytest.mark.parametrize("format", ["rating", "grid", "pair", "search"])
@pytest.mark.parametrize("recommender", RECOMMENDERS)
def test_every_recommender_reads_every_format(recommender, format, tmp_path):
    keep(contract_for("search" if format == "search" else "var", format, recommender), tmp_path)


@pytest.mark.parametrize("recommender", [name for name in RECOMMENDERS if name != "bandit"])
def test_every_recommender_reads_questions_that_differ_between_users(recommender, tmp_path):
    contract = contract_for("bandit", "rating", recommender)
    assert len(contract.readable()) > 2 * contract.pages
    keep(contract, tmp_path)


@pytest.mark.parametrize("format", ["grid", "pair"])
@pytest.mark.parametrize("method", ["gain", "pop", "greedy", "bandit", "trainer.arms.ease:Ease"])
def test_simple_methods_ask_in_every_format_that_shows_items(method, format, tmp_path):
    keep(contract_for(method, format), tmp_path)


class ReadsOnlyTheFirstItems(EaseRecommender):
    @classmethod
    def fit(cls, training, parameters):
        return super().fit(replace(training, reach=training.readable[:-1]), parameters)


def test_the_contract_catches_a_recommender_that_passes_over_an_item():
    with pytest.raises(AssertionError, match="changes no score"):
        contract_for(
            "pop", "rating", ReadsOnlyTheFirstItems
        ).test_a_recommender_reads_every_item_that_can_be_asked_about()


class AsksByBatch(GreedySlim):
    def questions(self, answers):
        return np.roll(self.arrays["questions"], len(answers))


class IgnoresSeeds(GreedySlim):
    def questions(self, answers):
        return np.random.default_rng().permutation(self.arrays["questions"])


class WritesToItsArrays(GreedySlim):
    def scores(self, answers):
        self.arrays["weights"][0] *= 1
        return super().scores(answers)


class ScoresNan(GreedySlim):
    def scores(self, answers):
        return super().scores(answers) * np.nan


class RanksBackwards(GreedySlim):
    def scores(self, answers):
        return 1 / (1 + super().scores(answers))


@pytest.mark.parametrize(
    ("broken", "test"),
    [
        (AsksByBatch, "test_a_user_gets_the_same_alone_as_in_a_batch"),
        (IgnoresSeeds, "test_fitting_repeats_and_leaves_the_ratings_alone"),
        (ScoresNan, "test_recommends_a_full_list_after_any_number_of_answers"),
        (RanksBackwards, "test_answers_help"),
    ],
)
def test_the_contract_catches(broken, test):
    contract = type("Contract", (ArmContract,), {"method": broken})()
    with pytest.raises(AssertionError):
        getattr(contract, test)()


def test_the_contract_catches_writes(tmp_path):
    contract = type("Contract", (ArmContract,), {"method": WritesToItsArrays})()
    with pytest.raises(ValueError, match="read-only"):
        contract.test_answers_from_stored_read_only_arrays(tmp_path)
