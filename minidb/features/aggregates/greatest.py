"""GREATEST and LEAST. They are `max` and `min`, with the arguments of each row as one group."""

from functools import partial

import numpy as np

from minidb.kernel.expressions.functions.aggregates import extreme
from minidb.kernel.expressions.registry import ANY, Function, Groups, register
from minidb.kernel.types.base import Category
from minidb.kernel.types.collated import CollatedText, relabelled, uncollated
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.column import Column, concatenate


def _across_arguments(greatest: bool, *arguments: Column, collation: Collation) -> Column:
    rows, values = len(arguments[0]), concatenate(arguments)
    if values.type.category is Category.STRING and not collation.is_c:
        values = relabelled(values, CollatedText.of(values.type, collation))
    groups = Groups(np.tile(np.arange(rows), len(arguments)), rows)
    return uncollated(*extreme(groups, values, greatest=greatest, prefer_first=True))


for _name in "least", "greatest":
    _body = partial(_across_arguments, _name == "greatest")
    register(Function(_name, (ANY,), ANY, _body, strict=False, variadic=True, extras=("collation",)))
