"""The forms that minidb lacks among those about roles."""

from minidb.kernel.parser.grammar import add_keywords, may_be_absent
from minidb.kernel.parser.rules import lacking

may_be_absent("cursor_option privileges role_option subjects")
add_keywords("ADMIN GRANTED OPTION")

LACKING = [
    lacking("prepared transactions", "statement: PREPARE @TRANSACTION STRING"),
    lacking("EXECUTE", "statement: new_table ['(' name,... ')'] storage AS @EXECUTE"),
    lacking("{} cursors", "cursor_option: @(SCROLL | BINARY)"),
    lacking("FETCH {}", "fetch_count: (@(PRIOR | FIRST | LAST) | @(ABSOLUTE | RELATIVE) signed_number)"),
    lacking("FETCH {}", "fetch_count: @BACKWARD [signed_number | ALL]"),
    lacking("DROP {}", "statement: DROP @OWNED"),
    lacking("REASSIGN OWNED", "statement: @REASSIGN"),
    lacking("ALTER DEFAULT PRIVILEGES", "statement: ALTER @DEFAULT", hint="Use GRANT ... ON ALL TABLES IN SCHEMA."),
    lacking("GRANTED BY for a membership", "statement: GRANT privileges TO role,... [WITH ADMIN OPTION] @GRANTED"),
    lacking("ALTER GROUP", "statement: ALTER @GROUP", hint="Use GRANT and REVOKE."),
    lacking("settings for a role", "statement: ALTER (ROLE | USER) (role @(SET | RESET | IN DATABASE) | @ALL)"),
    lacking("COMMENT ON {}", "statement: COMMENT ON @ROLE"),
    lacking("the option {} for a role", "role_option: @(VALID | ADMIN | ROLE | USER)"),
    lacking(
        "privileges on this kind of object", "subjects: (@(TYPE | DOMAIN | LANGUAGE | TABLESPACE) name | @FOREIGN)"
    ),
]
