"""Reading an export, also one that a spreadsheet has saved again. Rows that cannot all be true are refused by line.

Rows are put in one order, so that sums come out the same to the last bit however the files were sorted.
"""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import ValidationError

from study_app.export import parse
from study_app.settings.outcomes import AnalysisPlan, bounds
from study_app.settings.survey import Stage
from study_app.tidy.arrays import (
    ChoiceRows,
    ComparisonRows,
    DemographicRows,
    FeedbackRows,
    Labels,
    Mask,
    ParticipantRows,
    RatingRows,
    SurveyRows,
    TidyTables,
)
from study_app.tidy.columns import FILLER, PARTICIPANTS, STATUSES, VERDICTS
from study_app.tidy.manifest import Design, ExportManifest
from study_app.tidy.names import CONTROL, FURTHER, PAPER_ARMS, arm_of
from study_app.tidy.tallies import Counts, count_feedback
from trainer.errors import InputError, first_problem
from trainer.options.arms import FormatName
from trainer.sheets import Sheet, read_sheet
from trainer.sheets.files import File, opened
from trainer.sheets.sheet import flag

FLAGS = [column.name for column in PARTICIPANTS.columns if column.name.startswith("flag_")]
SURVEY_VALUES = {"stage": (*get_args(Stage), "check"), "kind": ("choice", "likert", "number", "text", "scale", "check")}
CHOICE_FORMATS = [name for name in get_args(FormatName) if name != "rating"]

# Each table's required and optional columns, besides participant_id and arm.
COLUMNS = {
    "participants": (
        ["status"],
        ["finished", "under_way", "seconds", "question_seconds", "question_pages", *FLAGS],
    ),
    "ratings": (["position", "item_id", "rating"], ["title", "year", "seconds"]),
    "choices": (["position", "format", "slot", "item_id", "chosen"], ["title", "year", "answer", "seconds"]),
    "feedback": (
        ["recommender", "rank", "position", "item_id", "known", "verdict"],
        ["title", "fallback", "popularity", "diversity"],
    ),
    "survey": (["stage", "question_id", "kind", "answer", "value"], ["question"]),
    "comparisons": (["question_id", "recommender", "chosen"], ["question"]),
    "demographics": (["name", "value"], []),
}
REQUIRED_TABLES = ("participants", "ratings", "feedback")


def read_export(source: Path | str) -> TidyTables:
    """Read an export's folder or zip. It needs participants.csv, ratings.csv and feedback.csv."""
    source = Path(source)
    if (source / "participants.csv").is_file():
        return _read_folder(source)
    if source.is_file() and zipfile.is_zipfile(source):
        try:
            with zipfile.ZipFile(source) as archive:
                found = [name for name in archive.namelist() if name.split("/")[-1] == "participants.csv"]
                if len(found) == 1:
                    return _read_folder(zipfile.Path(archive, found[0].removesuffix("participants.csv")))
        except (zipfile.BadZipFile, RuntimeError) as error:  # the latter for a password or an unusual compression
            raise InputError(f"{source} cannot be unpacked ({error}). Unpack it, and give the folder.") from error
    raise InputError(
        f"{source} is not an export. Give the folder or zip that holds one participants.csv, with ratings.csv and "
        "feedback.csv, as `gslim export` or the dashboard writes it."
    )


def _read_folder(folder: File) -> TidyTables:
    manifest, plan = _manifest(folder / "manifest.json")
    sheets = {
        name: read_sheet(folder / f"{name}.csv", ["participant_id", "arm", *required, *optional], optional=optional)
        for name, (required, optional) in COLUMNS.items()
        if name in REQUIRED_TABLES or (folder / f"{name}.csv").exists()
    }
    people = _participants(sheets["participants"], plan)

    def labels(key: str, label: str) -> dict[str, str]:
        found = [parse.lookup(sheet, key, label) for sheet in sheets.values()]
        return {name: text for each in found for name, text in each.items()}

    return TidyTables(
        people,
        _ratings(sheets["ratings"], people, plan),
        _choices(sheets["choices"], people, plan) if "choices" in sheets else ChoiceRows.empty(),
        _feedback(sheets["feedback"], people, plan),
        _survey(sheets["survey"], people, plan) if "survey" in sheets else SurveyRows.empty(),
        _comparisons(sheets["comparisons"], people, plan) if "comparisons" in sheets else ComparisonRows.empty(),
        _demographics(sheets["demographics"], people) if "demographics" in sheets else DemographicRows.empty(),
        manifest,
        titles=labels("item_id", "title"),
        years=labels("item_id", "year"),
        wordings={name.lower(): text for name, text in labels("question_id", "question").items()},
    )


