"""The types that routines need. No column has the first two, which only say what kind of result a function has."""

import numpy as np

from minidb.kernel.types.names import register_type
from minidb.kernel.types.text import TextType


class PseudoType(TextType):
    can_be_stored = False


VOID = PseudoType("void", "void", 2278, np.dtype("S"))
"""Its only value is the empty string."""
TRIGGER = PseudoType("trigger", "trigger", 2279, np.dtype("S"))
REFCURSOR = TextType("refcursor", "refcursor", 1790, np.dtype("S"))
"""The name of a portal."""

for _type in VOID, TRIGGER, REFCURSOR:
    register_type(_type)
