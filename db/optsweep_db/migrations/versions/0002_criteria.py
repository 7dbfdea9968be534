"""Keep a sweep's cells by column, each with its criterion, and its lowest value with its totals.

Sweeps that are there already were judged on any particle, and go on being so.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

plans = sa.table("plans", *map(sa.column, ("sweep", "spec", "entries")))
_DEFINITIONS = "SELECT id, definition FROM cells JOIN standings ON cell = id WHERE sweep = :sweep"


def upgrade() -> None:
    for name in "notes", "deepest":
        op.add_column("sweeps", sa.Column(name, sa.Text, nullable=False, server_default="[]"))
    op.add_column("standings", sa.Column("lowest", sa.Double))
    op.add_column("standings", sa.Column("lowest_run", sa.BigInteger))
    connection = op.get_bind()
    for sweep in connection.scalars(sa.select(plans.c.sweep)).all():
        own = plans.c.sweep == sweep
        spec, entries = map(json.loads, connection.execute(plans.select().where(own)).one()[1:])
        spec["success"]["judge"] = "any"
        found = connection.execute(sa.text(_DEFINITIONS), {"sweep": sweep})
        cells = {each.id: each.definition for each in found}
        rows = [_row(id, axes, json.loads(cells[id]), spec["success"]) for id, axes in entries]
        names = dict.fromkeys(name for each in rows for name in each)
        columns = {name: _column([each.get(name, "null") for each in rows]) for name in names}
        table = json.dumps({"size": len(rows), "remarks": [], "columns": columns})
        connection.execute(plans.update().where(own).values(spec=json.dumps(spec), entries=table))
    op.execute("ALTER TABLE cells DROP COLUMN definition")


def _row(id: str, axes: dict[str, Any], cell: dict[str, Any], success: Any) -> dict[str, str]:
    row: dict[str, Any] = cell | {"id": id, "shape": id, "criterion": success, "cost": []}
    row |= {"params": list(cell["params"]), "axes": list(axes)}
    row |= {f"param.{name}": value for name, value in cell["params"].items()}
    row |= {f"axis.{name}": axes.get(name) for name in ("method", "function", "m", "N")}
    row["axis.steps"] = axes.get("steps", cell["steps"])
    return {name: json.dumps(value) for name, value in row.items()}


def _column(texts: list[str]) -> dict[str, Any]:
    codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    column = {"values": list(map(json.loads, codes))}
    return column | {"codes": [codes[text] for text in texts]} if len(codes) > 1 else column
