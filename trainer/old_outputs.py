"""Telling the outputs of release 0.1.0, which kept no record of them, by what they hold."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from zipfile import BadZipFile, ZipFile

WRITING_SECONDS = 2  # a file that is this much younger than a run's last one was changed afterwards
PAYMENTS = (
    "\ufeffrecruitment_id,own_code,status,finished_at,seconds,failed_checks\n"
    r"([^,\n]*,\w*,(completed|excluded),[\d-]+T[\d:.]+Z,-?\d+\.\d{3},\d*\n)*"
)
EVALUATE_NAMES = (
    r"data|results|set_aside_results|differences|answers|novelty|parameters|tuning|tuning-[\w-]+|table[123]"
    r"|figure[12](-set-aside)?"
)
TOPN_NAMES = r"results|differences|fits|tuning|grid|grid-(binary|ratings)|summary|(hr-|arhr-)?by-n|by-rating|times"


def written_without_record(place: Path, command: str) -> list[Path]:
    """The files at `place` that `command` wrote, and that show no sign of a change since."""
    try:
        return _FINDERS[command](place) if command in _FINDERS else []
    except (OSError, ValueError, LookupError, TypeError, BadZipFile):
        return []  # what cannot be read as an output is not one


def _export(folder: Path) -> list[Path]:
    if "bundle_hash" not in json.loads((folder / "manifest.json").read_bytes()):
        return []
    tables = [each["path"] for each in json.loads((folder / "datapackage.json").read_bytes())["resources"]]
    return _unchanged(folder, [*tables, "codebook.csv", "manifest.json", "datapackage.json"], folder / "manifest.json")


def _payments(file: Path) -> list[Path]:
    return [file] if re.fullmatch(PAYMENTS, file.read_text(encoding="utf-8")) else []


def _report(place: Path) -> list[Path]:
    if place.is_file():
        return [place] if b"<p>Analysed with gslim-study 0.1.0." in place.read_bytes() else []
    listing = place / ".report-files"
    return _unchanged(place, [listing.name, *listing.read_text().splitlines()], listing)


def _weights(file: Path) -> list[Path]:
    with ZipFile(file) as archive:
        arrays = {name.removesuffix(".npy") for name in archive.namelist()} - {"questions"}
    return [file] if arrays == {"data", "indices", "indptr", "shape", "format", "_is_array", "item_ids"} else []


def _experiment(folder: Path, header: str, stems: str) -> list[Path]:
    if not (folder / "results.csv").read_text(encoding="utf-8-sig").startswith(header):
        return []
    names = [file.name for file in folder.iterdir() if re.fullmatch(rf"({stems})\.(csv|tex|svg|png)", file.name)]
    figures = [folder / name for name in names if name.endswith(".png")]  # these were written last
    return _unchanged(folder, names, max(figures, key=lambda file: file.stat().st_mtime))


def _unchanged(folder: Path, names: Iterable[str], last: Path) -> list[Path]:
    latest = last.stat().st_mtime + WRITING_SECONDS
    files = [folder / name for name in names if (folder / name).resolve().is_relative_to(folder)]
    return [file for file in files if file.is_file() and file.stat().st_mtime <= latest]


_FINDERS: dict[str, Callable[[Path], list[Path]]] = {
    "export": _export,
    "payments": _payments,
    "analyze": _report,
    "train": _weights,
    "evaluate": lambda folder: _experiment(folder, "protocol,arm,questions,pool,", EVALUATE_NAMES),
    "topn": lambda folder: _experiment(folder, "model,input,pool,metric,", TOPN_NAMES),
}
