"""One script for each of the six ideas. Each turns its idea off and on, and measures what that changes."""
