"""Every exported column, defined once for the CSV files, the codebook and the data package."""

from dataclasses import dataclass
from typing import Literal

FORMAT = 2

STATUSES = (
    "in_progress", "completed", "excluded", "withdrawn", "withdrawal_requested",
    "test", "preview", "simulated", "simulated_in_progress", "simulated_excluded", "simulated_withdrawn",
)  # fmt: skip
VERDICTS = ("bad", "good", "very_good", "dont_know")
FILLER = "filler"


@dataclass(frozen=True)
class TidyColumn:
    name: str
    type: Literal["string", "integer", "number", "datetime"]
    description: str
    values: tuple[str, ...] | tuple[int, ...] = ()
    decimals: int | None = 3  # of a number; with None, as many as it has


@dataclass(frozen=True)
class TidyTable:
    name: str
    description: str
    key: tuple[str, ...]
    columns: tuple[TidyColumn, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def _yes_no(name: str, description: str) -> TidyColumn:
    return TidyColumn(name, "integer", description, (0, 1))


def _flag(name: str, meaning: str) -> TidyColumn:
    return _yes_no(f"flag_{name}", f"1 if {meaning}. Empty until the participant has finished.")


_WHO = (
    TidyColumn(
        "participant_id", "string", "A random code for the participant. It is neither their link nor a platform's id."
    ),
    TidyColumn("arm", "string", "The questionnaire to which the participant was randomly assigned."),
)
_ITEM = (
    TidyColumn("item_id", "string", "The item's id in the rating data."),
    TidyColumn("title", "string", "The item's title."),
    TidyColumn("year", "integer", "The item's year, where known."),
)
_TIMES = (
    TidyColumn("answered_at", "datetime", "When the server received the answer, in UTC."),
    TidyColumn(
        "seconds", "number", "Seconds since the previous answer (or consent), by the server's clock, with pauses."
    ),
)

_PAGE_TIMES = (_TIMES[0], TidyColumn("seconds", "number", "Seconds on the whole page, repeated in each of its rows."))
_LISTS = "The participant's arm, `ARM/NAME` (a further recommender of that arm), `gain` (the control)"

PARTICIPANTS = TidyTable(
    "participants",
    "One row per person who consented.",
    ("participant_id",),
    (
        *_WHO,
        TidyColumn(
            "status",
            "string",
            "Only `completed` counts in the results. `excluded`: by an admin; the answers are left out if the "
            "submission was returned. `withdrawn`: the answers are erased. "
            "`withdrawal_requested`: the answers are left out, and an admin has yet to confirm their erasure. "
            "Tests, previews and simulated participants are exported only on request.",
            STATUSES,
        ),
        TidyColumn("started_at", "datetime", "When consent was given, in UTC. Empty after a withdrawal."),
        TidyColumn("finished_at", "datetime", "When the last answer was stored, in UTC."),
        TidyColumn("seconds", "number", "Seconds from consent to the last answer."),
        TidyColumn("steps_done", "integer", "Pages answered."),
        TidyColumn("consent_version", "string", "The version of the information and consent text that was agreed to."),
        TidyColumn("median_seconds", "number", "The median seconds per rating or feedback."),
        TidyColumn("failed_checks", "integer", "Attention checks answered other than as instructed."),
        _flag("speeding", "median_seconds is below the study's threshold"),
        _flag("straight_lining", "all ratings, or all verdicts, are the same and not “don't know”"),
        _flag("failed_checks", "failed_checks is above the study's threshold"),
        _flag("knew_none", "no item was rated, picked or chosen"),
        TidyColumn("exclusion_reason", "string", "The admin's reason, for an excluded participant."),
        _yes_no("flag_second_browser", "1 if a second browser, which knew only the recruitment id, gave answers."),
        _yes_no("finished", "1 if every page was answered. 0 after a withdrawal."),
        _yes_no("under_way", "1 if unfinished and recently active at the time of the export, and so may yet finish."),
        TidyColumn("question_pages", "integer", "A finisher's pages in the questionnaire: the outcome `pages`."),
        TidyColumn(
            "question_seconds", "number", "Their seconds on those pages, without checks: the outcome `seconds`."
        ),
        TidyColumn("picked", "integer", "How many items they picked or chose on grid, pair and search pages."),
    ),
)
RATINGS = TidyTable(
    "ratings",
    "One row per answered rating page.",
    ("participant_id", "position"),
    (
        *_WHO,
        TidyColumn("position", "integer", "The question's place in the questionnaire, from 1."),
        *_ITEM,
        TidyColumn("rating", "integer", "From 1 (very bad) to 5 (very good); 0 is “don't know”.", (0, 1, 2, 3, 4, 5)),
        *_TIMES,
    ),
)
CHOICES = TidyTable(
    "choices",
    "One row per item of an answered grid or pair, and per favourite that was named on a search page.",
    ("participant_id", "position", "slot"),
    (
        *_WHO,
        TidyColumn("position", "integer", "The page's place in the questionnaire, from 1."),
        TidyColumn("format", "string", "The kind of page.", ("grid", "pair", "search")),
        TidyColumn("slot", "integer", "The item's place on the page, from 1: in reading order, or in the order named."),
        *_ITEM,
        _yes_no("chosen", "1 if it was picked or preferred. 0 is no rating: the item may be unknown or disliked."),
        TidyColumn("answer", "string", "For a pair of which no item was chosen, what was said.", ("equal", "neither")),
        *_PAGE_TIMES,
    ),
)
FEEDBACK = TidyTable(
    "feedback",
    "One row per answered list entry. An item in several lists was shown once, and has a row for each.",
    ("participant_id", "recommender", "rank"),
    (
        *_WHO,
        TidyColumn("recommender", "string", f"{_LISTS}, or `filler` (in no result)."),
        TidyColumn("rank", "integer", "The entry's place in its recommender's list, from 1."),
        TidyColumn("position", "integer", "The item's place in the shuffled order that was shown, from 1."),
        *_ITEM,
        _yes_no("known", "1 if the participant knew the item."),
        TidyColumn("verdict", "string", "Their opinion of it or, if unknown, how they expect to like it.", VERDICTS),
        _yes_no("fallback", "1 if the answers gave the arm too little to go on, and it took this entry from `gain`."),
        *_TIMES,
        TidyColumn("popularity", "number", "The natural logarithm of the item's number of ratings.", decimals=6),
        TidyColumn(
            "diversity",
            "number",
            "The list's mean cosine distance between the ratings of two entries, repeated in each of its rows. Empty "
            "for those who did not finish, and where the bundle cannot tell.",
            decimals=6,
        ),
    ),
)
SURVEY = TidyTable(
    "survey",
    "One row per own question, statement of a scale or attention check that was shown. A scale's rows share its time.",
    ("participant_id", "question_id"),
    (
        *_WHO,
        TidyColumn("stage", "string", "Where it was asked.", ("before", "between", "after", "check")),
        TidyColumn(
            "question_id",
            "string",
            "The question's id in study.toml; `ID_1` and so on for a scale's statements, and `check_1` for checks.",
        ),
        TidyColumn("kind", "string", "The type of question.", ("choice", "likert", "text", "number", "scale", "check")),
        TidyColumn("question", "string", "Its wording. The preset's, and the default scale's, are given in English."),
        TidyColumn("answer", "string", "The chosen label, or what was typed. Empty if skipped."),
        TidyColumn(
            "value",
            "number",
            "For Likert questions and statements the point as given, from 1 and never reversed; for a number question "
            "the number; for checks, 1 if passed and 0 if not.",
            decimals=None,
        ),
        *_TIMES,
    ),
)
COMPARISONS = TidyTable(
    "comparisons",
    "One row per comparative question and list that was shown side by side.",
    ("participant_id", "question_id", "slot"),
    (
        *_WHO,
        TidyColumn("question_id", "string", "The question's id in study.toml."),
        TidyColumn("question", "string", "Its wording."),
        TidyColumn("slot", "integer", "The list's place in the random order that was shown, from 1."),
        TidyColumn("recommender", "string", f"{_LISTS}."),
        _yes_no("chosen", "1 for the list that was chosen. All of a question's rows are 0 for “no difference”."),
        *_PAGE_TIMES,
    ),
)
DEMOGRAPHICS = TidyTable(
    "demographics",
    "One row per participant and fact that was taken from the recruitment platform's list.",
    ("participant_id", "name"),
    (
        *_WHO,
        TidyColumn("name", "string", "The column's heading in the platform's list."),
        TidyColumn("value", "string", "What it said. There is no row where the platform withheld it."),
    ),
)
TABLES = (PARTICIPANTS, RATINGS, FEEDBACK, SURVEY)  # every export with outcomes has these
FURTHER_TABLES = (CHOICES, COMPARISONS, DEMOGRAPHICS)  # and these, if the study has such data

CATALOGUE_COLUMNS = _ITEM
QUESTIONNAIRE_COLUMNS = (
    TidyColumn("arm", "string", "The arm that asks."),
    TidyColumn("format", "string", "The kind of page."),
    TidyColumn("position", "integer", "The page's place in the questionnaire, from 1."),
    *_ITEM,
)

_OF_PARTICIPANTS = {column.name: column for column in PARTICIPANTS.columns}
PAYMENT_COLUMNS = (
    TidyColumn("recruitment_id", "string", "The platform's id for the participant."),
    TidyColumn("own_code", "string", "The code that the participant saw, unless the study has one code for all."),
    *(_OF_PARTICIPANTS[name] for name in ("status", "finished_at", "seconds", "failed_checks")),
    *(_OF_PARTICIPANTS[name] for name in ("finished", "under_way", "flag_speeding", "flag_straight_lining")),
    *(_OF_PARTICIPANTS[name] for name in ("flag_failed_checks", "flag_second_browser")),
    TidyColumn("session_id", "string", "Prolific's id for this submission."),
    TidyColumn("platform_status", "string", "What the platform's list of submissions said, when it was last taken in."),
)
