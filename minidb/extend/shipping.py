"""Getting an extension's function to the workers, or finding that it has to stay in the leader.

Workers do not import the author's file, which may since have been edited, or had its variables changed. With each
query they are sent the function itself: its code, and the present value of each global that it names.
"""

import dis
import io
import marshal
import pickle
import sys
import threading
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

from minidb.extend.blame import is_library
from minidb.kernel.executor.operator import Operator
from minidb.kernel.expressions.nodes import Cast
from minidb.kernel.on_demand import registry_version
from minidb.kernel.planner.parallel import WORKER_CHECKS

MOST_BYTES = 2**20
_REGISTRY_LOCK = threading.Lock()  # cloudpickle has one list, for all threads, of the modules that it copies


class Parcel:
    """Something callable, with an author's function inside. The planner keeps it from workers if it won't pickle."""

    def __init__(self, content: Any, written: Any) -> None:
        self.content, self._written = content, written

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.content(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._written.__module__ in ("__main__", None) or "<" in self._written.__qualname__:
            raise pickle.PicklingError("a script's function, or a closure, may well share state with its caller")
        return _Delivered, (_copied(self.content, self._written.__module__),)


class _Delivered:
    """A parcel in a worker. It is opened when it is first called, so that a failure is the query's."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def content(self) -> Any:
        return pickle.loads(self._data)

    __call__ = Parcel.__call__


class _SmallFile(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > MOST_BYTES:
            raise pickle.PicklingError("too large to send with each query")
        return super().write(data)


def _copied(content: Any, home: str) -> bytes:
    """Raises if the copy might not do what the original does."""
    import cloudpickle  # only a parallel query needs it

    copied = set()

    class Copier(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, CodeType):
                if _reaches_outside(item):
                    raise pickle.PicklingError("a worker's modules, globals and environment are not the leader's")
                return marshal.loads, (marshal.dumps(item),)  # with its file's name, which cloudpickle may drop
            module = item if isinstance(item, ModuleType) else sys.modules.get(getattr(item, "__module__", ""))
            if module and _is_own(module, home):
                if hasattr(item, "__wrapped__") and not isinstance(item, FunctionType | staticmethod | classmethod):
                    raise pickle.PicklingError("a wrapper such as functools.cache would be imported")
                copied.add(module)
                cloudpickle.register_pickle_by_value(module)
            return super().reducer_override(item)

    with _REGISTRY_LOCK:
        before = cloudpickle.list_registry_pickle_by_value()
        try:
            Copier(file := _SmallFile()).dump(content)
        finally:
            for module in copied:
                if module.__name__ not in before:
                    cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


def _is_own(module: ModuleType, home: str) -> bool:
    return module.__name__ in (home, "__main__") or not is_library(getattr(module, "__file__", None) or "<frozen>")


def _reaches_outside(code: CodeType) -> bool:
    steps = {step.opname for step in dis.get_instructions(code)}
    return bool(steps & {"IMPORT_NAME", "STORE_GLOBAL"} or {"globals", "eval", "environ", "getenv"} & {*code.co_names})


def _can_be_sent(plan: Operator) -> bool:
    """All of minidb's own code can go to the workers. An extension's stays in the leader if it cannot be pickled."""
    if not registry_version():
        return True
    nodes = (node for operator in plan.walk() for expression in operator.expressions for node in expression.walk())
    if any(isinstance(node, Cast) and not node.type.is_parsed_in_workers for node in nodes):
        return False
    try:
        return bool(pickle.dumps(plan))
    except Exception:  # an object may raise anything in refusing
        return False


WORKER_CHECKS.append(_can_be_sent)
