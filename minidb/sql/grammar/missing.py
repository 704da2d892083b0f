"""Valid PostgreSQL that minidb lacks. These rules tell it from nonsense, so that it gets 0A000 and not 42601.

To add one of these features, delete its line and write the real rules.
"""

from minidb.sql.grammar.expressions import OPERATOR
from minidb.sql.grammar.types import INTERVAL_FIELD
from minidb.sql.rules import lacking, passing

OBJECT = """(ACCESS | AGGREGATE | CAST | COLLATION | CONVERSION | DATABASE | DOMAIN | EVENT | EXTENSION | FOREIGN
    | FUNCTION | GROUP | INDEX | LANGUAGE | OPERATOR | POLICY | PROCEDURE | PUBLICATION | ROLE | RULE | SCHEMA
    | SEQUENCE | SERVER | STATISTICS | SUBSCRIPTION | TABLESPACE | TEXT | TRANSFORM | TRIGGER | TYPE | USER | VIEW)"""
STATEMENT = """(ALTER | ANALYSE | ANALYZE | CALL | CHECKPOINT | CLOSE | CLUSTER | COMMENT | DISCARD | DO | FETCH | GRANT
    | IMPORT | LISTEN | LOAD | LOCK | MOVE | NOTIFY | PREPARE | REASSIGN | REINDEX | REVOKE | SECURITY | TRUNCATE
    | UNLISTEN | VACUUM)"""
TEMPORARY = "[GLOBAL | LOCAL] @(TEMP | TEMPORARY)"
CREATE = "CREATE [OR REPLACE]"
SET = "SET [SESSION | LOCAL]"

QUERIES = [
    lacking("joins", "join: from_item [NATURAL] [CROSS | INNER | (LEFT | RIGHT | FULL) [OUTER]] @JOIN"),
    lacking("joins", "comma_join: from_item @',' from_item"),
    passing("from_item: (join | '(' join ')')", "from: FROM comma_join [',']"),
    lacking("{}", "simple_query: query_term @(UNION | INTERSECT | EXCEPT)"),
    lacking("WITH queries", "bare_query: @(WITH | SUFFIX_WITH) name (AS | '(' | name)"),
    lacking("DISTINCT ON", "select_list: SELECT DISTINCT @ON"),
    lacking("grouping sets", "group_item: @((ROLLUP | CUBE) '(' | GROUPING SETS | '(' ')')", "primary: @GROUPING '('"),
    lacking("window functions", "primary: filtered_call @OVER", "having: [HAVING expression] @WINDOW"),
    lacking("ORDER BY with USING", "order_item: expression @USING"),
    lacking("FETCH with TIES", "limit: FETCH (FIRST | NEXT) [simple_expression] (ROW | ROWS) WITH @TIES"),
    lacking("row locks", "bare_query: query_term [order_by] [limits] @FOR (UPDATE | SHARE | NO | KEY | READ)"),
    lacking("{}", "from_item: (@LATERAL | relation [alias] @TABLESAMPLE | @XMLTABLE '(')"),
    lacking("ROWS FROM", "from_item: @ROWS FROM '('"),
    lacking("column types for a function", "from_item: call (AS | [AS] name) '(' name type"),
    lacking("WITH ORDINALITY", "from_item: (call | special_call) SUFFIX_WITH @ORDINALITY"),
]

EXPRESSIONS = [
    lacking("subqueries in expressions", "primary: parenthesised_query %prec SIGN"),
    lacking("subqueries in expressions", "primary: EXISTS parenthesised_query"),
    lacking("subqueries in expressions", "expression: expression [NOT] IN parenthesised_query"),
    lacking("{} (...)", f"expression: expression ({OPERATOR} | [NOT] (LIKE | ILIKE)) @(ANY | SOME | ALL) '('"),
    lacking("arrays", "primary: (@ARRAY ('[' | '(') | (column | PARAMETER | '(' expression ')') @'[')"),
    lacking("arrays", "type: type @('[' | ARRAY)", "assignment: path @'['", "insert_source: '(' name,... @'['"),
    lacking("row values", "primary: (ROW '(' | '(' expression ',' expression,... ')' | '(' expression ')' '.')"),
    lacking("SIMILAR TO", "expression: expression [NOT] @SIMILAR TO"),
    lacking("SIMILAR TO", "special_call: SUBSTRING '(' expression @SIMILAR expression ESCAPE expression ')'"),
    lacking("IS {}", "expression: expression IS [NOT] @(DOCUMENT | NORMALIZED | NFC | NFD | NFKC | NFKD)"),
    lacking("ORDER BY in an aggregate", "call: function_path '(' [ALL | DISTINCT] argument,... @ORDER BY"),
    lacking("WITHIN GROUP", "filtered_call: call @WITHIN GROUP"),
    lacking("named arguments", "argument: function_name @('=>' | ':=')"),
    lacking("VARIADIC", "argument: @VARIADIC"),
    lacking("{}", "special_call: @(CURRENT_TIME | CURRENT_ROLE | (NORMALIZE | TREAT) '(' | COLLATION FOR '(')"),
    lacking("XML", "primary: @(XMLCONCAT | XMLELEMENT | XMLEXISTS | XMLFOREST | XMLPARSE | XMLPI | XMLROOT) '('"),
    lacking("XML", "primary: @XMLSERIALIZE '('"),
    lacking("bit strings", "type: @BIT", "primary: @BIT (STRING | VARYING | '(')"),
    lacking("fields in an interval type", f"type: INTERVAL @{INTERVAL_FIELD}"),
    lacking("this interval qualifier", f"primary: INTERVAL string ({INTERVAL_FIELD} @TO | SECOND @'(')"),
]

