"""DISCARD: it makes a session forget what it has gathered. A connection pool sends DISCARD ALL between two users.

    DISCARD SEQUENCES    forgets the numbers that `currval` would give
    DISCARD TEMP         drops the temporary tables and views
    DISCARD PLANS        has nothing to do, because a cached plan is never used once it is out of date
    DISCARD ALL          does all that, and also resets the role, settings, cursors and prepared statements

This feature uses `run_command`.
"""

NEEDS = ("sequences", "temporary")
ON_DEMAND = True
