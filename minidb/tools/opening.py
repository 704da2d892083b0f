"""Opening a database for the command or the Python API: in memory, or on a file."""

from minidb.kernel.session.database import DEFAULT_DATABASE, Database

IN_MEMORY = ":memory:"


def open_database(path: str, max_memory: int | None) -> Database:
    if path == IN_MEMORY:
        return Database(max_memory)
    from minidb.features.durability.database import DurableDatabase  # a run without a file does not pay for this

    return DurableDatabase(path, max_memory)


def first_database_name(database: Database) -> str:
    """Return the database that a session starts in. That is `minidb`, unless an earlier run has dropped it."""
    if DEFAULT_DATABASE in database.catalogs:
        return DEFAULT_DATABASE
    return min(database.catalogs, key=lambda name: (not database.has_been_used(name), name))
