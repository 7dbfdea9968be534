"""Create the first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ARRAYS = ("metrics", "hits", "final_x", "trajectory")
TOTALS = (
    "runs",
    "successes",
    "diverged",
    "reached",
    "runtime_evaluations",
    "runtime_gradients",
    "steps",
    "evaluations",
    "gradients",
)


def upgrade() -> None:
    op.create_table(
        "sweeps",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("idempotency_key", sa.Text, unique=True),
        sa.Column("name", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("runs_total", sa.BigInteger, nullable=False),
        sa.Column("runs_done", sa.BigInteger, nullable=False),
        sa.Column("runs_reused", sa.BigInteger, nullable=False),
        sa.Column("cells_total", sa.Integer, nullable=False),
        sa.Column("cells_failed", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("created", sa.Double, nullable=False, index=True),
        sa.Column("finished", sa.Double),
    )
    op.create_table(
        "plans",
        _owned_by("sweep", primary_key=True),
        sa.Column("spec", sa.Text, nullable=False),
        sa.Column("entries", sa.Text, nullable=False),
    )
    op.create_table(
        "cells",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("definition", sa.Text, nullable=False),
    )
    op.create_table(
        "standings",
        _owned_by("sweep", primary_key=True),
        sa.Column("cell", sa.Text, sa.ForeignKey("cells.id"), primary_key=True, index=True),
        sa.Column("wanted", sa.BigInteger, nullable=False),
        sa.Column("reused", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("error", sa.Text),
        *(sa.Column(name, sa.BigInteger, nullable=False, server_default="0") for name in TOTALS),
        sa.Column("cpu_seconds", sa.Double, nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "batches",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        _owned_by("cell"),
        sa.Column("first", sa.BigInteger, nullable=False),
        sa.Column("stop", sa.BigInteger, nullable=False),
        sa.Column("checkpoints", sa.Integer, nullable=False),
        sa.Column("machine", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        *(sa.Column(name, sa.LargeBinary, nullable=False) for name in ARRAYS),
        sa.UniqueConstraint("cell", "first"),
        sqlite_autoincrement=True,
    )
    op.create_table("owner", sa.Column("server", sa.Text, primary_key=True))
    if op.get_bind().dialect.name == "postgresql":
        for name in ARRAYS:  # They are compressed already.
            op.execute(f"ALTER TABLE batches ALTER COLUMN {name} SET STORAGE EXTERNAL")


def _owned_by(parent: str, primary_key: bool = False) -> sa.Column[str]:
    key = sa.ForeignKey(f"{parent}s.id", ondelete="CASCADE")
    return sa.Column(parent, sa.Text, key, primary_key=primary_key, nullable=False)
