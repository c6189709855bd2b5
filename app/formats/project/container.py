"""The container of a project: an SQLite database with one table of named, checksummed members.

Unlike a ZIP archive, it can replace a few members atomically without rewriting the others.
"""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..files import FormatError, check_writable, write_atomically
from .schema import VERSION, NewerFormatError

Members = dict[str, bytes]

APPLICATION_ID = int.from_bytes(b"dcft")
LOCK_TIMEOUT_S = 20
_MAGIC = b"SQLite format 3\0"
_CREATE_TABLE = "CREATE TABLE members (name TEXT PRIMARY KEY, crc32 INTEGER, data BLOB)"


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_members(path: Path) -> Members:
    """Return all members. Raise ValueError if the database is corrupt or not a project."""
    members = {}
    try:
        with _open_transaction(path, "DEFERRED") as connection:
            # A crafted file can refer to the same pages from many rows.
            remaining_bytes = path.stat().st_size
            for name, checksum, data in connection.execute("SELECT name, crc32, data FROM members"):
                if not isinstance(name, str) or not isinstance(data, bytes) or zlib.crc32(data) != checksum:
                    raise ValueError(f"the checksum of member {name!r} does not match")
                remaining_bytes -= len(name) + len(data) + 1
                if remaining_bytes < 0:
                    raise ValueError("its members are larger than the file")
                members[name] = data
    except sqlite3.OperationalError as error:
        raise FormatError(f"cannot read {path}: {error}") from None
    return members


def write_members(path: Path, members: Iterable[tuple[str, bytes]], limit_mb: int) -> None:
    """Make `members` the whole content of `path`, or on any error leave its content unchanged."""
    check_writable(path)
    contents = dict(members)
    try:
        if not _update_file(path, contents, limit_mb):
            _replace_file(path, contents, limit_mb)
    except (sqlite3.Error, OSError) as error:
        raise FormatError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None


def _update_file(path: Path, members: Members, limit_mb: int) -> bool:
    """Write the members that differ. Return False, with `path` unchanged, if it must be replaced instead."""
    if not path.is_file() or not is_database(path):
        return False
    try:
        with _open_transaction(path, "IMMEDIATE") as connection:
            if _get_pragma(connection, "integrity_check") != "ok":
                return False
            _store_members(connection, members)
            _check_size(connection, path, limit_mb)
    except ValueError, NewerFormatError:
        return False
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise
        # After an I/O error SQLite defers the rollback to the next connection, and does not name the cause.
        # Once the rollback is complete, replacing the file either succeeds or names it.
        with _open_transaction(path, "DEFERRED"):
            pass
        return False
    return True


def _replace_file(path: Path, members: Members, limit_mb: int) -> None:
    with closing(sqlite3.connect(":memory:")) as connection, write_atomically(path) as temporary_path:
        connection.execute("PRAGMA auto_vacuum = FULL")
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {VERSION}")
        connection.execute(_CREATE_TABLE)
        with connection:
            _store_members(connection, members)
        _check_size(connection, path, limit_mb)
        temporary_path.write_bytes(connection.serialize())
        # SQLite would apply the journal of an interrupted save of an earlier file to the new one.
        with suppress(OSError):
            Path(f"{os.path.realpath(path)}-journal").unlink()


def _store_members(connection: sqlite3.Connection, members: Members) -> None:
    # Overwrites the former content of freed pages, since the file may be shared.
    connection.execute("PRAGMA secure_delete = ON")
    stored_rows = connection.execute("SELECT rowid, name FROM members").fetchall()
    connection.executemany(
        "DELETE FROM members WHERE rowid = ?",
        [(rowid,) for rowid, name in stored_rows if name not in members],
    )
    # Comparing the data, and not only the checksum, also repairs a corrupt member.
    connection.executemany(
        "INSERT INTO members VALUES (?, ?, ?) ON CONFLICT (name) "
        "DO UPDATE SET crc32 = excluded.crc32, data = excluded.data "
        "WHERE crc32 IS NOT excluded.crc32 OR data IS NOT excluded.data",
        ((name, zlib.crc32(data), data) for name, data in members.items()),
    )


def _check_size(connection: sqlite3.Connection, path: Path, limit_mb: int) -> None:
    used_page_count = _get_pragma(connection, "page_count") - _get_pragma(connection, "freelist_count")
    if used_page_count * _get_pragma(connection, "page_size") > limit_mb << 20:
        raise FormatError(f"{path} would be over the limit of {limit_mb} MB: export the tracks instead")


@contextmanager
def _open_transaction(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    """Open an untrusted project. Raise ValueError for its content, and OperationalError for I/O or locks."""
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT_S, isolation_level=None)) as connection:
            connection.setconfig(sqlite3.SQLITE_DBCONFIG_DEFENSIVE, True)
            connection.setconfig(sqlite3.SQLITE_DBCONFIG_TRUSTED_SCHEMA, False)
            connection.execute("PRAGMA cell_size_check = ON")
            connection.execute(f"BEGIN {mode}")
            _check_schema(connection)
            yield connection
            connection.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        # SQLITE_ERROR, or no code, means an unsupported header or undecodable text.
        error_code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
        if isinstance(error, sqlite3.OperationalError) and error_code != sqlite3.SQLITE_ERROR:
            raise
        raise ValueError(str(error)) from None


def _check_schema(connection: sqlite3.Connection) -> None:
    if _get_pragma(connection, "application_id") != APPLICATION_ID:
        raise ValueError("it is another application's database")
    if (version := _get_pragma(connection, "user_version")) > VERSION:
        raise NewerFormatError(version)
    # A view, trigger or generated column would run the file's own SQL.
    statements = connection.execute("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL").fetchall()
    if statements != [(_CREATE_TABLE,)]:
        raise ValueError("its database schema is not the single table `members`")


def _get_pragma(connection: sqlite3.Connection, name: str) -> Any:
    return connection.execute(f"PRAGMA {name}").fetchone()[0]
