"""The parser turns SQL text into a syntax tree. It does not know which tables, types or functions exist.

    "SELECT a + 1"  --lexer-->  SELECT WORD + NUMBER  --parser-->  Select(Operation("+", a, 1))

Read these files first:

    lexer.py         Cuts the text into tokens. It uses keywords.py, and scripts.py for quotes and comments.
    grammar/         The rules of SQL. rules.py explains how a rule is written.
    ast/             The syntax nodes that the rules build.
    parser.py        Applies the rules to the tokens.

You can change the grammar without reading the others:

    lalr.py          Checks the grammar, and builds the tables that tell the parser which rule to apply.
    tables.py        Keeps those tables in a file between runs.
    literal_rows.py  A fast path for an INSERT of many rows (idea 5).
"""
