"""Valid PostgreSQL that minidb lacks. These rules tell it from nonsense, so that it gets 0A000 and not 42601.

To add one of these features, delete its line and write the real rules.
"""

from typing import Any, NoReturn

from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser.grammar import add_keywords, add_precedence, may_be_absent
from minidb.kernel.parser.rules import Located, Rule, passing


def lacking(feature: str, *productions: str, hint: str | None = None) -> Rule:
    """Make a rule that refuses valid SQL which minidb lacks. A production can stop once the feature is certain.

    The error points at the marked token, which also fills any `{}` in `feature`.
    """

    def refuse(span: Span, *values: Any) -> NoReturn:
        marked = next((value for value in values if isinstance(value, Located)), Located("", span))
        raise unsupported(feature.format(marked.value.upper()), marked.span, hint)

    return Rule(productions, refuse)


may_be_absent("""
    action alteration altered_column create_schema cursor_option database_option fetch_count new_view parameter_mode
    parameters privileges references role_option routine_option row_value storage_option subjects subscripted
    table_storage trigger_level type_change with within_group
""")

add_keywords("""
    ABSOLUTE ACCESS ADMIN AGGREGATE ATOMIC ATTACH BACKWARD CASCADED CLUSTER COMPRESSION CONSTRAINTS CONVERSION DEFERRED
    DELIMITERS DETACH DISCARD DOCUMENT DOMAIN EVENT EXECUTE EXPRESSION EXTENSION FUNCTION GRANTED IMPORT INCLUDE INHERIT
    INHERITS LANGUAGE LEAKPROOF LOAD LOGGED NFC NFD NFKC NFKD NORMALIZED NOTIFY OPTION PARTIAL POLICY PREPARED PRIOR
    PROCEDURE PROGRAM PUBLICATION REASSIGN REFERENCING REFRESH REINDEX RELATIVE REPLICA RETURN REVOKE ROLE ROUTINE RULE
    SEARCH SERVER SNAPSHOT STATISTICS STORAGE SUBSCRIPTION SUPPORT TEMP TEMPORARY TRANSFORM TRIGGER VALID VALIDATE
    WITHIN
""")

OBJECT = """(ACCESS | CAST | CONVERSION | EVENT | EXTENSION | FOREIGN | LANGUAGE | OPERATOR | POLICY | PUBLICATION
    | RULE | SERVER | STATISTICS | SUBSCRIPTION | TABLESPACE | TEXT | TRANSFORM)"""
STATEMENT = "(CLUSTER | IMPORT | LISTEN | LOAD | NOTIFY | REINDEX | SECURITY)"
TABLE_CHANGE = """(ATTACH | CLUSTER | DETACH | DISABLE | ENABLE | FORCE | INHERIT | NO (FORCE | INHERIT) | NOT OF | OF
    | REPLICA | RESET | VALIDATE | ALTER CONSTRAINT | SET ('(' | ACCESS | LOGGED | TABLESPACE | UNLOGGED | WITHOUT))"""
COLUMN_CHANGE = "(RESET | DROP EXPRESSION | SET ('(' | COMPRESSION | STATISTICS | STORAGE))"
CREATE = "CREATE [OR REPLACE]"
SET = "SET [SESSION | LOCAL]"

# In the grouping-sets lab, students replace this paragraph.
add_keywords("CUBE SETS")
add_precedence("CUBE", same_as="SET")  # it loses to the parenthesis after it, so `CUBE (` is not a call
GROUPING_SETS = [lacking("{}", "group_item: @CUBE '('"), lacking("GROUPING SETS", "group_item: @GROUPING SETS")]

QUERIES = [
    lacking("{} in WITH", "common_table: common_table @(SEARCH | CYCLE)"),
    lacking("an alias for USING", "join: from_item join_kind from_item USING column_list @AS"),
    lacking("ORDER BY with USING", "order_item: expression @USING"),
    lacking("{}", "from_item: (relation [alias] @TABLESAMPLE | [LATERAL] @XMLTABLE '(')"),
]

EXPRESSIONS = [
    lacking(
        "SUBSTRING with SIMILAR", "special_call: SUBSTRING '(' expression @SIMILAR expression ESCAPE expression ')'"
    ),
    lacking("IS {}", "expression: expression IS [NOT] @(DOCUMENT | NORMALIZED | NFC | NFD | NFKC | NFKD)"),
    lacking("XML", "primary: @(XMLCONCAT | XMLELEMENT | XMLEXISTS | XMLFOREST | XMLPARSE | XMLPI | XMLROOT) '('"),
    lacking("XML", "primary: @XMLSERIALIZE '('"),
    lacking("bit strings", "type: @BIT", "primary: @BIT (STRING | VARYING | '(')"),
    lacking("{}", "special_call: @(CURRENT_TIME | (NORMALIZE | TREAT) '(' | COLLATION FOR '(')"),
]

