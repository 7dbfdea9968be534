"""The code that sweeps used. One copy serves all that used the same."""

import json
from collections import defaultdict

import sqlalchemy as sa

from optsweep.catalogue import Source
from optsweep.catalogue.registry import Sources
from optsweep_db.database import Database
from optsweep_db.tables import sources, uses

UNUSED = sources.delete().where(~sa.exists().where(uses.c.source == sources.c.id))


def read(database: Database, sweep: str, only_trusted: bool = False) -> Sources:
    query = sa.select(sources, uses.c.declares).join(uses).where(uses.c.sweep == sweep)
    query = query.where(uses.c.trusted) if only_trusted else query
    found: Sources = defaultdict(tuple)
    with database.read() as connection:
        for row in connection.execute(query.order_by("imported", "path")).all():
            places = tuple(json.loads(row.places))
            source = Source(json.loads(row.path), row.code, row.pickled, row.imported, places)
            for key in json.loads(row.declares):
                found[tuple(key)] += (source,)
    return dict(found)


def write(connection: sa.Connection, sweep: str, code: Sources, trusted: bool) -> None:
    """Replace a sweep's code, unless what it has is as trusted."""
    own = uses.c.sweep == sweep
    if connection.scalar(sa.select(sa.exists().where(own, uses.c.trusted if trusted else own))):
        return
    connection.execute(uses.delete().where(own))
    declared: dict[Source, list[tuple[str, ...]]] = defaultdict(list)
    for key, files in code.items():
        for source in files:
            declared[source].append(key)
    for source, keys in declared.items():
        if not connection.scalar(sa.select(sa.exists().where(sources.c.id == source.id))):
            texts = {"path": json.dumps(source.path), "places": json.dumps(source.places)}
            connection.execute(sources.insert(), vars(source) | texts)
        link = {"sweep": sweep, "source": source.id, "declares": json.dumps(keys)}
        connection.execute(uses.insert(), link | {"trusted": trusted})
