"""A base class that makes minidb's many attrs classes quicker to define.

attrs writes and compiles a `__repr__` for each class that it decorates, unless the class has one of its own. minidb has
hundreds of such classes, so that would be a large part of the time that it takes to start. Instead, every subclass
of `Record` is given one shared method, which prints the same text.

>>> from attrs import frozen
>>> @frozen
... class Point(Record):
...     x: int
>>> Point(1)
Point(x=1)
"""

from typing import Any, ClassVar

from attrs import fields

from minidb.kernel.platform import IS_BROWSER
from minidb.kernel.platform.browser_stack import take_apart


class Record:
    __slots__ = ()

    shared_methods: ClassVar[tuple[str, ...]] = ("__repr__",)
    """The methods that subclasses inherit, and that attrs therefore does not write."""

    def __init_subclass__(cls) -> None:
        for name in cls.shared_methods:
            setattr(cls, name, getattr(cls, name))  # attrs looks only in the class itself, and not in its bases

    def __repr__(self: Any) -> str:
        shown = [f"{field.name}={getattr(self, field.name)!r}" for field in fields(type(self)) if field.repr]
        return f"{type(self).__name__}({', '.join(shown)})"


class NestedRecord(Record):
    """A node of a tree, which may be very deep. A browser must free such a tree in a loop."""

    __slots__ = ()

    if IS_BROWSER:
        __del__ = take_apart
