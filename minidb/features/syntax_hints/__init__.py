"""Hints under a syntax error, which guess at what the author meant.

    SELECT a FORM t        Did you mean "FROM"?
    SELECT a, FROM t       Remove the comma before this, or add the item that should follow it.
    SELECT ‘a’             ‘ is a curly quote. ...

The parser knows which tokens it could have accepted, and most guesses start from those. The feature adds its functions
to `SYNTAX_HINTS`. PostgreSQL reads a curly quote as a letter, and then complains about a column that does not exist.
With `NOT_NAME_STARTS`, this feature makes that a syntax error, which can have a better hint.
"""
