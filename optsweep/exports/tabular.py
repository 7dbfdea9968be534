"""CSV and Parquet. Numbers keep every bit; one that is undefined is empty, or null."""

import itertools
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from optsweep.analysis.choices import Table
from optsweep.analysis.selection import Selection
from optsweep.exports.spool import Spool
from optsweep.exports.tables import TABLES, Chunk

#: The writer keeps a record of every row group until the end, so there must not be too many.
CHUNKS_IN_ROW_GROUP = 8


def csv(selection: Selection, table: Table) -> Iterator[bytes]:
    """Write a position as a column for each coordinate."""
    from pyarrow.csv import WriteOptions, write_csv

    rows, spool = TABLES[table](selection, inert), Spool()
    for count, chunk in enumerate(rows.chunks):
        columns = dict(zip(chunk.table.column_names, chunk.table.columns, strict=True))
        for k, values in enumerate(() if chunk.positions is None else chunk.positions.T):
            columns[f"{rows.position}{k}"] = pa.array(values, from_pandas=True)
        options = WriteOptions(include_header=count == 0, batch_size=16384)
        write_csv(pa.table(columns), spool, options)
        yield spool.drain()


def inert(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def parquet(selection: Selection, table: Table) -> Iterator[bytes]:
    """Write a position as a list. The file's metadata holds the spec."""
    from pyarrow.parquet import ParquetWriter

    rows, spool = TABLES[table](selection, str), Spool()
    tables = (_with_lists(chunk, rows.position) for chunk in rows.chunks)
    first = next(tables)
    spec = selection.spec.model_dump_json(exclude_none=True)
    schema = first.schema.with_metadata({"optsweep.spec": spec})
    # A dictionary halves the time for the cell's columns, and would double it for measured numbers.
    repetitive = list(itertools.takewhile(lambda name: name != "index", schema.names))
    with ParquetWriter(
        spool,
        schema,
        compression="zstd",
        use_dictionary=repetitive,
        write_statistics=repetitive[:1],
    ) as writer:
        parts = itertools.chain([first], tables)
        while group := list(itertools.islice(parts, CHUNKS_IN_ROW_GROUP)):
            writer.write_table(pa.concat_tables(group))
            group.clear()
            yield spool.drain()
    yield spool.drain()


def _with_lists(chunk: Chunk, name: str) -> pa.Table:
    if chunk.positions is None or chunk.widths is None:
        return chunk.table
    values = chunk.positions[np.arange(chunk.positions.shape[1]) < chunk.widths[:, None]]
    offsets = np.concatenate([[0], chunk.widths.cumsum()]).astype(np.int32)
    return chunk.table.append_column(name, pa.ListArray.from_arrays(offsets, values))
