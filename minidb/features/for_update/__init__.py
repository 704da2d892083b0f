"""SELECT ... FOR UPDATE, and the weaker row locks."""