def _manifest(file: File) -> tuple[ExportManifest | None, AnalysisPlan]:
    """Without a manifest, the plan has no arms and no questions."""
    if not file.exists():
        return None, AnalysisPlan.of(Design())
    try:
        with opened(file) as stream:
            manifest = ExportManifest.model_validate_json(stream.read().decode("utf-8-sig", "replace"))
        arms = manifest.settings.arms
        in_order = {name: arms[name] for name in (*manifest.arms, *arms) if name in arms}
        manifest = manifest.model_copy(update={"settings": manifest.settings.model_copy(update={"arms": in_order})})
        return manifest, AnalysisPlan.of(manifest.settings)
    except ValidationError as error:
        keys, problem = first_problem(error)
        key = ".".join(keys) or "the file"
        raise InputError(
            f"{file} cannot be used ({key}: {problem}). Export again, or upgrade if a newer version wrote it."
        ) from error


def _participants(sheet: Sheet, plan: AnalysisPlan) -> ParticipantRows:
    ids, status = parse.names(sheet, "participant_id"), parse.choices(sheet, "status", STATUSES)
    arm = parse.recommenders(sheet, "arm", plan.arms or PAPER_ARMS)
    parse.refuse_repeats(sheet, {"participant_id": ids.codes})
    lists = [name for name in arm.names.tolist() if FURTHER in name]
    sheet.require(~arm.among(CONTROL, FILLER, *lists), "arm", "names a list, and cannot be an arm")
    kind, progress = np.array([_meaning(name) for name in status.names], str).reshape(-1, 2)[status.codes].T
    if plan.arms:
        declared = arm.among(*plan.arms) | (kind != "real")
        sheet.require(declared, "arm", f"is none of manifest.json's arms: {', '.join(plan.arms)}")
    order = np.argsort(ids.codes)
    return ParticipantRows(
        participant_id=ids.names,
        arm=arm.texts[order],
        kind=kind[order],
        progress=progress[order],
        finished=parse.optional(sheet, "finished", flag)[order] != 0,  # 0.1.0 took the excluded to have finished
        under_way=parse.optional(sheet, "under_way", flag)[order] == 1,
        seconds=parse.optional(sheet, "seconds", parse.seconds)[order],
        question_seconds=parse.optional(sheet, "question_seconds", parse.seconds)[order],
        question_pages=parse.optional(sheet, "question_pages", parse.decimal)[order],
        flags={
            name.removeprefix("flag_"): parse.optional(sheet, name, flag)[order] == 1 for name in FLAGS if name in sheet
        },
    )


def _meaning(status: str) -> tuple[str, str]:
    """Return a status's kind of record, and its progress."""
    if status in ("preview", "test"):
        return status, ""
    kind = "simulated" if status.startswith("simulated") else "real"
    progress = status.removeprefix("simulated_")
    return kind, {"simulated": "completed", "withdrawal_requested": "withdrawn"}.get(progress, progress)


def _ratings(sheet: Sheet, people: ParticipantRows, plan: AnalysisPlan) -> RatingRows:
    who, position, item = _who(sheet, people), parse.places(sheet, "position"), parse.names(sheet, "item_id")
    rating = sheet.integers("rating")
    sheet.require((rating >= 0) & (rating <= 5), "rating", "is not from 0 (don't know) to 5")
    sheet.require(_may_have_format(people, plan, "rating")[who], "arm", "asks for no ratings, by manifest.json")
    parse.refuse_repeats(sheet, {"participant_id": who, "position": position})
    parse.refuse_repeats(sheet, {"participant_id": who, "item_id": item.codes})
    rows = RatingRows(who, position, item, parse.optional(sheet, "seconds", parse.seconds), rating)
    return rows.only(np.lexsort((position, who)))


