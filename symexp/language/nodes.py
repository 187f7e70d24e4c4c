"""The one expression tree that is derived, printed, read and evaluated.

Nodes are inert SymPy objects: they keep the order of their terms and never simplify, so that what is
checked is exactly what is printed.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import FrozenInstanceError, dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, Self, dataclass_transform

import sympy


@dataclass_transform(frozen_default=True)
class Node(sympy.Basic):
    """Every subclass is an immutable dataclass whose fields are nodes, tuples of nodes, or plain values."""

    # Worked out once, as a node is made. Every pass over a tree asks for them.
    fields: tuple[Any, ...]
    free: frozenset[str]  # The names that the node takes from outside.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # All share the methods below. Generating them for each class would slow every start-up.
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(init=False, eq=False, repr=False)(cls)

    def __new__(cls, *_: Any, **__: Any) -> Self:
        return object.__new__(cls)

    def __init__(self, *fields: Any, **named: Any) -> None:
        names, children = self.__match_args__, list[Node]()
        if len(fields) < len(names):
            fields += tuple([named[x] if x in named else getattr(type(self), x) for x in names[len(fields) :]])
        for field in fields:
            if isinstance(field, Node):
                children.append(field)
            elif type(field) is tuple:
                children += field
        object.__setattr__(self, "_args", tuple(children))
        state = self.__dict__
        state.update(zip(names, fields, strict=True), fields=fields, _hash=hash((type(self).__name__, fields)))
        state["free"] = self._free()

    def __setattr__(self, name: str, _: Any) -> None:
        raise FrozenInstanceError(name)

    def _free(self) -> frozenset[str]:
        return frozenset().union(*[child.free for child in self._args]).difference(self.bound)

    @property
    def bound(self) -> tuple[str, ...]:
        """The names that this node binds in everything below it."""
        return tuple([binder.name for binder in self._args if type(binder) is Binder])

    @cached_property
    def _kinds(self) -> frozenset[type]:
        return frozenset([type(self)]).union(*[child._kinds for child in self._args])

    def has(self, *kinds: type[Node]) -> bool:
        """Whether it, or any part of it, is of one of these classes."""
        return not self._kinds.isdisjoint(kinds)

    def map(self, change: Callable[[Node], Node]) -> Self:
        """The same node with each child changed."""
        return self.func(*map(change, self._args)) if self._args else self

    def func(self, *children: Node) -> Self:
        """The same node with other children. This is also how SymPy's `xreplace` rebuilds it."""
        if all(map(operator.is_, children, self._args)):
            return self
        remaining, fields = iter(children), list(self.fields)
        for place, field in enumerate(fields):
            if isinstance(field, Node):
                fields[place] = next(remaining)
            elif type(field) is tuple:
                fields[place] = tuple(islice(remaining, len(field)))
        return type(self)(*fields)

    def walk(self) -> Iterator[Node]:
        pending: list[Node] = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node._args)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        return self is other or (
            type(self) is type(other) and self._hash == other._hash and self.fields == other.fields
        )

    def __reduce_ex__(self, _: Any) -> tuple[Any, ...]:
        return type(self), self.fields

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.fields))})"

    __str__ = __repr__


# Atoms


class Number(Node):
    value: Fraction


class Name(Node):
    """A variable, parameter, constant or index. names.py says how its text is spelled."""

    text: str

    def _free(self) -> frozenset[str]:
        return frozenset([self.text])


class Constant(Node):
    symbol: str  # "pi", "e" or "oo"


class Label(Node):
    """A named value of a categorical variable, such as `red`. It is worth its code."""

    text: str
    code: int


# Algebra


class Add(Node):
    terms: tuple[Node, ...]


class Neg(Node):
    operand: Node


class Mul(Node):
    """A product in the order written. Vectors and matrices multiply as in linear algebra."""

    factors: tuple[Node, ...]


class Div(Node):
    numerator: Node
    denominator: Node


class Pow(Node):
    base: Node
    exponent: Node


class Call(Node):
    """A standard function, by its name in functions.py."""

    function: str
    arguments: tuple[Node, ...]


class Compare(Node):
    """A comparison, or `and` or `or` of two. It is worth 0 or 1."""

    operator: str
    left: Node
    right: Node


class Cases(Node):
    """The value beside the first condition that holds."""

    values: tuple[Node, ...]
    conditions: tuple[Node, ...]


class Index(Node):
    array: Node
    indices: tuple[Node, ...]


