"""minidb in Jupyter. `%load_ext minidb` adds the cell magic `%%minidb`.

magic.py     Runs a cell in the REPL's own shell, with an output that displays tables and pictures.
pictures.py  Draws the result of each inspection.
svg.py       Lays out text, tables and trees as SVG.
"""
