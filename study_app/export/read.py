"""Reading an export, also one that a spreadsheet has saved again. Rows that cannot all be true are refused by line."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from study_app.export import parse
from study_app.tidy.arrays import FeedbackRows, Labels, Mask, ParticipantRows, RatingRows, SurveyRows, TidyTables
from study_app.tidy.columns import FILLER, PARTICIPANTS, STATUSES, SURVEY, VERDICTS
from study_app.tidy.manifest import ExportManifest
from study_app.tidy.names import CONTROL, PAPER_ARMS
from study_app.tidy.tallies import Counts, count_feedback
from trainer.errors import InputError
from trainer.sheets import Sheet, read_sheet
from trainer.sheets.files import File, opened
from trainer.sheets.sheet import flag, number

FLAGS = [column.name for column in PARTICIPANTS.columns if column.name.startswith("flag_")]
SURVEY_VALUES = {column.name: [str(value) for value in column.values] for column in SURVEY.columns}
WHO = ("participant_id", "arm")


def read_export(source: Path | str) -> TidyTables:
    """Read an export's folder or zip. survey.csv and manifest.json are optional."""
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
    def sheet(name: str, required: Sequence[str], optional: Sequence[str]) -> Sheet:
        return read_sheet(folder / f"{name}.csv", [*WHO, *required, *optional], optional=optional)

    manifest = _manifest(folder / "manifest.json") if (folder / "manifest.json").exists() else None
    people = _participants(sheet("participants", ["status"], ["seconds", *FLAGS]), manifest)
    ratings = _ratings(sheet("ratings", ["position", "item_id", "rating"], []), people)
    entries = sheet(
        "feedback", ["recommender", "rank", "position", "item_id", "known", "verdict"], ["fallback", "title"]
    )
    feedback = _feedback(entries, people)
    survey, wordings = None, {}
    if (folder / "survey.csv").exists():
        replies = sheet("survey", ["stage", "question_id", "kind", "answer", "value"], ["question"])
        survey, wordings = _survey(replies, people), parse.lookup(replies, "question_id", "question")
    return TidyTables(people, ratings, feedback, survey, manifest, parse.lookup(entries, "item_id", "title"), wordings)


def _manifest(file: File) -> ExportManifest:
    try:
        with opened(file) as stream:
            return ExportManifest.model_validate_json(stream.read().decode("utf-8-sig", "replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"])) or "the file"
        raise InputError(
            f"{file} cannot be used ({key}: {problem['msg']}). Export again, or upgrade if a newer version wrote it."
        ) from error


def _participants(sheet: Sheet, manifest: ExportManifest | None) -> ParticipantRows:
    arms = list(manifest.settings.arms) if manifest else []
    ids, status = parse.names(sheet, "participant_id"), parse.choices(sheet, "status", STATUSES)
    arm = parse.recommenders(sheet, "arm", arms or PAPER_ARMS)
    parse.refuse_repeats(sheet, {"participant_id": ids.codes})
    sheet.require(~arm.among(CONTROL, FILLER), "arm", "names a list, and cannot be an arm")
    if arms:
        rehearsal = ~status.among("in_progress", "completed", "excluded", "withdrawn")
        sheet.require(arm.among(*arms) | rehearsal, "arm", f"is none of manifest.json's arms: {', '.join(arms)}")
    seconds = parse.optional(sheet, "seconds", parse.seconds)
    order = np.argsort(ids.codes)  # sums then come out the same to the last bit, however the file was sorted
    flags = {
        name.removeprefix("flag_"): parse.optional(sheet, name, flag)[order] == 1 for name in FLAGS if name in sheet
    }
    return ParticipantRows(
        ids.names, arm.names[arm.codes[order]], status.names[status.codes[order]], seconds[order], flags
    )


def _ratings(sheet: Sheet, people: ParticipantRows) -> RatingRows:
    who, position, item = _who(sheet, people), parse.places(sheet, "position"), parse.names(sheet, "item_id")
    rating = sheet.integers("rating")
    sheet.require((rating >= 0) & (rating <= 5), "rating", "is not from 0 (don't know) to 5")
    parse.refuse_repeats(sheet, {"participant_id": who, "position": position})
    parse.refuse_repeats(sheet, {"participant_id": who, "item_id": item.codes})
    return RatingRows(who, position, rating)


def _feedback(sheet: Sheet, people: ParticipantRows) -> FeedbackRows:
    who, item = _who(sheet, people), parse.names(sheet, "item_id")
    recommender = parse.recommenders(sheet, "recommender", set(people.arm.tolist()))
    rank, position = parse.places(sheet, "rank"), parse.places(sheet, "position")
    known, verdict = sheet.flags("known"), parse.choices(sheet, "verdict", VERDICTS)
    theirs = _is_their_arm(recommender, who, people) | recommender.among(CONTROL, FILLER)
    sheet.require(theirs, "recommender", f"is not the participant's arm, {CONTROL} or {FILLER}")
    parse.refuse_repeats(sheet, {"participant_id": who, "recommender": recommender.codes, "rank": rank})
    parse.refuse_repeats(sheet, {"participant_id": who, "recommender": recommender.codes, "item_id": item.codes})
    first = parse.first_alike([who, item.codes])
    for column, values in (("known", known), ("verdict", verdict.codes)):
        if (differs := values != values[first]).any():
            row = int(differs.argmax())
            raise sheet.error(
                row,
                f"{column} contradicts line {sheet.lines[first[row]]}. Participant {people.participant_id[who[row]]} "
                f"answered once about item {item.at(row)}, so both rows must agree. Correct one, or export again.",
            )
    counts = count_feedback(known, verdict.names[verdict.codes]).astype(bool)
    return FeedbackRows(who, recommender, rank, position, item, counts, parse.optional(sheet, "fallback", flag))


def _survey(sheet: Sheet, people: ParticipantRows) -> SurveyRows:
    who, question = _who(sheet, people), parse.names(sheet, "question_id")
    stage, kind = (parse.choices(sheet, column, SURVEY_VALUES[column]) for column in ("stage", "kind"))
    parse.refuse_repeats(sheet, {"participant_id": who, "question_id": question.codes})
    answer = sheet.convert("answer", parse.unguarded, object)
    return SurveyRows(who, stage, question, kind, answer, parse.optional(sheet, "value", number))


def _who(sheet: Sheet, people: ParticipantRows) -> Counts:
    """Return each row's participant, as a place in `people`."""
    places = {name: place for place, name in enumerate(people.participant_id.tolist())}
    who: Counts = sheet.convert("participant_id", lambda cell: places.get(parse.unguarded(cell), -1), np.int64)
    stranger = "is not in participants.csv. To leave somebody out, keep their row there with the status excluded"
    sheet.require(who >= 0, "participant_id", stranger)
    same_arm = _is_their_arm(parse.recommenders(sheet, "arm", set(people.arm.tolist())), who, people)
    sheet.require(same_arm, "arm", "contradicts this person's arm in participants.csv")
    return who


def _is_their_arm(given: Labels, who: Counts, people: ParticipantRows) -> Mask:
    arms, arm = np.unique(people.arm, return_inverse=True)
    places = {name: place for place, name in enumerate(arms)}
    return np.asarray(np.array([places.get(name, -1) for name in given.names], int)[given.codes] == arm[who])