class Transpose(Node):
    operand: Node


class Dot(Node):
    """The sum of the products of corresponding entries, printed as aᵀb."""

    left: Node
    right: Node


class Vector(Node):
    """A column of entries. A vector of vectors is a matrix, by rows."""

    entries: tuple[Node, ...]


# Domains


class Abstract(Node):
    """The unspecified finite domain of the variable `owner`."""

    owner: str


class Finite(Node):
    values: tuple[Node, ...]


class Range(Node):
    """Integers, ends included. An end may be infinite."""

    low: Node
    high: Node


class Interval(Node):
    low: Node
    high: Node


class Simplex(Node):
    size: Node


class Counts(Node):
    total: Node
    size: Node


class Sphere(Node):
    """The unit vectors with so many entries, under surface measure."""

    size: Node


class PosDef(Node):
    """The symmetric positive-definite matrices, integrated over the entries on and above the diagonal."""

    size: Node


class Array(Node):
    element: Node
    sizes: tuple[Node, ...]


class Rows(Node):
    """The numbers of the data, 1 to n."""


class ParameterSpace(Node):
    """The values that the whole parameter may take."""


# Sums and derivatives


class Binder(Node):
    name: str
    domain: Node


class Sum(Node):
    """A sum, which over a continuous domain is an integral, of the terms where the condition holds."""

    binders: tuple[Binder, ...]
    body: Node
    condition: Node | None = None


class Product(Node):
    binders: tuple[Binder, ...]
    body: Node
    condition: Node | None = None


class Tabulated(Node):
    """The array with an axis for each binder, and the body as its entry."""

    binders: tuple[Binder, ...]
    body: Node


class Derivative(Node):
    """The derivative or gradient with respect to a name, or to entries of one."""

    body: Node
    target: Node


class Slot(Node):
    """A variable, or with indices one entry of it, held at a value."""

    variable: str
    value: Node
    indices: tuple[Node, ...] = ()


class Let(Node):
    """The body with names set to values: a function applied, or a formula at another parameter."""

    slots: tuple[Slot, ...]
    body: Node

    def _free(self) -> frozenset[str]:
        inside = self.body.free.difference(slot.variable for slot in self.slots)
        return inside.union(*(slot.free for slot in self.slots))


class Shorthand(Node):
    """Printed as its head, and worth its body: a symbol that somebody has defined."""

    head: Node
    body: Node

    def _free(self) -> frozenset[str]:
        return self.body.free


class Unknown(Node):
    """An arbitrary function. With `over`, a distribution in its first arguments, which have those domains."""

    name: str
    arguments: tuple[Node, ...]
    over: tuple[Node, ...] = ()


# The model and the data


class BaseMeasure(Node):
    """h, with a slot for every variable."""

    slots: tuple[Slot, ...]


class Statistic(Node):
    """T, with a slot for every variable."""

    slots: tuple[Slot, ...]


class Natural(Node):
    """θ(x): the natural parameter that a link gives, with a slot for each conditioned variable."""

    slots: tuple[Slot, ...]


class LogPartition(Node):
    """A, which holds some variables fixed and sums the rest."""

    held: tuple[Slot, ...]
    parameter: Node


class Probability(Node):
    of: tuple[Slot, ...]
    given: tuple[Slot, ...]
    parameter: Node


class Objective(Node):
    parameter: Node


class Datum(Node):
    variable: str
    row: Node


class Average(Node):
    """The mean over the rows of the data, written out as 1/n times a sum."""

    row: Binder
    body: Node


class DataExpectation(Node):
    """The mean over the data, with each slot's name standing for that variable's value in a row."""

    slots: tuple[Slot, ...]
    body: Node
    filled_in: bool = False

    @property
    def bound(self) -> tuple[str, ...]:
        return tuple(name for slot in self.slots for name in slot.free)


class Expectation(Node):
    binders: tuple[Binder, ...]
    distribution: Node
    body: Node
    filled_in: bool = False


class Covariance(Node):
    binders: tuple[Binder, ...]
    distribution: Node
    left: Node
    right: Node


class Law(Node):
    """That a variable, or each of some entries of it, has a named law. The slots are the law's arguments."""

    subject: Node
    name: str
    arguments: tuple[Slot, ...]
    binders: tuple[Binder, ...] = ()
    condition: Node | None = None


class Relation(Node):
    """A statement. Its sign is one of = < > <= >= propto succeq preceq."""

    lhs: Node
    rhs: Node
    sign: str = "="
