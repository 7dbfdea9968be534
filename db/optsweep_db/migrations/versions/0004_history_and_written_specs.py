"""Keep a sweep's working time, its failed trials, and its spec as it was written.

The file that a batch was imported from gets a column. It used to follow the batch's machine.
"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_IMPORTED = ", imported from "


def upgrade() -> None:
    op.add_column("sweeps", sa.Column("added", sa.Double, nullable=False, server_default="0"))
    op.add_column("sweeps", sa.Column("seconds_worked", sa.Double))
    op.add_column(
        "sweeps", sa.Column("trials_failed", sa.Integer, nullable=False, server_default="0")
    )
    op.add_column("plans", sa.Column("written", sa.Text))

    op.execute("UPDATE sweeps SET added = created")
    op.drop_index("ix_sweeps_created", "sweeps")
    op.create_index("ix_sweeps_added", "sweeps", ["added"])
    # The dates of an imported sweep are those of its import, which say nothing of its work.
    op.execute("UPDATE sweeps SET seconds_worked = finished - created WHERE origins = '[]'")
    errors = "SELECT count(error) FROM standings WHERE standings.sweep = sweeps.id"
    op.execute(
        f"UPDATE sweeps SET trials_failed = ({errors}) - cells_failed "
        f"WHERE ({errors}) > cells_failed"
    )
    for table in "batches", "strays":
        op.add_column(table, sa.Column("imported_from", sa.Text))
        _part_file_from_machine(table)


def _part_file_from_machine(name: str) -> None:
    table = sa.table(name, *map(sa.column, ("id", "machine", "imported_from")))
    connection = op.get_bind()
    imported = sa.select(table.c.id, table.c.machine).where(table.c.machine.contains(_IMPORTED))
    rows = []
    for id, both in connection.execute(imported):
        machine, _, file = both.partition(_IMPORTED)
        rows.append({"batch": id, "machine": machine, "imported_from": file})
    if rows:
        connection.execute(table.update().where(table.c.id == sa.bindparam("batch")), rows)
