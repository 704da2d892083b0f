"""The ways in: the REPL, the Python API and the server. Each drives a `Session`, and is that session's `Client`."""
