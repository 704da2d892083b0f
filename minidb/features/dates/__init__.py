"""Dates, times, timestamps and intervals, with time zones."""

IN_WORKERS = ("arithmetic", "clock", "fields", "to_char")
