"""Rewrite constraints.txt, and check that it installs from wheels wherever the README says it does.

    pip install uv && python tools/pin_versions.py [--upgrade]

Without --upgrade, the versions that are pinned stay.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
SUPPORTED = {
    "x86_64-manylinux_2_28": PYTHONS,
    "aarch64-manylinux_2_28": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-apple-darwin": PYTHONS[:3],  # Numba has no wheels for Intel Macs after that
}
OLDEST_MACOS = "14.0"


def resolves(*options: str) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "pyproject.toml", "--extra=dev", *options]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    return subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL).returncode == 0


def main() -> None:
    plain_list = "--no-header", "--no-annotate", "--output-file=constraints.txt"
    if not resolves("--universal", f"--python-version={PYTHONS[0]}", *plain_list, *sys.argv[1:]):
        sys.exit(1)
    failures = 0
    for platform, pythons in SUPPORTED.items():
        for python in pythons:
            target = f"--python-platform={platform}", f"--python-version={python}"
            if resolves("--constraint=constraints.txt", "--only-binary=:all:", *target):
                print(f"{platform}, Python {python}: all from wheels")
            else:
                print(f"{platform}, Python {python}: FAILS")
                failures += 1
    sys.exit(f"{failures} combinations lack wheels." if failures else None)


if __name__ == "__main__":
    main()
