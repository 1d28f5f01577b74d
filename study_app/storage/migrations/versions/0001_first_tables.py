"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    feedback_counts = ("shown", "positive", "very_positive", "unknown", "positive_unknown")
    tallies = ["asked", "known", "rating_sum"]
    tallies += [f"{side}_{name}" for side in ("own", "control") for name in feedback_counts]

    op.create_table(
        "study",
        sa.Column("identity", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("revealed", sa.Boolean, nullable=False),
        sa.Column("block", sa.JSON, nullable=False),
        sa.Column("settings", sa.JSON),
        sa.Column("bundle_hash", sa.Text),
    )
    op.create_table(
        "participants",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("code", sa.Text, nullable=False, unique=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("arm", sa.Text, nullable=False),
        sa.Column("withdrawn", sa.Boolean, nullable=False),
        sa.Column("steps_done", sa.Integer, nullable=False),
        sa.Column("seed", sa.BigInteger),
        *(sa.Column(name, sa.Text) for name in ("recruitment_id", "receipt", "consent_version")),
        *(sa.Column(name, sa.Double) for name in ("started_at", "active_at", "finished_at")),
        sa.Column("exclusion_reason", sa.Text),
        sa.Column("median_seconds", sa.Double),
        sa.Column("failed_checks", sa.Integer),
        sa.Column("straight_lining", sa.Boolean),
        *(sa.Column(name, sa.Integer) for name in tallies),
    )
    op.create_index("one_record_per_id", "participants", [sa.text("lower(recruitment_id)")], unique=True)
    op.create_table(
        "tokens",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("participant", sa.Integer, sa.ForeignKey("participants.id"), nullable=False, index=True),
        sa.Column("owner", sa.Boolean, nullable=False),
    )
    op.create_table(
        "steps",
        sa.Column("participant", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("item_id", sa.Text),
        *(sa.Column(name, sa.Integer) for name in ("own_rank", "control_rank", "filler_rank")),
        sa.Column("fallback", sa.Boolean, nullable=False),
        *(sa.Column(name, sa.Integer) for name in ("instructed", "rating")),
        sa.Column("known", sa.Boolean),
        *(sa.Column(name, sa.Text) for name in ("verdict", "text")),
        sa.Column("point", sa.Integer),
        *(sa.Column(name, sa.Double) for name in ("seconds", "answered_at")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "consent_texts",
        sa.Column("version", sa.Text, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "accounts",
        sa.Column("name", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("role", "password_hash")),
        sa.Column("login_key", sa.Text, nullable=False, unique=True),
    )
    op.create_table(
        "log",
        sa.Column("at", sa.Double, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("account", "action", "subject", "detail")),
    )
    op.create_table(
        "tries",
        sa.Column("key", sa.Text, nullable=False, index=True),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
