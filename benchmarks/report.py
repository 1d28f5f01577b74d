"""Time `gslim analyze` on a simulated export of 10,000 participants, from the start of the process.

python -m benchmarks.report [--participants 10000]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.analysis.exports import manifest, save, simulated, with_extras

# What a researcher would write instead: the primary contrast alone, with clustered errors.
PEER = """
import sys, pandas, statsmodels.formula.api as smf
people, _, rows = (pandas.read_csv(f"{sys.argv[1]}/{name}.csv") for name in ("participants", "ratings", "feedback"))
completed = people.participant_id[people.status == "completed"]
rows = rows[rows.participant_id.isin(completed) & (rows.recommender == rows.arm)]
rows = rows.assign(positive=1.0 * rows.verdict.isin(["good", "very_good"]))
clusters = {"groups": pandas.factorize(rows.participant_id)[0]}
print(smf.ols("positive ~ arm", rows).fit(cov_type="cluster", cov_kwds=clusters).summary())
"""


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=10_000)
    people = parser.parse_args().participants
    with TemporaryDirectory() as folder:
        save(Path(folder), with_extras(simulated(dict.fromkeys(("gslim", "bandit"), people // 2))), manifest())
        runs = {
            "`gslim analyze --out`: the report, all tables and figures": [
                "-m",
                "study_app",
                "analyze",
                folder,
                "--out",
                f"{folder}/report",
            ],
            "`gslim analyze --json`: all numbers": ["-m", "study_app", "analyze", folder, "--json"],
            "pandas and statsmodels: the primary contrast alone": ["-c", PEER, folder],
        }
        print(f"| {people:,} simulated participants | Seconds, median of 3 |\n| --- | --- |")
        for name, arguments in runs.items():
            print(f"| {name} | {sorted(seconds(*arguments) for _ in range(3))[1]:.1f} |")
