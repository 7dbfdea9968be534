"""The tables. A change here needs a migration in `migrations/versions`."""

from typing import Any

import sqlalchemy as sa

from optsweep.codec import PARTS

metadata = sa.MetaData()

# SQLite numbers rows by itself only in a column of exactly this type, which has 64 bits there.
Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")

sweeps = sa.Table(
    "sweeps",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("idempotency_key", sa.Text, unique=True),
    sa.Column("name", sa.Text),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("runs_total", sa.BigInteger, nullable=False),
    sa.Column("runs_done", sa.BigInteger, nullable=False),
    sa.Column("runs_reused", sa.BigInteger, nullable=False),
    sa.Column("cells_total", sa.Integer, nullable=False),
    sa.Column("cells_failed", sa.Integer, nullable=False),
    sa.Column("trials_failed", sa.Integer, nullable=False, server_default="0"),
    sa.Column("error", sa.Text),
    # Seconds since the epoch, because SQLite drops time zones.
    sa.Column("created", sa.Double, nullable=False),
    sa.Column("finished", sa.Double),
    # When it came into this database, which for an imported sweep is later than it was created.
    sa.Column("added", sa.Double, nullable=False, server_default="0", index=True),
    # Null if some of its work was done by a release that did not time it.
    sa.Column("seconds_worked", sa.Double),
    sa.Column("notes", sa.Text, nullable=False, server_default="[]"),
    # For each function whose runs went below its stated minimum, the cell that went lowest.
    sa.Column("deepest", sa.Text, nullable=False, server_default="[]"),
    # As JSON, an `optsweep.archive.origins.Origin` for each file that was imported into it.
    sa.Column("origins", sa.Text, nullable=False, server_default="[]"),
)

#: A sweep as JSON. `entries` and `trials` are each an `optsweep.spec.table.CellTable`. They change
#: only while it searches.
plans = sa.Table(
    "plans",
    metadata,
    sa.Column("sweep", sa.ForeignKey(sweeps.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("spec", sa.Text, nullable=False),
    sa.Column("entries", sa.Text, nullable=False),
    sa.Column("trials", sa.Text),
    # The text that was submitted, where `spec` is resolved. Releases up to 0.3.0 did not keep it.
    sa.Column("written", sa.Text),
)

#: `optsweep.catalogue.Source`, with its `path` and `places` as JSON.
sources = sa.Table(
    "sources",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("path", sa.Text, nullable=False),
    sa.Column("imported", sa.Boolean, nullable=False),
    sa.Column("places", sa.Text, nullable=False),
    sa.Column("code", sa.LargeBinary, nullable=False),
    sa.Column("pickled", sa.LargeBinary, nullable=False),
)

#: A sweep's code. `declares` lists kinds, names and versions as JSON. Only `trusted` code is run.
uses = sa.Table(
    "uses",
    metadata,
    sa.Column("sweep", sa.ForeignKey(sweeps.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("source", sa.ForeignKey(sources.c.id), primary_key=True, index=True),
    sa.Column("declares", sa.Text, nullable=False),
    sa.Column("trusted", sa.Boolean, nullable=False),
)

cells = sa.Table("cells", metadata, sa.Column("id", sa.Text, primary_key=True))

#: Each sweep's totals over the first `runs` runs of a cell, under its own success criterion.
standings = sa.Table(
    "standings",
    metadata,
    sa.Column("sweep", sa.ForeignKey(sweeps.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("cell", sa.ForeignKey(cells.c.id), primary_key=True, index=True),
    sa.Column("wanted", sa.BigInteger, nullable=False),
    sa.Column("reused", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("error", sa.Text),
    sa.Column("runs", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("successes", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("diverged", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("reached", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("runtime_evaluations", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("runtime_gradients", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("steps", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("evaluations", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("gradients", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("cpu_seconds", sa.Double, nullable=False, server_default="0"),
    sa.Column("lowest", sa.Double),
    sa.Column("lowest_run", sa.BigInteger),
    sqlite_with_rowid=False,
)


def _batch_columns() -> list[sa.Column[Any]]:
    """Those of an `optsweep.codec.StoredBatch`, but for its cell."""
    return [
        sa.Column("first", sa.BigInteger, nullable=False),
        sa.Column("stop", sa.BigInteger, nullable=False),
        sa.Column("checkpoints", sa.Integer, nullable=False),
        sa.Column("machine", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        # SQLite reads a row from its start, so the largest and least read array is the last.
        *(sa.Column(part, sa.LargeBinary, nullable=False) for part in PARTS),
        # A migration can add a column only at the end. A null is read without passing the arrays.
        sa.Column("imported_from", sa.Text),
    ]


#: A cell's batches cover its runs from 0, with no gap or overlap.
batches = sa.Table(
    "batches",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("cell", sa.ForeignKey(cells.c.id, ondelete="CASCADE"), nullable=False),
    *_batch_columns(),
    sa.UniqueConstraint("cell", "first"),
    sqlite_autoincrement=True,
)

#: Imported batches that wait for the runs before them, which are in a part that is missing.
strays = sa.Table(
    "strays",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("sweep", sa.ForeignKey(sweeps.c.id, ondelete="CASCADE"), nullable=False),
    sa.Column("cell", sa.Text, nullable=False),
    *_batch_columns(),
    sa.UniqueConstraint("sweep", "cell", "first", "stop"),
)

#: One row: the server that last took the database.
owner = sa.Table("owner", metadata, sa.Column("server", sa.Text, primary_key=True))
