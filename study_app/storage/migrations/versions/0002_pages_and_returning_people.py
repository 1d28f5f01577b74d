"""Pages with several items, and what the study knows of people who return, withdraw or are paid."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _pages()
    _scores()
    _returning_people()
    _id_keys()

    begun = "EXISTS (SELECT 1 FROM participants WHERE kind = 'real')"
    op.execute(f"UPDATE study SET remembers = false WHERE {begun}")  # it keeps to what people consented to
    op.execute(f"UPDATE study SET revealed = false WHERE NOT {begun}")  # only a rehearsal was revealed


def _add_columns(table: str, *columns: sa.Column[Any]) -> None:
    for column in columns:
        op.add_column(table, column)


def _pages() -> None:
    op.create_table(
        "slots",
        sa.Column("participant", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("slot", sa.Integer, primary_key=True),
        sa.Column("item_id", sa.Text),
        sa.Column("recommender", sa.Text),
        sa.Column("rank", sa.Integer),
        sa.Column("fallback", sa.Boolean, nullable=False),
        sa.Column("value", sa.Integer),
        sqlite_with_rowid=False,
    )
    _add_columns(
        "participants",
        sa.Column("question_pages", sa.Integer),
        sa.Column("question_seconds", sa.Double),
        sa.Column("picked", sa.Integer),
    )
    questions = "FROM steps WHERE participant = participants.id AND steps.kind = 'question'"
    op.execute(
        f"UPDATE participants SET question_pages = (SELECT count(*) {questions}),"
        f" question_seconds = (SELECT sum(seconds) {questions}), picked = 0 WHERE finished_at IS NOT NULL"
    )


def _scores() -> None:
    op.create_table(
        "scores",
        sa.Column("participant", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )


def _returning_people() -> None:
    _add_columns("study", sa.Column("remembers", sa.Boolean, nullable=False, server_default=sa.true()))
    _add_columns(
        "participants",
        *(sa.Column(name, sa.Text) for name in ("id_key", "session_id", "platform_status")),
        sa.Column("demographics", sa.JSON),
        *(sa.Column(name, sa.Boolean) for name in ("second_browser", "erasure_requested")),
    )
    op.create_table(
        "receipts",
        sa.Column("own_code", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text) for name in ("recruitment_id", "session_id", "platform_status")),
        sa.Column("flags", sa.JSON, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table("withdrawn_ids", sa.Column("hash", sa.Text, primary_key=True), sqlite_with_rowid=False)


def _id_keys() -> None:
    """Ids such as 01004 and 1004 are now one. Where both have a record, both stay, and the id finds the earlier."""
    connection = op.get_bind()
    earliest: dict[str, int] = {}
    with_ids = sa.text("SELECT id, recruitment_id FROM participants WHERE recruitment_id IS NOT NULL ORDER BY id")
    for participant, given in connection.execute(with_ids).all():
        key = given.lower().rstrip(".")
        if key.isdigit():
            key = key.lstrip("0") or "0"
        earliest.setdefault(key, participant)
    if earliest:
        rows = [{"key": key, "id": participant} for key, participant in earliest.items()]
        connection.execute(sa.text("UPDATE participants SET id_key = :key WHERE id = :id"), rows)
    op.drop_index("one_record_per_id", "participants")
    op.create_index("one_record_per_id", "participants", ["id_key"], unique=True)
