"""The schema. Times are seconds since 1970, UTC. A change here needs a migration in migrations/versions."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    true,
)

from study_app.tidy.tallies import FEEDBACK_COUNTS, RATING_COUNTS

TALLY_COLUMNS = (*RATING_COUNTS, *(f"{side}_{name}" for side in ("own", "control") for name in FEEDBACK_COUNTS))

metadata = MetaData()

study = Table(  # one row
    "study",
    metadata,
    Column("identity", Text, primary_key=True),  # derived from the folder's secret
    Column("state", Text, nullable=False),
    Column("revealed", Boolean, nullable=False),
    Column("block", JSON, nullable=False),  # the arms left in the current allocation block
    Column("settings", JSON),  # as last served
    Column("bundle_hash", Text),
    # False where people consented under 0.1.0: such a study sets no cookie, and keeps no receipt or hash of an id.
    Column("remembers", Boolean, nullable=False, server_default=true()),
)

participants = Table(
    "participants",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("code", Text, nullable=False, unique=True),  # participant_id in the export
    Column("kind", Text, nullable=False),  # real, test, preview or simulated
    Column("arm", Text, nullable=False),
    Column("withdrawn", Boolean, nullable=False),
    Column("steps_done", Integer, nullable=False),
    # Erasure empties every column that can be empty.
    Column("seed", BigInteger),
    Column("recruitment_id", Text),
    Column("receipt", Text),  # the participant's own completion code
    Column("consent_version", Text),
    Column("started_at", Double),
    Column("active_at", Double),
    Column("finished_at", Double),
    Column("exclusion_reason", Text),
    Column("median_seconds", Double),
    Column("failed_checks", Integer),
    Column("straight_lining", Boolean),
    *(Column(name, Integer) for name in TALLY_COLUMNS),
    Column("question_pages", Integer),
    Column("question_seconds", Double),
    Column("picked", Integer),  # items chosen on grid, pair and search pages
    Column("id_key", Text),  # the recruitment id, in the spelling in which ids are compared
    Column("session_id", Text),  # the platform's id of the submission
    Column("platform_status", Text),
    Column("demographics", JSON(none_as_null=True)),
    Column("second_browser", Boolean),
    Column("erasure_requested", Boolean),
)
Index("one_record_per_id", participants.c.id_key, unique=True)

# These two outlive a withdrawal. They have no time, order or key that could link them to a record.
receipts = Table(
    "receipts",
    metadata,
    Column("own_code", Text, primary_key=True),
    Column("recruitment_id", Text),
    Column("session_id", Text),
    Column("platform_status", Text),
    Column("flags", JSON, nullable=False),
    sqlite_with_rowid=False,
)
withdrawn_ids = Table("withdrawn_ids", metadata, Column("hash", Text, primary_key=True), sqlite_with_rowid=False)

tokens = Table(
    "tokens",
    metadata,
    Column("hash", Text, primary_key=True),  # never the token itself, so a copy of the database opens no link
    Column("participant", ForeignKey(participants.c.id), nullable=False, index=True),
    Column("owner", Boolean, nullable=False),  # false for a visit that only showed the recruitment id
)

steps = Table(
    "steps",
    metadata,
    Column("participant", ForeignKey(participants.c.id), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("item_id", Text),
    Column("own_rank", Integer),
    Column("control_rank", Integer),
    Column("filler_rank", Integer),
    Column("fallback", Boolean, nullable=False),
    Column("instructed", Integer),
    Column("rating", Integer),
    Column("known", Boolean),
    Column("verdict", Text),
    Column("text", Text),
    Column("point", Integer),
    Column("seconds", Double),
    Column("answered_at", Double),
    sqlite_with_rowid=False,
)

slots = Table(  # the parts of a step that has several, such as a grid's items or a scale's statements
    "slots",
    metadata,
    Column("participant", ForeignKey(participants.c.id), primary_key=True),
    Column("number", Integer, primary_key=True),  # the step's
    Column("slot", Integer, primary_key=True),  # in the order shown, from 1
    Column("item_id", Text),
    Column("recommender", Text),
    Column("rank", Integer),
    Column("fallback", Boolean, nullable=False),
    Column("value", Integer),
    sqlite_with_rowid=False,
)

scores = Table(  # a finisher's further outcomes, worked out with their last answer so that the dashboard stays quick
    "scores",
    metadata,
    Column("participant", ForeignKey(participants.c.id), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Double, nullable=False),
    sqlite_with_rowid=False,
)

consent_texts = Table(
    "consent_texts",
    metadata,
    Column("version", Text, primary_key=True),
    Column("text", Text, nullable=False),
)

accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("login_key", Text, nullable=False, unique=True),  # what the cookie holds; a new one ends all logins
)

log = Table(
    "log",
    metadata,
    Column("at", Double, nullable=False),
    Column("account", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("detail", Text, nullable=False),
)

tries = Table(
    "tries",
    metadata,
    Column("key", Text, nullable=False, index=True),
    Column("expires_at", Double, nullable=False),
)
