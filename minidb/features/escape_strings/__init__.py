r"""Strings with backslash escapes, such as E'one\ntwo' and E'caf\u00e9'.

In an ordinary SQL string, a backslash is just a character. With an E in front, it starts an escape, as it does in C.
Some drivers write their parameters in this form, and dumps use it for control characters.

The kernel finds where such a string ends, and this feature gives its value, through `STRING_PREFIXES`.
"""
