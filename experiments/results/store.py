"""The SQLite file that holds a study.

It uses SQLite's rollback journal and not its write-ahead log: a study stays one file, and can be
read from a network file system or a read-only folder. Runs are committed in batches, so the cost
of syncing is paid a few times a second.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from svmtune.experiments.results.folders import claimed
from svmtune.experiments.results.records import Cell, Outcome, Record

STORE_NAME = "study.sqlite"
FORMAT_VERSION = 2
INCOMPLETE = "incomplete"

_LARGE_COLUMNS = ("leaders", "history", "subsets")
SUMMARY_COLUMNS = (
    *("id", "dataset", "key", "repeat", "fold"),
    *(name for name in Outcome._fields if name not in _LARGE_COLUMNS),
)

# What turns each format into the next, starting from an empty file.
_MIGRATIONS = (
    """
CREATE TABLE study (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    dataset TEXT NOT NULL, key TEXT NOT NULL, repeat INTEGER NOT NULL, fold INTEGER NOT NULL,
    status TEXT NOT NULL, error TEXT, validation REAL, test REAL, evaluations INTEGER,
    seconds REAL, correct INTEGER, wrong INTEGER, unconverged INTEGER, clipped INTEGER,
    best_evaluation INTEGER, best_batch INTEGER, point BLOB, leaders BLOB, history BLOB,
    UNIQUE (dataset, key, repeat, fold)
);
""",
    """
ALTER TABLE runs ADD COLUMN generation INTEGER;
ALTER TABLE runs ADD COLUMN details TEXT;
ALTER TABLE runs ADD COLUMN subsets BLOB;
""",
)


class Store:
    """Runs, and named JSON entries that describe them."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def entry(self, name: str, default: Any = None) -> Any:
        row = self._connection.execute("SELECT value FROM study WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def update(self, entries: Mapping[str, Any], discard: Iterable[Cell] = ()) -> None:
        """Set entries and delete runs together, so that no run outlives its description."""
        with self._connection:
            self._connection.executemany(
                "DELETE FROM runs WHERE dataset = ? AND key = ? AND repeat = ? AND fold = ?",
                discard,
            )
            self._connection.executemany(
                "INSERT OR REPLACE INTO study VALUES (?, ?)",
                [(name, json.dumps(value)) for name, value in entries.items()],
            )

    def add(self, records: Iterable[Record]) -> None:
        blanks = ", ".join("?" * (len(Cell._fields) + len(Outcome._fields)))
        with self._connection:
            self._connection.executemany(
                f"INSERT OR REPLACE INTO runs VALUES (NULL, {blanks})",
                (cell + outcome for cell, outcome in records),
            )

    def statuses(self, figures: Collection[str] = ()) -> dict[Cell, str]:
        """Each run's status, or `INCOMPLETE` for a good one that lacks one of these figures."""
        statuses = {}
        for *cell, status, details in self._select([*SUMMARY_COLUMNS[1:6], "details"]):
            lacks = status == "ok" and set(figures) - json.loads(details or "{}").keys()
            statuses[Cell(*cell)] = INCOMPLETE if lacks else status
        return statuses

    def summaries(self) -> list[tuple[Any, ...]]:
        return self._select(SUMMARY_COLUMNS)

    def _select(self, names: Iterable[str]) -> list[tuple[Any, ...]]:
        """Reading never migrates, so an old store may lack some of these columns."""
        present = {row[1] for row in self._connection.execute("PRAGMA table_info(runs)")}
        columns = ", ".join(name if name in present else "NULL" for name in names)
        return self._connection.execute(f"SELECT {columns} FROM runs").fetchall()

    def packed(self, column: str, run: int) -> bytes:
        """A large column of a run. One short read each, so a running study never waits."""
        row = self._connection.execute(f"SELECT {column} FROM runs WHERE id = ?", [run]).fetchone()
        if row is None:
            raise ValueError("The study has changed since it was loaded. Load it again.")
        return row[0]


@contextmanager
def read_store(folder: Path) -> Iterator[Store]:
    """The store of an existing study, which may be running."""
    path = folder / STORE_NAME
    if not has_study(folder):
        raise ValueError(
            f"{folder} holds no study: it has no {STORE_NAME}. "
            "Name the folder that `svmtune compare --out` wrote."
        )
    with _connect(path) as connection:
        if not _format_of(connection, path):
            raise ValueError(f"The study in {folder} has not started yet.")
        yield Store(connection)


@contextmanager
def write_store(folder: Path) -> Iterator[Store]:
    """The folder's store, made or migrated if need be, and locked against any other writer."""
    with claimed(folder, has_study), _connect(folder / STORE_NAME) as connection:
        if steps := "".join(_MIGRATIONS[_format_of(connection, folder / STORE_NAME) :]):
            connection.executescript(f"BEGIN;{steps}PRAGMA user_version={FORMAT_VERSION};COMMIT;")
        yield Store(connection)


def has_study(folder: Path) -> bool:
    return (folder / STORE_NAME).is_file()


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=120)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise OSError(
            f"Cannot use {path}: {error}. Check the free disk space and the folder's permissions. "
            "The runs stored so far are safe, and the same command resumes the study."
        ) from error
    except sqlite3.DatabaseError as error:
        raise ValueError(
            f"{path} is damaged or is no svmtune study ({error}). Choose another folder."
        ) from error


def _format_of(connection: sqlite3.Connection, path: Path) -> int:
    """The format version, or 0 for a file that holds nothing yet."""
    version, tables = connection.execute(
        "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    ).fetchone()
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format {version}, and this svmtune reads up to {FORMAT_VERSION}. "
            "Upgrade svmtune."
        )
    if tables and not version:
        raise ValueError(f"{path} is some other program's database. Choose another folder.")
    return version
