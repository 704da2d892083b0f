"""Three ways to join. They differ only in how they find pairs of rows; `join` does the rest for all of them."""
