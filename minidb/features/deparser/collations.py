"""Collations and character sets, as SQL text. This is where minidb can say more than PostgreSQL accepts."""

from minidb.features.deparser.definitions import collate_clause
from minidb.features.deparser.printer import quote_literal
from minidb.features.encodings import mysql_name
from minidb.features.mysql_collations import BINARY, LATIN1_BINARY
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.types.collation import Collation, find_collation
from minidb.kernel.types.encodings import UTF8, Encoding


def column_clauses(collation: Collation, default: Collation, names: Namespace, for_postgres: bool) -> str:
    """Return what a column must say in a database with that `default`. PostgreSQL's columns have no encodings."""
    if collation.encoding is None:
        return ""
    is_said = collation != default
    implied = (is_said and _implied_encoding(collation)) or default.encoding
    encoding = "" if for_postgres or collation.encoding == implied else f" {encoding_clause(collation.encoding)}"
    return encoding + collate_clause(collation, names) * is_said


def collation_definition(collation: Collation) -> str:
    """Return what follows `CREATE COLLATION name`."""
    if collation.is_c_utf8:
        return "(provider = libc, locale = 'C.UTF-8')"
    if collation.locale in (None, BINARY, LATIN1_BINARY):
        return 'FROM pg_catalog."C"'
    last = "" if collation.is_deterministic else ", deterministic = false"
    return f"(provider = icu, locale = {quote_literal(str(collation.locale))}{last})"


def encoding_clause(encoding: Encoding) -> str:
    is_portable = encoding == UTF8 or not mysql_name(encoding)
    return f"ENCODING {quote_literal(encoding.name)}" if is_portable else f"CHARACTER SET {mysql_name(encoding)}"


def _implied_encoding(collation: Collation) -> Encoding | None:
    return None if collation.oid else find_collation(collation.name).encoding
