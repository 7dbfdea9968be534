"""Keep each function's criterion with the plan, and each cell's lowest value with its totals.

Sweeps that are there already were judged on any particle, and go on being so.
"""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

plans = sa.table("plans", *map(sa.column, ("sweep", "spec", "entries", "criteria")))


def upgrade() -> None:
    op.add_column("sweeps", sa.Column("notes", sa.Text, nullable=False, server_default="[]"))
    op.add_column("plans", sa.Column("criteria", sa.Text, nullable=False, server_default="[]"))
    op.add_column("standings", sa.Column("lowest", sa.Double))
    op.add_column("standings", sa.Column("lowest_run", sa.BigInteger))
    connection = op.get_bind()
    for sweep in connection.scalars(sa.select(plans.c.sweep)).all():
        own = plans.c.sweep == sweep
        spec, entries = map(json.loads, connection.execute(plans.select().where(own)).one()[1:3])
        spec["success"]["judge"] = "any"
        places = dict.fromkeys((axes["function"], axes["m"]) for _, axes in entries)
        criteria = [[*place, spec["success"]] for place in places]
        connection.execute(
            plans.update().where(own).values(spec=json.dumps(spec), criteria=json.dumps(criteria))
        )
