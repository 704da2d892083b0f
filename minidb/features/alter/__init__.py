"""ALTER TABLE, and ALTER for the other objects of the catalog."""
