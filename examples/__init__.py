"""Programs that use minidb."""
