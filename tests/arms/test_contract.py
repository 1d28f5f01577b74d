"""Every built-in method keeps the contract, and the contract catches methods that do not."""

import numpy as np
import pytest

from trainer.arms.contract import ArmContract
from trainer.arms.questionnaires.greedy_slim import GreedySlim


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