STATEMENTS = [
    lacking("{}", f"statement: @{STATEMENT}", "plannable: @(DECLARE | EXECUTE | MERGE | REFRESH)"),
    passing(f"object_kind: @{OBJECT}"),
    lacking("CREATE {}", f"statement: {CREATE} [UNIQUE | UNLOGGED | RECURSIVE | CONSTRAINT | DEFAULT] object_kind"),
    lacking("DROP {}", "statement: DROP (object_kind | @(OWNED | ROUTINE))"),
    lacking("materialized views", "statement: (CREATE | DROP) @MATERIALIZED VIEW"),
    lacking(
        "temporary tables and views", f"statement: ({CREATE} {TEMPORARY} | select_list INTO {TEMPORARY} (TABLE | name))"
    ),
    lacking(
        "{} constraints", "constraint: @(UNIQUE | CHECK)", "table_element: [CONSTRAINT name] @(UNIQUE | CHECK) '('"
    ),
    lacking("primary keys", "constraint: @PRIMARY KEY", "table_element: [CONSTRAINT name] @PRIMARY KEY"),
    lacking("foreign keys", "constraint: @REFERENCES", "table_element: [CONSTRAINT name] @FOREIGN KEY"),
    lacking("exclusion constraints", "table_element: [CONSTRAINT name] @EXCLUDE ('(' | USING)"),
    lacking("{} columns", "constraint: @(GENERATED | COMPRESSION)"),
    lacking("CREATE TABLE with {}", "table_element: @LIKE name", "statement: new_table @(OF | PARTITION)"),
    lacking("CREATE TABLE with {}", "statement: new_table '(' [table_element,...] ')' @(INHERITS | PARTITION)"),
    lacking("CREATE TABLE with {}", "storage: (@USING | [WITH '(' storage_option,... ')'] @(TABLESPACE | ON COMMIT))"),
    lacking("EXECUTE", "statement: new_table ['(' name,... ')'] storage AS @EXECUTE"),
    lacking("ON CONFLICT", "change: INSERT INTO insert_table insert_source ON @CONFLICT"),
    lacking("OVERRIDING", "insert_source: ['(' name,... ')'] @OVERRIDING"),
    lacking("UPDATE with FROM", "change: UPDATE changed_table SET assignment,... @FROM"),
    lacking("DELETE with USING", "change: DELETE FROM changed_table @USING"),
    lacking("assigning to a list of columns", "assignment: column_list '='"),
    lacking("cursors", "where: WHERE @CURRENT OF"),
    lacking("savepoints", "statement: (@(SAVEPOINT | RELEASE) | ROLLBACK [WORK | TRANSACTION] @TO)"),
    lacking("AND CHAIN", "statement: (COMMIT | END | ROLLBACK | ABORT) [WORK | TRANSACTION] AND @CHAIN"),
    lacking("prepared transactions", "statement: (COMMIT | ROLLBACK) @PREPARED"),
    lacking("SET TRANSACTION", f"statement: {SET} [SESSION CHARACTERISTICS AS] @TRANSACTION (mode | SNAPSHOT)"),
    lacking("SET {}", f"statement: {SET} @(ROLE | SCHEMA | CONSTRAINTS) (name | STRING | ALL)"),
    lacking("SESSION AUTHORIZATION", f"statement: ({SET} | RESET | SHOW) SESSION @AUTHORIZATION"),
    lacking("this form of SET", f"statement: {SET} (setting @FROM CURRENT | TIME ZONE @INTERVAL)"),
    lacking("EXPLAIN of CREATE", "statement: EXPLAIN [explain_options] (@CREATE | select_list @INTO)"),
    lacking("COPY with {}", "copy_file: @PROGRAM", "statement: COPY @BINARY", "copy_options: [USING] @DELIMITERS"),
    lacking("COPY with WHERE", "statement: COPY table_name ['(' name,... ')'] FROM copy_file copy_options @WHERE"),
    lacking("COPY from a statement that changes rows", "statement: COPY '(' change ')'"),
]
