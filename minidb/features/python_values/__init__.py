"""Values as Python objects, for the Python API and for users' extensions. They are the objects that psycopg uses.

A type whose objects differ from the engine's own values registers with `objects_of`. Any other type gives its text.
"""

NEEDS = ("bytea", "dates", "numeric")
