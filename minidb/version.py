"""The release's number, in the one place that the build also reads."""

VERSION = "0.1.0"
