"""One small extension of each kind. Run one with `minidb --load FILE`, or import it."""
