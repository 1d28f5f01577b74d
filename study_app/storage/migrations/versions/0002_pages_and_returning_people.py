"""Pages with several items, and what the study knows of people who return, withdraw or are paid."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _pages()
    _scores()
    # Outcomes that were revealed during a rehearsal start hidden again for the real study.
    op.execute("UPDATE study SET revealed = false WHERE NOT EXISTS (SELECT 1 FROM participants WHERE kind = 'real')")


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
