"""Keep each sweep's code and trials, and what an import needs."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("sweeps", sa.Column("origins", sa.Text, nullable=False, server_default="[]"))
    op.add_column("plans", sa.Column("trials", sa.Text))
    op.create_table(
        "sources",
        sa.Column("id", sa.Text, primary_key=True),
        *_required(sa.Text, "path"),
        *_required(sa.Boolean, "imported"),
        *_required(sa.Text, "places"),
        *_required(sa.LargeBinary, "code", "pickled"),
    )
    op.create_table(
        "uses",
        _of_a_sweep(primary_key=True),
        sa.Column("source", sa.Text, sa.ForeignKey("sources.id"), primary_key=True, index=True),
        *_required(sa.Text, "declares"),
        *_required(sa.Boolean, "trusted"),
    )
    op.create_table(
        "strays",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        _of_a_sweep(primary_key=False),
        *_required(sa.Text, "cell"),
        *_required(sa.BigInteger, "first", "stop"),
        *_required(sa.Integer, "checkpoints"),
        *_required(sa.Text, "machine", "version"),
        *_required(sa.LargeBinary, "metrics", "hits", "final_x", "trajectory"),
        sa.UniqueConstraint("sweep", "cell", "first", "stop"),
    )


def _required(kind: type[sa.types.TypeEngine], *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _of_a_sweep(primary_key: bool) -> sa.Column[str]:
    key = sa.ForeignKey("sweeps.id", ondelete="CASCADE")
    return sa.Column("sweep", sa.Text, key, primary_key=primary_key, nullable=False)
