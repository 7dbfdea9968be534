"""Refuse a client that has named other settings than this server runs with."""

from optsweep.client.expectations import COMPUTING, Expectations, database_id, file_id
from optsweep.client.settings import Settings
from optsweep.service_errors import Conflict
from optsweep_workers import allowance


def check_database(expected: Expectations, settings: Settings, temporary: bool) -> None:
    """A lasting server's database is its folder's. A `temporary` one's is only its starter's."""
    if not (expected.db or (temporary and expected.at_home)):
        return
    own = database_id(settings.database_url())
    if expected.db and expected.db != own:
        way_out = "set another OPTSWEEP_HOME" if expected.at_home else "unset OPTSWEEP_URL"
        raise Conflict(
            "the server that is running uses another database than the one in OPTSWEEP_DB or "
            f"`db`. To use the server's, leave that out. To use the one named, {way_out}"
        )
    if not expected.db and own != database_id(settings.default_database_url()):
        raise Conflict(
            "another command or client is using this data folder with a database of its own. "
            "Give the same OPTSWEEP_DB, set another OPTSWEEP_HOME, or wait until it has ended"
        )


def check_computing(expected: Expectations, settings: Settings) -> None:
    for name in COMPUTING:
        named = getattr(expected, name)
        if named is None:
            continue
        own = _cpus(settings) if name == "cpus" else getattr(settings, name)
        if named != own:
            raise Conflict(
                f"OPTSWEEP_{name.upper()} or `{name}` is {named}, but the server that is running "
                f"has {'none' if own is None else own}. Leave that setting out, stop the server, "
                "or set another OPTSWEEP_HOME"
            )
    if not expected.plugins:
        return
    loaded = set(map(file_id, settings.plugins))
    lacking = [name for id, name in expected.plugins.items() if id not in loaded]
    if lacking:
        raise Conflict(
            f"OPTSWEEP_PLUGINS names {lacking[0]!r}, which the server at OPTSWEEP_URL lacks or has "
            "in another version. Whoever starts a server chooses its plug-ins; unset one of the two"
        )


def _cpus(settings: Settings) -> int:
    if settings.cpus is not None:
        return settings.cpus
    return 0 if settings.ray_address else allowance.cpus()
