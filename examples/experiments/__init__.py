"""One script for each of the five ideas. Each turns its idea off and on, and measures what that changes."""
