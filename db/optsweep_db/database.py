"""Connections to SQLite or Postgres: any number of readers, and one writer.

The writer holds a lock for as long as it lives, which is what keeps a second server out. On
Postgres the lock belongs to the one connection that all writes go through, so no write can
happen without it.
"""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from optsweep.client.locks import locked
from optsweep.core.errors import OptsweepError
from optsweep.service_errors import Conflict, DiskFull, Unavailable
from optsweep_db.reserve import Reserve
from optsweep_db.tables import owner

MIGRATIONS = Path(__file__).with_name("migrations")
_SERVER_LOCK = 0x6F7074_01
_MIGRATION_LOCK = 0x6F7074_02
_TAKEN = "another optsweep server is using this database; stop it, or set OPTSWEEP_URL to use it"
_DISK_FULL = ("53100", "SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")

_PRAGMAS = """
    PRAGMA busy_timeout = 30000;
    PRAGMA foreign_keys = ON;
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = OFF;
    PRAGMA wal_autocheckpoint = 512;
    PRAGMA journal_size_limit = 16777216;
"""
# These stay with the file. With auto_vacuum, deleting a sweep gives its space back.
_NEW_FILE_PRAGMAS = "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL"
# Without keepalives, a machine that vanished would hold the server's lock for hours.
_KEEPALIVES = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
)


class Superseded(Conflict):
    """Another server took the database while this one could not reach it."""


class Database:
    def __init__(self, url: str) -> None:
        self._engine = _engine(url)
        self.sqlite = self._engine.dialect.name == "sqlite"
        self._name = secrets.token_hex(8)
        self._writer: sa.Connection | None = None
        self._door = threading.Lock()
        self._turn = threading.Lock()
        self._held = ExitStack()
        self._owned = False
        self._reserve = Reserve(self._beside("reserve")) if self.sqlite else None
        try:
            with _explained():
                self._migrate()
        except DiskFull:
            if not self._reserve:
                raise
            self._reserve.release()
            with _explained():
                self._migrate()

    def take(self) -> None:
        """Become the only writer, or raise `Conflict`."""
        if self.sqlite and not self._held.enter_context(locked(self._beside("lock"), 2)):
            raise Conflict(_TAKEN)
        with self.write(freeing=True) as connection:
            connection.execute(owner.delete())
            connection.execute(owner.insert().values(server=self._name))
        self._owned = True

    def close(self) -> None:
        with self._turn:
            self._drop_writer()
        self._engine.dispose()
        self._held.close()

    def keep(self) -> None:
        """Take the lock again if Postgres has restarted, before another server does."""
        if not self.sqlite:
            with self.write():
                pass

    def settle(self) -> None:
        """After freeing room, take the reserve back if the disk allows."""
        with suppress(DiskFull), self.write():
            pass

    def reachable(self) -> bool:
        try:
            with self.read() as connection:
                connection.execute(owner.select())
        except (Unavailable, DiskFull):
            return False
        return True

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with _explained(), self._engine.connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def write(self, freeing: bool = False) -> Iterator[sa.Connection]:
        """One transaction. Only one that is `freeing` room may use the reserve on SQLite's disk."""
        # Whoever waits for the turn holds the door, so a writer of many steps cannot cut in again.
        with self._door:
            self._turn.acquire()
        with ExitStack() as stack:
            stack.callback(self._turn.release)
            stack.enter_context(_explained())
            if self._reserve and freeing:
                self._reserve.release()
            elif self._reserve:
                self._reserve.hold()
            try:
                with self._begin() as transaction:
                    yield transaction.connection
                if freeing and self._reserve:  # The file shrinks only at a checkpoint.
                    with suppress(sqlite3.Error):
                        transaction.connection.connection.execute("PRAGMA wal_checkpoint")
            except sa.exc.DBAPIError:
                if self._writer is not None and self._writer.invalidated:
                    self._drop_writer()
                elif self._writer is not None:  # A failed commit can leave the transaction open.
                    self._writer.connection.rollback()
                raise

    def _begin(self) -> sa.RootTransaction:
        if self._writer is not None and not self.sqlite:
            try:  # Postgres may have restarted since the last write.
                self._writer.exec_driver_sql("SELECT 1")
                self._writer.rollback()
            except sa.exc.DBAPIError:
                self._drop_writer()
        if self._writer is None:
            self._writer = self._connect_writer()
        transaction = self._writer.begin()
        if self.sqlite:
            self._writer.exec_driver_sql("BEGIN IMMEDIATE")
        return transaction

    def _connect_writer(self) -> sa.Connection:
        with ExitStack() as on_error:
            connection = self._engine.connect()
            connection.detach()  # Closing it then ends the session, and with that the lock.
            on_error.callback(connection.close)
            if self.sqlite:
                connection.exec_driver_sql("PRAGMA cache_size = -32768")  # In KiB.
            has_lock = self.sqlite or _lock_postgres(connection)
            if self._owned and connection.scalar(sa.select(owner.c.server)) != self._name:
                raise Superseded("another optsweep server has taken over this database")
            if not has_lock and self._owned:
                raise Unavailable("the database is still locked")
            if not has_lock:
                raise Conflict(_TAKEN)
            connection.commit()
            on_error.pop_all()
        return connection

    def _drop_writer(self) -> None:
        if self._writer is not None:
            self._writer.close()
        self._writer = None

    def _beside(self, suffix: str) -> Path:
        return Path(f"{Path(str(self._engine.url.database)).resolve()}.{suffix}")

    def _migrate(self) -> None:
        known = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        with ExitStack() as stack:
            if self.sqlite:
                stack.enter_context(locked(self._beside("migration.lock"), patience=None))
            connection = stack.enter_context(self._engine.connect())
            if not self.sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            current = None
            if sa.inspect(connection).has_table("alembic_version"):
                current = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
            if current not in (None, *known):
                raise OptsweepError("this database belongs to a newer optsweep, or another program")
            if current != known[-1]:
                self._upgrade(connection)
            elif self.sqlite:  # A restored backup has lost this.
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def _upgrade(self, connection: sa.Connection) -> None:
        from alembic import command, config  # Slow to import, and seldom needed.

        if self.sqlite:
            for statement in (*_NEW_FILE_PRAGMAS.split(";"), "BEGIN IMMEDIATE"):
                connection.exec_driver_sql(statement)
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "optsweep_db:migrations")
        command.upgrade(settings, "head")
        connection.commit()


