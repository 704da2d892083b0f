"""Runs statements. A front end opens a `Session` on a `Database`, and gets a `Result` for each statement."""
