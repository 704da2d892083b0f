"""Dates, times, timestamps and intervals, with time zones.

Each value is a count of days or of microseconds, so the kernel sorts and indexes it as it does an integer. What is new
is that text depends on the session: '2024-07-01 12:00' is another instant in each zone. A `Clock` holds the session's
zone and time. Types get it through `SqlType.in_session`, and functions through `CONTEXT_ARGUMENTS`.

This feature also uses `add_type`, the registries of functions and casts, `CALL_HOOKS`, `add_setting` and the grammar.
"""

NEEDS = ("numeric", "scalar_functions", "session_functions")
IN_WORKERS = ("arithmetic", "clock", "fields", "periods", "to_char")
