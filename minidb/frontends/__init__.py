"""The ways in: the REPL, the server and the Python API."""
