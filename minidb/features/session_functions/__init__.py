"""Functions about the session and its database, such as `version()`, `current_user` and `current_setting(name)`.

A function learns about its statement through a keyword-only parameter, `context`. This feature uses the registry of
functions, and adds to the grammar those functions that SQL calls without parentheses.
"""

NEEDS = ("scalar_functions",)
IN_WORKERS = ("functions",)
