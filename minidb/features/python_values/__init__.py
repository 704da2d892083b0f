"""SQL values as Python objects and back, for the Python API and for extensions."""