def _choices(sheet: Sheet, people: ParticipantRows, plan: AnalysisPlan) -> ChoiceRows:
    who, position, slot = _who(sheet, people), parse.places(sheet, "position"), parse.places(sheet, "slot")
    item, chosen = parse.names(sheet, "item_id"), sheet.flags("chosen")
    formats, seconds = parse.choices(sheet, "format", CHOICE_FORMATS), parse.optional(sheet, "seconds", parse.seconds)
    equal = parse.lower_case(sheet, "answer").among("equal")
    for name in CHOICE_FORMATS:
        fits = ~formats.among(name) | _may_have_format(people, plan, name)[who]
        sheet.require(fits, "format", "is not this arm's format in manifest.json")
    parse.refuse_repeats(sheet, {"participant_id": who, "position": position, "slot": slot})
    parse.refuse_repeats(sheet, {"participant_id": who, "item_id": item.codes})
    same: dict[str, np.ndarray] = {"format": formats.codes, "seconds": seconds, "answer": equal}
    parse.refuse_contradictions(sheet, [who, position], same, "Both are of {participant_id}'s page {position}.")
    _refuse_second_choice(sheet, [who, position], chosen & formats.among("pair"))
    return ChoiceRows(who, position, item, seconds, formats, chosen, equal).only(np.lexsort((slot, position, who)))


def _feedback(sheet: Sheet, people: ParticipantRows, plan: AnalysisPlan) -> FeedbackRows:
    who, item = _who(sheet, people), parse.names(sheet, "item_id")
    recommender = _lists(sheet, who, people, plan)
    rank, position = parse.places(sheet, "rank"), parse.places(sheet, "position")
    known, verdict = sheet.flags("known"), parse.choices(sheet, "verdict", VERDICTS)
    parse.refuse_repeats(sheet, {"participant_id": who, "recommender": recommender.codes, "rank": rank})
    parse.refuse_repeats(sheet, {"participant_id": who, "recommender": recommender.codes, "item_id": item.codes})
    reason = "Participant {participant_id} answered once about item {item_id}, so both rows must agree."
    parse.refuse_contradictions(sheet, [who, item.codes], {"known": known, "verdict": verdict.codes}, reason)
    counts = count_feedback(known, verdict.texts).astype(bool)
    popularity, diversity = (parse.optional(sheet, name, parse.decimal) for name in ("popularity", "diversity"))
    fallback = parse.optional(sheet, "fallback", flag)
    rows = FeedbackRows(who, recommender, rank, position, item, counts, fallback, popularity, diversity)
    return rows.only(np.lexsort((rank, recommender.codes, who)))


def _survey(sheet: Sheet, people: ParticipantRows, plan: AnalysisPlan) -> SurveyRows:
    who, question = _who(sheet, people), _question_ids(sheet)
    stage, kind = (parse.choices(sheet, column, SURVEY_VALUES[column]) for column in ("stage", "kind"))
    parse.refuse_repeats(sheet, {"participant_id": who, "question_id": question.codes})
    value = parse.optional(sheet, "value", parse.decimal)
    points = kind.among("likert", "scale") & ~np.isnan(value)
    is_point = (value % 1 == 0) & (value >= 1) & (value <= parse.LAST_PLACE)
    sheet.require(~points | is_point, "value", "is not a point of the scale, counted from 1")
    numeric = (each for stage in plan.questions.values() for each in stage if each.kind in ("likert", "number"))
    limits = {each.id: bounds(each) for each in numeric}
    limits |= {name: (1, len(scale.labels)) for scale in plan.scales for name in scale.statement_ids}
    for name, (low, high) in limits.items():
        outside = question.among(name) & ((value < low) | (value > high)) & (people.kind == "real")[who]
        sheet.require(~outside, "value", f"is outside {low:g} to {high:g}, the range of {name}")
    return SurveyRows(who, stage, question, kind, sheet.convert("answer", parse.unguarded, object), value).only(
        np.lexsort((question.codes, who))
    )


