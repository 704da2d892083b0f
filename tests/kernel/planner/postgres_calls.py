"""The signatures of PostgreSQL's functions and operators, read from its catalog.

`python -m tests.kernel.planner.postgres_calls` writes them to minidb/features/unsupported/postgres_signatures.txt.
"""

from collections import defaultdict
from pathlib import Path
from textwrap import wrap

import psycopg

from examples.postgres import running_postgres
from minidb.features import load_features, unsupported
from minidb.kernel.on_demand import load_offered
from minidb.kernel.types.names import TYPES_BY_NAME

FILE = Path(unsupported.__file__).with_name("postgres_signatures.txt")
KINDS_OF_PARAMETER = ("any", "anyelement", "anynonarray", "anyarray", "record", "...")
STAND_INS = {
    "anycompatible": "anyelement",
    "anycompatiblearray": "anyarray",
    "anycompatiblenonarray": "anynonarray",
    "timetz": "time",
    # The functions that return these types in PostgreSQL return text or bigint in minidb.
    "pg_snapshot": "text",
    "txid_snapshot": "text",
    "xid8": "int8",
}

CATALOG = """
    WITH entry (name, types, defaults, repeated) AS (
        SELECT proname, proargtypes::oid[], pronargdefaults, provariadic FROM pg_proc
        WHERE pronamespace = 'pg_catalog'::regnamespace AND NOT 'internal'::regtype = ANY (proargtypes)
            AND proname NOT IN ('enum_first', 'enum_last', 'enum_range')  -- these take no bare literal
        UNION ALL
        SELECT oprname, array_remove(ARRAY[oprleft, oprright], 0), 0, 0 FROM pg_operator
        UNION ALL  -- a cast may be written as a call: uuid('...'), name(1)
        SELECT typname, ARRAY[CASE typname WHEN 'name' THEN '"any"'::regtype ELSE 'text'::regtype END::oid], 0, 0
        FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype IN ('b', 'r', 'm') AND typarray <> 0)
    SELECT name, defaults, (SELECT typname FROM pg_type WHERE oid = repeated),
        ARRAY(SELECT typname FROM unnest(types) WITH ORDINALITY AS u (oid, n) JOIN pg_type USING (oid) ORDER BY n)
    FROM entry
"""


def signatures(connection):
    """Each name with its parameters, once for each number of defaults that a call may leave out."""
    for name, defaults, repeated, types in connection.execute(CATALOG):
        for count in range(len(types) - defaults, len(types) + 1):
            if repeated and count == len(types):
                yield name, (*types[:-1], repeated, "...")
            else:
                yield name, tuple(types[:count])


def spelled(parameter):
    """A type that minidb lacks is `?`, unless one that it has is cast to it implicitly."""
    load_offered()
    if parameter.startswith("reg") and parameter not in TYPES_BY_NAME:
        return "oid"
    parameter = STAND_INS.get(parameter, parameter)
    return parameter if parameter in TYPES_BY_NAME or parameter in KINDS_OF_PARAMETER else "?"


def file_text(connection):
    groups = defaultdict(set)
    for name, parameters in signatures(connection):
        groups[" ".join(map(spelled, parameters))].add(name)
    return "".join(
        f"{parameters}: {line}\n"
        for parameters, names in sorted(groups.items())
        for line in wrap(" ".join(sorted(names)), max(118 - len(parameters), 40), break_on_hyphens=False)
    )


if __name__ == "__main__":
    load_features()
    with running_postgres() as address, psycopg.connect(address) as connection:
        FILE.write_text(file_text(connection), encoding="utf-8")
