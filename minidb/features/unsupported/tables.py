"""The forms that minidb lacks among those about tables."""

from minidb.features.unsupported.grammar import CREATE, TEMPORARY
from minidb.kernel.parser.rules import lacking

LACKING = [
    lacking("changing rows inside WITH", "common_table: name [column_list] AS [[NOT] MATERIALIZED] '(' change ')'"),
    lacking("materialized views", "statement: (CREATE | ALTER | DROP | COMMENT ON) @MATERIALIZED VIEW"),
    lacking(
        "options of a view",
        f"statement: {CREATE} VIEW table_name [column_list] [AS query] @WITH ('(' | CHECK | LOCAL | CASCADED)",
    ),
    lacking(
        "temporary tables and views", f"statement: ({CREATE} {TEMPORARY} | select_list INTO {TEMPORARY} (TABLE | name))"
    ),
    lacking("deferred constraints", "timing: (@DEFERRABLE | INITIALLY @DEFERRED)"),
    lacking("partial indexes", "index_storage: [WITH '(' storage_option,... ')'] @WHERE"),
    lacking("operator classes", "index_key: expression @WORD"),
    lacking("generated columns", "property: @GENERATED ALWAYS AS '('"),
    lacking("CREATE TABLE with {}", "table_element: @LIKE name", "statement: new_table @(OF | PARTITION)"),
    lacking("CREATE TABLE with {}", "statement: new_table '(' [table_element,...] ')' @(INHERITS | PARTITION)"),
    lacking("CREATE TABLE with {}", "storage: (@USING | [WITH '(' storage_option,... ')'] @(TABLESPACE | ON COMMIT))"),
    lacking("NOT VALID", "timing: NOT @VALID"),
    lacking("SET {}", "statement: SET @CONSTRAINTS (name | STRING | ALL)"),
    lacking("{}", "plannable: @REFRESH"),
]