def _comparisons(sheet: Sheet, people: ParticipantRows, plan: AnalysisPlan) -> ComparisonRows:
    who, question, chosen = _who(sheet, people), _question_ids(sheet), sheet.flags("chosen")
    recommender = _lists(sheet, who, people, plan)
    key: dict[str, parse.Codes] = {
        "participant_id": who,
        "question_id": question.codes,
        "recommender": recommender.codes,
    }
    parse.refuse_repeats(sheet, key)
    _refuse_second_choice(sheet, [who, question.codes], chosen)
    return ComparisonRows(who, question, recommender, chosen)


def _demographics(sheet: Sheet, people: ParticipantRows) -> DemographicRows:
    who, name, value = _who(sheet, people), parse.spelled(sheet, "name"), parse.spelled(sheet, "value")
    sheet.require(~name.among(""), "name", "is no name")
    parse.refuse_repeats(sheet, {"participant_id": who, "name": name.codes})
    rows = DemographicRows(who, name, value).only(~value.among(*parse.EMPTY))
    return rows.only(np.argsort(rows.who))


def _who(sheet: Sheet, people: ParticipantRows) -> Counts:
    """Return each row's participant, as a place in `people`."""
    places = {name: place for place, name in enumerate(people.participant_id.tolist())}
    who: Counts = sheet.convert("participant_id", lambda cell: places.get(parse.unguarded(cell), -1), np.int64)
    stranger = "is not in participants.csv. To leave somebody out, keep their row there with the status excluded"
    sheet.require(who >= 0, "participant_id", stranger)
    same_arm = _belongs_to_their_arm(parse.recommenders(sheet, "arm", set(people.arm.tolist())), who, people)
    sheet.require(same_arm, "arm", "contradicts this person's arm in participants.csv")
    return who


def _lists(sheet: Sheet, who: Counts, people: ParticipantRows, plan: AnalysisPlan) -> Labels:
    recommender = parse.recommenders(sheet, "recommender", [*set(people.arm.tolist()), *plan.recommenders])
    theirs = _belongs_to_their_arm(recommender, who, people) | recommender.among(CONTROL, FILLER)
    sheet.require(theirs, "recommender", f"is not the participant's arm, one of its lists, {CONTROL} or {FILLER}")
    if plan.arms:
        declared = recommender.among(*plan.recommenders, FILLER) | (people.kind != "real")[who]
        sheet.require(declared, "recommender", f"is none of manifest.json's lists: {', '.join(plan.recommenders)}")
    return recommender


def _question_ids(sheet: Sheet) -> Labels:
    found = parse.lower_case(sheet, "question_id")
    sheet.require(~found.among(""), "question_id", "is no name")
    return found


def _belongs_to_their_arm(given: Labels, who: Counts, people: ParticipantRows) -> Mask:
    arms, arm = np.unique(people.arm, return_inverse=True)
    places = {name: place for place, name in enumerate(arms)}
    return np.asarray(np.array([places.get(arm_of(name), -1) for name in given.names], int)[given.codes] == arm[who])


def _may_have_format(people: ParticipantRows, plan: AnalysisPlan, name: str) -> Mask:
    """A rehearsal may be older than the settings."""
    others = [arm for arm, design in plan.design.arms.items() if design.format != name]
    return np.asarray(~np.isin(people.arm, others) | (people.kind != "real"))


def _refuse_second_choice(sheet: Sheet, key: Sequence[parse.Codes], chosen: Mask) -> None:
    again = chosen & (parse.first_alike([*key, chosen.astype(int)]) != np.arange(len(chosen)))
    sheet.require(~again, "chosen", "is a second choice where only one can be made")
