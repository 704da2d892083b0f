"""Two ways to make minidb's many attrs classes quicker to define.

attrs writes and compiles methods for each class that it decorates. minidb has hundreds of such classes, so that would
be the largest part of the time that it takes to start.

- Every subclass of `Record` shares one `__repr__`, which prints the same text as the one that attrs would write.
- `@syntax_node` is like `@frozen`, but it waits until the class is first used. A run uses few kinds of syntax.
  Its instances have no slots, and are larger. So the nodes that a query can have thousands of use `@frozen`.

>>> @syntax_node
... class Point(Record):
...     x: int
>>> Point(1)
Point(x=1)
"""

from threading import RLock
from typing import TYPE_CHECKING, Any, ClassVar

from attrs import fields, frozen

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


class _Placeholder:
    """Stands for an attribute that attrs has yet to write. To look it up makes attrs write them all."""

    lock = RLock()  # two sessions may use a class for the first time together

    def __init__(self, node_class: Any, name: str) -> None:
        self.node_class = node_class
        self.name = name

    def __get__(self, instance: object, owner: type) -> object:
        with self.lock:
            if vars(self.node_class)[self.name] is self:
                _complete(self.node_class)
        written = vars(self.node_class)[self.name]
        return written.__get__(instance, owner) if callable(written) else written  # a method must be bound


def _complete(node_class: Any) -> None:
    """Let attrs write the class's methods. It can do so in place only if the class has no slots."""
    # An inherited field may be in a slot. attrs checks only the nearest base for that, even if that base is not an
    # attrs class. So each base is marked as having slots, which makes attrs store the field in a way that suits both.
    for base in node_class.__mro__[1:]:
        if issubclass(base, Record) and "__slots__" not in vars(base):
            base.__slots__ = ()
    # With `init=False`, attrs gives the method another name. So no thread can make an instance of half a class.
    frozen(node_class, slots=False, init=False, getstate_setstate=True)
    node_class.__init__ = node_class.__attrs_init__


if TYPE_CHECKING:  # a type checker knows what `frozen` does, so it is told that the two are the same
    from attrs import frozen as syntax_node
else:

    def syntax_node(node_class: type) -> type:
        """Apply `@frozen` when an instance is first made or unpickled, or when the class's fields are first read."""
        for name in "__init__", "__setstate__", "__attrs_attrs__":
            setattr(node_class, name, _Placeholder(node_class, name))
        return node_class


__all__ = ["NestedRecord", "Record", "syntax_node"]
