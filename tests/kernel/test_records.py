"""A class under `@syntax_node` behaves as one under `@frozen` does, whichever way it is first used."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from attrs import evolve, fields, frozen
from attrs.exceptions import FrozenInstanceError

from minidb.features import import_all_syntax
from minidb.features.returning import Returning
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.records import syntax_node

SPAN = Span(1, 2)


@pytest.mark.parametrize("child_decorator", [frozen, syntax_node])
@pytest.mark.parametrize("parent_decorator", [frozen, syntax_node])
def test_the_two_decorators_mix_with_plain_classes_between(parent_decorator, child_decorator):
    @parent_decorator
    class Parent(ast.Statement):
        first: int

    class Between(Parent):
        pass

    @child_decorator
    class Child(Between):
        second: int = 5

    node = Child(4, span=SPAN)
    assert (node.first, node.second, node.span) == (4, 5, SPAN)
    assert repr(node) == "Child(first=4, second=5)"
    assert Child.__match_args__ == ("first", "second")
    assert {node, evolve(node, span=Span(0, 0))} == {node}
    assert node != evolve(node, second=6)
    with pytest.raises(FrozenInstanceError):
        node.second = 6


def test_fields_can_be_read_before_there_is_an_instance():
    @syntax_node
    class Fresh(ast.Clause):
        size: int

    assert [field.name for field in fields(Fresh)] == ["span", "size"]


def test_a_process_can_unpickle_a_node_that_it_has_never_made():
    program = "import pickle, sys; node = pickle.load(sys.stdin.buffer); print(node.targets, *node.span)"
    data = pickle.dumps(Returning(("a",), span=SPAN))
    done = subprocess.run([sys.executable, "-c", program], input=data, capture_output=True, check=True)
    assert done.stdout.strip() == b"('a',) 1 2"


def test_threads_may_use_a_class_for_the_first_time_together():
    @syntax_node
    class Fresh(ast.Clause):
        size: int

    barrier = Barrier(4)

    def make(size):
        barrier.wait()
        return Fresh(size, span=SPAN).size

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(make, range(4))) == [0, 1, 2, 3]


def subclasses(parent):
    for child in parent.__subclasses__():
        yield child
        yield from subclasses(child)


def test_every_syntax_node_keeps_what_it_is_given():
    """A mistake in a class's fields shows only at its first use, so each class is used here."""
    import_all_syntax()
    # `@frozen` replaces a class with a copy, and the original lingers until it is collected.
    kinds = [kind for kind in subclasses(ast.Node) if vars(sys.modules[kind.__module__]).get(kind.__name__) is kind]
    assert Returning in kinds
    for kind in kinds:
        given = {field.name: object() for field in fields(kind)}
        node = kind(**given)
        assert {name: getattr(node, name) for name in given} == given
