"""The code that sweeps used. One copy serves all that used the same."""

import json
from collections import defaultdict

import sqlalchemy as sa

from optsweep.catalogue import Source
from optsweep.catalogue.source import Key, Sources
from optsweep_db.database import Database
from optsweep_db.tables import sources, sweeps, uses

UNUSED = sources.delete().where(~sa.exists().where(uses.c.source == sources.c.id))


def read(database: Database, sweep: str, only_trusted: bool = False) -> Sources:
    query = sa.select(sources, uses.c.declares).join(uses).where(uses.c.sweep == sweep)
    if only_trusted:
        query = query.where(uses.c.trusted)
    found: Sources = defaultdict(tuple)
    with database.read() as connection:
        for row in connection.execute(query.order_by("imported", "path")).all():
            places = tuple(json.loads(row.places))
            source = Source(json.loads(row.path), row.code, row.pickled, row.imported, places)
            for key in json.loads(row.declares):
                found[tuple(key)] += (source,)
    return dict(found)


def editions(database: Database, key: Key) -> dict[Key, list[str]]:
    """Return each edition of a plug-in with the sweeps that use it, the newest first."""
    query = sa.select(uses.c.sweep, uses.c.declares).join(sweeps).order_by(sweeps.c.created.desc())
    found: dict[Key, dict[str, None]] = defaultdict(dict)
    with database.read() as connection:
        for row in connection.execute(query.where(uses.c.declares.contains(key[2]))):
            for kind, name, version in json.loads(row.declares):
                if (kind, name) == key[:2] and version.startswith(key[2]):
                    found[kind, name, version][row.sweep] = None
    return {edition: list(own) for edition, own in found.items()}


def write(connection: sa.Connection, sweep: str, code: Sources, trusted: bool) -> None:
    """Replace a sweep's code, unless what it has is as trusted."""
    own = uses.c.sweep == sweep
    as_trusted = own & uses.c.trusted if trusted else own
    if connection.scalar(sa.select(sa.exists().where(as_trusted))):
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