STATEMENTS = [
    lacking("{}", f"statement: @{STATEMENT}", "plannable: @MERGE"),
    lacking("{}", "plannable: with @MERGE"),
    lacking("ANALYZE with options", "statement: (ANALYZE | ANALYSE) @'('"),
    lacking("WHERE CURRENT OF", "where: WHERE @CURRENT OF"),
    lacking("prepared transactions", "statement: (COMMIT | ROLLBACK) @PREPARED"),
    lacking("prepared transactions", "statement: PREPARE @TRANSACTION STRING"),
    lacking("SET TRANSACTION SNAPSHOT", f"statement: {SET} TRANSACTION @SNAPSHOT"),
    lacking("this form of SET", f"statement: {SET} (setting @FROM CURRENT | TIME ZONE @INTERVAL)"),
    lacking("OVER for an ordered-set aggregate", "primary: within_group @OVER"),
    lacking("EXPLAIN of CREATE", "statement: EXPLAIN [explain_options] (@CREATE | select_list @INTO)"),
    lacking("COPY with {}", "copy_file: @PROGRAM", "statement: COPY @BINARY", "copy_options: [USING] @DELIMITERS"),
    lacking("COPY with WHERE", "statement: COPY table_name ['(' name,... ')'] FROM copy_file copy_options @WHERE"),
    lacking("COPY from a statement that changes rows", "statement: COPY '(' change ')'"),
    lacking("EXECUTE", "statement: new_table ['(' name,... ')'] storage AS @EXECUTE"),
    lacking("{} cursors", "cursor_option: @(SCROLL | BINARY)"),
    lacking("FETCH {}", "fetch_count: (@(PRIOR | FIRST | LAST) | @(ABSOLUTE | RELATIVE) signed_number)"),
    lacking("FETCH {}", "fetch_count: @BACKWARD [signed_number | ALL]"),
]

DEFINITIONS = [
    passing(f"object_kind: @{OBJECT}"),
    lacking("CREATE {}", f"statement: {CREATE} [CONSTRAINT | DEFAULT] object_kind"),
    lacking("ALTER {}", "statement: ALTER (object_kind | @SYSTEM)"),
    lacking("DROP {}", "statement: DROP object_kind"),
    lacking("COMMENT ON {}", "statement: COMMENT ON object_kind"),
    lacking("this form of ALTER", "statement: ALTER COLLATION table_name @(RENAME | SET | REFRESH)"),
    lacking("COMMENT ON {}", "statement: COMMENT ON @COLLATION"),
    lacking("recursive views", f"statement: {CREATE} @RECURSIVE VIEW"),
    lacking("NO INHERIT", "timing: NO @INHERIT"),
    lacking("exclusion constraints", "bare_table_constraint: @EXCLUDE ('(' | USING)"),
    lacking("MATCH PARTIAL", "references: REFERENCES table_name [column_list] MATCH @PARTIAL"),
    lacking("NULLS NOT DISTINCT", "constraint: UNIQUE @NULLS NOT", "bare_table_constraint: UNIQUE @NULLS NOT"),
    lacking("NULLS NOT DISTINCT", "index_storage: @NULLS NOT"),
    lacking("USING INDEX", "bare_table_constraint: (PRIMARY KEY | UNIQUE) @USING", "index_storage: @USING INDEX"),
    lacking("options for a column's key", "constraint: (PRIMARY KEY | UNIQUE) @(WITH | USING)"),
    lacking("{} for an index", "index_storage: @(INCLUDE | TABLESPACE)"),
    lacking("{}", "property: @COMPRESSION"),
    lacking("statements inside CREATE SCHEMA", "statement: create_schema @(CREATE | GRANT)"),
    lacking("DROP DATABASE with FORCE", "statement: DROP DATABASE [IF EXISTS] plain_name [WITH] '(' @FORCE"),
    lacking("this form of ALTER", f"alteration: (@{TABLE_CHANGE} | altered_column @{COLUMN_CHANGE})"),
    lacking(
        "this form of ALTER", "statement: ALTER DATABASE plain_name (SET | RESET | WITH | REFRESH | database_option)"
    ),
]

TABLES = [
    lacking("options of a view", "statement: new_view [column_list] @WITH '('"),
    lacking(
        "options of a materialized view",
        "statement: CREATE MATERIALIZED VIEW [IF NOT EXISTS] table_name [column_list] @(USING | WITH | TABLESPACE)",
    ),
    lacking("CREATE TABLE with {}", "statement: new_table @(OF | PARTITION)"),
    lacking("CREATE TABLE with {}", "statement: new_table '(' [table_element,...] ')' @(INHERITS | PARTITION)"),
    lacking("CREATE TABLE with {}", "storage: (@USING | [table_storage] @TABLESPACE)"),
    lacking("NOT VALID", "timing: NOT @VALID"),
]

TYPES = [
    lacking("arrays of arrays", "primary: ARRAY '[' @'['", "assignment: path '[' expression ']' @'['"),
    lacking("assigning to a slice", "assignment: path '[' [expression] @':'"),
    lacking("a subscript in the column list of INSERT", "insert_source: '(' name,... @'['"),
    lacking("column types for a function", "from_item: [LATERAL] call (AS | [AS] name) '(' name type"),
    lacking("ROWS FROM", "from_item: [LATERAL] @ROWS FROM '('"),
    lacking("composite types", "statement: CREATE TYPE table_name AS @'('"),
    lacking("this form of CREATE TYPE", "statement: CREATE TYPE table_name [AS RANGE | '(']"),
    lacking("this form of ALTER", "type_change: (@VALIDATE | SET @'(')"),
]

ROUTINES = [
    lacking("VARIADIC", "argument: @VARIADIC", "parameter_mode: @VARIADIC"),
    lacking("a body that is not a string", "routine_option: (@RETURN | @BEGIN ATOMIC)", hint="Write AS $$ ... $$."),
    lacking("{} for a routine", "routine_option: @(LEAKPROOF | RESET | SUPPORT | TRANSFORM | WINDOW)"),
    lacking("an aggregate without arguments", "parameters: '(' @'*'"),
    lacking("constraint triggers", f"statement: {CREATE} @CONSTRAINT TRIGGER"),
    lacking("transition tables", "trigger_level: @REFERENCING"),
    lacking("this form of ALTER", "alteration: @(ENABLE | DISABLE) (ALWAYS | REPLICA | ROW | RULE)"),
]

ROLES = [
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
