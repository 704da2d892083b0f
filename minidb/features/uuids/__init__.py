"""The type uuid: an identifier of 128 bits, which any machine can make up without asking another.

A column holds each value's usual text, in lower case. That sorts just as the bits do.
"""

NEEDS = ("arrays", "python_values", "scalar_functions")
ON_DEMAND = True
IN_WORKERS = ("types",)
