"""The commands that look inside the engine. Each file has one picture, and its function `draw`.

Those that a notebook draws too get their data from `tools/inspection/`, and hand it to `Output.picture`.

They are meant for a projector: 80 columns, a screenful however large the table, and a last line that is the legend.
"""
