"""The forms that minidb lacks among those about roles."""

from minidb.features.unsupported.grammar import SET
from minidb.kernel.parser.rules import lacking, passing

LACKING = [
    lacking("prepared transactions", "statement: PREPARE @TRANSACTION STRING"),
    lacking("SESSION AUTHORIZATION", f"statement: ({SET} | RESET | SHOW) SESSION @AUTHORIZATION"),
    lacking("EXECUTE", "statement: new_table ['(' name,... ')'] storage AS @EXECUTE"),
    lacking("{} cursors", "cursor_option: @(SCROLL | BINARY)"),
    lacking("FETCH {}", "fetch_count: (@(PRIOR | FIRST | LAST) | @(ABSOLUTE | RELATIVE) signed_number)"),
    lacking("FETCH {}", "fetch_count: @BACKWARD [signed_number | ALL]"),
    lacking("SET {}", f"statement: {SET} @ROLE (name | STRING | ALL)"),
    lacking("DROP {}", "statement: DROP @OWNED"),
    lacking("ALTER {}", "statement: ALTER @DEFAULT"),
    passing("object_kind: @(GROUP | ROLE | USER)"),
    lacking("{}", "statement: @(GRANT | REASSIGN | REVOKE)"),
]
