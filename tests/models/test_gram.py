import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from tests.models.direct import dense, random_ratings
from trainer.errors import InputError
from trainer.models.gram import ALWAYS_KEPT, Gram


@pytest.mark.parametrize("memory", [0, 2000, 10**6])
def test_rows_are_exact_however_little_is_kept(memory):
    matrix = random_ratings(0, 80, 50)
    gram, expected = Gram(matrix, memory=memory), dense(matrix).T @ dense(matrix)
    wanted = [7, 0, 49, 7, *range(50)]
    assert np.array_equal(gram.rows(wanted), expected[wanted])
    assert np.array_equal(gram.diagonal, expected.diagonal())
    assert gram.above(0).kept.nbytes <= memory
    assert (np.linalg.norm(expected, axis=1) <= gram.norm_bounds).all()


@pytest.mark.parametrize("factor", [1, 0.25, 100])  # the others do not fit a byte when they are doubled
@pytest.mark.parametrize("sparse_cost", [0, 4, 1000])
def test_dense_and_sparse_parts_add_up_wherever_the_border_is(monkeypatch, sparse_cost, factor):
    settings = {"ALL_DENSE_PRODUCTS": 0, "RATINGS_PER_GROUP": 200, "PANEL": 8, "SPARSE_COST": sparse_cost}
    for name, value in settings.items():
        monkeypatch.setattr(f"trainer.models.gram.{name}", value)
    matrix = factor * random_ratings(1, 150, 301)  # some users have more ratings than a group
    assert np.array_equal(Gram(matrix).rows(range(301)), dense(matrix).T @ dense(matrix))


def test_rows_that_are_nearly_empty_are_not_kept():
    matrix = random_array((200, 5000), density=0.005, format="csr", rng=0).sign()
    gram = Gram(matrix)
    assert len(gram.above(0).kept) == ALWAYS_KEPT
    assert np.array_equal(gram.rows(range(0, 5000, 7)), dense(matrix.T[::7] @ matrix))


def test_single_precision_is_used_only_where_it_is_exact():
    assert Gram(random_ratings(2, 30, 10)).dtype == np.float32
    crowded = csr_array(np.full((210_001, 2), 4.5, np.float32))  # four times G is odd, and above 2²⁴
    for matrix in (random_ratings(2, 30, 10, stars="any"), crowded):
        assert Gram(matrix).rows([1])[0] == pytest.approx(dense(matrix).T @ dense(matrix)[:, 1], rel=1e-14)


def test_a_block_leaves_out_only_items_that_stay_below_the_floor():
    matrix = random_ratings(3, 80, 50)
    gram, expected = Gram(matrix), dense(matrix).T @ dense(matrix)
    for floor in (400, 100, 600):
        block = gram.above(floor)
        assert 0 < len(block.items) < 50
        assert np.delete(expected, block.items, axis=0).max() <= floor
        assert np.array_equal(block.rows(np.arange(len(block.items))), expected[np.ix_(block.items, block.items)])


def test_repeated_entries_are_summed_without_changing_the_input():
    matrix = csr_array((np.float32([1, 2, 3]), [1, 0, 1], [0, 3]), shape=(1, 2))
    assert Gram(matrix).diagonal.tolist() == [4, 16]
    assert matrix.nnz == 3


@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_ratings_that_would_break_the_bounds_are_refused(value):
    with pytest.raises(InputError, match="finite ratings of 0 or more"):
        Gram(csr_array(np.float32([[1, value]])))
