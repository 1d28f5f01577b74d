"""The analysis of the synthetic export with the paper's counts, from the folder that GSLIM_DATA names."""

import os
from pathlib import Path

from tests.analysis.exports import analyzed, paper_counts, save


def test_it_gives_the_tables_that_the_test_suite_compares_with_the_paper(tmp_path):
    found = analyzed(Path(os.environ["GSLIM_DATA"]) / "paper-tables")
    expected = analyzed(save(tmp_path, paper_counts()))
    assert (found["table4"], found["table5"]) == (expected["table4"], expected["table5"])
