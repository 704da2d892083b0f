"""The forms that minidb lacks among those about tables."""

from minidb.kernel.parser.grammar import may_be_absent
from minidb.kernel.parser.rules import lacking

may_be_absent("new_view table_storage")

LACKING = [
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
