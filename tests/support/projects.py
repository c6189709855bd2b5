"""Sample projects, and access to project files that is independent of dcftrack's reader."""

import json
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "model" / "samples"
"""Never edit these files: they represent what users have saved."""
FORMAT_1 = SAMPLES / "format-1.dcftrack"
FORMAT_2 = SAMPLES / "format-2.dcftrack"


def execute_sql(path, statement, *parameters):
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        return connection.execute(statement, parameters).fetchall()


def read_members(path):
    return dict(execute_sql(path, "SELECT name, data FROM members"))


def write_member(path, name, data):
    execute_sql(path, "REPLACE INTO members VALUES (?, ?, ?)", name, zlib.crc32(data), data)


def read_manifest(path):
    return json.loads(read_members(path)["project.json"])


def edit_manifest(path, edit):
    manifest = read_manifest(path)
    edit(manifest)
    write_member(path, "project.json", json.dumps(manifest).encode())