def _engine(address: str) -> sa.Engine:
    scheme, _, rest = address.partition("://")
    if scheme == "sqlite" and rest not in ("", "/", "/:memory:"):
        # The path is taken as it is: parsed as a URL, a "?" or "%" in it would be misread.
        path = Path(rest.removeprefix("/")).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        url = sa.URL.create("sqlite", database=str(path))
        engine = sa.create_engine(url, connect_args={"isolation_level": None}, max_overflow=-1)
        sa.event.listen(engine, "connect", _prepare_sqlite)
        return engine
    if scheme in ("postgres", "postgresql", "postgresql+psycopg"):
        with suppress(ValueError, sa.exc.ArgumentError):
            return sa.create_engine(
                f"postgresql+psycopg://{rest}",
                connect_args={
                    "connect_timeout": 5,
                    "keepalives_idle": 10,
                    "tcp_user_timeout": 30_000,
                },
                pool_pre_ping=True,
                hide_parameters=True,
            )
    raise OptsweepError(
        "OPTSWEEP_DB: expected sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"
    )


def _prepare_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.executescript(_PRAGMAS)


def _lock_postgres(connection: sa.Connection) -> bool:
    connection.exec_driver_sql(_KEEPALIVES)
    for _ in range(20):  # The session of a server that was just killed takes a moment to end.
        if connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_SERVER_LOCK))):
            return True
        time.sleep(0.1)
    return False


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sa.exc.TimeoutError as error:
        raise Unavailable("the database is too busy") from error
    except (sa.exc.IntegrityError, sa.exc.DataError):
        raise
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).strip().splitlines()[0]
        of_postgres = getattr(error.orig, "sqlstate", None)
        of_sqlite = getattr(error.orig, "sqlite_errorname", None)
        if of_postgres in _DISK_FULL or of_sqlite in _DISK_FULL:
            raise DiskFull(f"the database's disk is full or cannot be written ({cause})") from error
        raise Unavailable(f"the database cannot be used ({cause})") from error
