"""Which names of a statement are vectors or matrices, and how long each axis is.

A name is a number until its use asks for more: an index, a transpose, a determinant, a sum with a vector. Axes that
meet, in a product or under one index, are joined. All others get different lengths, so that n cannot pass for K.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from symexp.homework.judge.statements import Statement
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import element_of, is_finite, sizes_of, unit_of
from symexp.language.names import split_name
from symexp.language.nodes import Node

Values = tuple[float, ...]
DIMENSIONS = ("d", "D")  # Letters that are the length of the vectors, if nothing says what they are.
LENGTHS = (3, 4, 2)


class Want(IntEnum):
    """What the surroundings ask a part to be."""

    ANYTHING = 0
    VECTOR = 1
    MATRIX = 2
    ARRAY = 3  # A matrix if it is a capital, and otherwise a vector.


class Axis:
    """The values that an index runs through. Axes are joined as they are found to be the same."""

    def __init__(self, values: Values | None = None, name: str = "") -> None:
        self._parent, self.values, self.names = self, values, {name} - {""}
        self.numbers = set[float]()  # Those that are used as its index.
        self.is_index = values is not None or bool(name)
        self.is_label = False  # Whether a value on it is compared with a number.

    @property
    def root(self) -> Axis:
        while self._parent._parent is not self._parent:
            self._parent = self._parent._parent
        return self._parent

    def join(self, other: Axis) -> None:
        first, second = self.root, other.root
        if first is not second and (first.values is None or second.values is None or first.values == second.values):
            second._parent, first.values = first, first.values or second.values
            first.names |= second.names
            first.numbers |= second.numbers
            first.is_index, first.is_label = first.is_index or second.is_index, first.is_label or second.is_label


class Shape(NamedTuple):
    axes: tuple[Axis, ...] = ()
    is_row: bool = False


class Fixed(NamedTuple):
    """What the given model has already settled."""

    shapes: Mapping[str, tuple[Values, ...]]  # For each of its names, the index values of each axis.
    domains: Mapping[str, Node]
    values_of: Callable[[Node], Values | None]  # Of a finite domain in its constants.
    theta: str = ""


class Shapes(NamedTuple):
    """The result: each axis as its index values."""

    arrays: Mapping[str, tuple[Values, ...]]  # By name. A function's has () after it.
    indices: Mapping[str, Values]  # Of each name that is an index or a label, and of each unspecified domain.
    sizes: Mapping[str, int]
    matrices: frozenset[str]  # The names that are used as whole matrices.
    fits: bool


Bound = Mapping[str, Any]  # A bound name's axis, or the value and the surroundings of a name that is set to one.
NUMBER = Shape()


def shapes_of(statement: Statement, fixed: Fixed, count: int) -> Shapes:
    """`count` is how many data there are to be."""
    ranks: dict[str, int] = {}
    roots = [statement.relation, *filter(None, [statement.condition, statement.search and statement.search.formula])]
    for _ in range(8):
        survey = _Survey(statement, fixed, ranks)
        for root in roots:
            survey.shape(root, {})
        if not survey.has_grown:
            break
    return survey.result(count, frozenset().union(*(root.free for root in roots)))


class _Survey:
    """One pass over a statement. If it raises a rank, another pass is needed."""

    def __init__(self, statement: Statement, fixed: Fixed, ranks: dict[str, int]) -> None:
        self.statement, self.fixed, self.ranks = statement, fixed, ranks
        self.has_grown, self.fits = False, True
        self.arrays, self.indices, self.sizes = dict[str, tuple[Axis, ...]](), dict[str, Axis](), dict[str, Axis]()
        self.open, self.matrices = list[Axis](), set[str]()
        self._known: dict[tuple[Node, int, Want], Shape] = {}
        self._inner: dict[tuple[Node, int], Bound] = {}

    # Names

    def original(self, name: str) -> tuple[str, int]:
        """The name whose shape and domain it has, and how many more axes."""
        domain = self.statement.free.get(name)
        if isinstance(domain, n.ParameterSpace):
            return self.fixed.theta, 0
        if isinstance(other := unit_of(domain) if domain else None, n.Name) and other.text != name:
            root, extra = self.original(other.text)
            return root, extra + isinstance(domain, n.Array)
        return name, 0

    def domain(self, name: str) -> Node | None:
        root = self.original(name)[0]
        return self.fixed.domains.get(root) or self.statement.free.get(root)

    def axes(self, name: str) -> tuple[Axis, ...]:
        root, extra = self.original(name)
        if root not in self.arrays and root in self.fixed.shapes:
            self.arrays[root] = tuple(map(Axis, self.fixed.shapes[root]))
        elif root not in self.arrays:
            sizes = sizes_of(self.domain(root) or build.REAL) if not self.statement.as_numbers else ()
            self.arrays[root] = own = tuple(Axis() for _ in range(max(self.ranks.get(root, 0), len(sizes))))
            for axis, size in zip(own[::-1], sizes[::-1], strict=False):
                axis.join(self.axis_of(n.Range(build.ONE, size), {}))
            if own[1:] and isinstance(unit_of(self.domain(root) or build.REAL), n.PosDef):
                own[-1].join(own[-2])
        self.arrays[name] = (
            (*[self.axis_of(self.rows, {})] * extra, *self.arrays[root]) if root != name else self.arrays[root]
        )
        return self.arrays[name]

    @property
    def rows(self) -> Node:
        return n.Rows() if self.fixed.theta else n.Range(build.ONE, n.Name(self.statement.count))

    def grow(self, name: str, rank: int) -> None:
        root, extra = self.original(name)
        if root not in self.fixed.shapes and len(self.axes(name)) < rank <= 5:
            self.ranks[root], self.has_grown = rank - extra, True
            self.arrays[root] = (*(Axis() for _ in range(rank - len(self.axes(name)))), *self.arrays[root])

    def may_be_array(self, name: str) -> bool:
        root = self.original(name)[0]
        domain = element_of(self.domain(root) or build.REAL)
        is_number = (
            root in self.sizes or root in self.fixed.shapes or split_name(root)[1] in ("n", "N", "Z", "const", "sigma")
        )
        return not is_number and not isinstance(domain, n.Range) and not self.statement.as_numbers

    def is_capital(self, name: str) -> bool:
        root, extra = self.original(name)
        return (
            split_name(root)[1][:1].isupper() and split_name(root)[1] not in "YT" and not name.endswith("()")
        ) or bool(extra)

    def entry(self, name: str, indices: Sequence[Node], bound: Bound, want: Want) -> Shape:
        """A name with some indices."""
        count, domain = len(indices), self.domain(name)
        self.grow(name, count)
        if domain and isinstance(element_of(domain), n.Range):
            self.index_axis(n.Name(name), {})  # Its ends are sizes.
        if domain and isinstance(unit_of(domain), n.PosDef) and count == 1 and not self.statement.as_numbers:
            self.grow(name, 3)
        have = len(self.axes(name)) - count
        if want and self.may_be_array(name):
            is_capital = self.is_capital(name) and not (count and self.original(name)[1])
            if want == Want.MATRIX and is_capital:
                self.grow(name, count + 2)
            elif not have and want != Want.MATRIX:
                self.grow(name, count + 1 + (want == Want.ARRAY and is_capital))
        axes = self.axes(name)
        self.indexed(axes, indices, bound)
        self.open += axes[count:]
        self.matrices |= {name} if len(axes) - count == 2 else set()
        if len(axes) == 2 and split_name(name)[1] in ("X", "Phi") and not self.fixed.theta:
            axes[0].join(self.axis_of(self.rows, {}))
        return Shape(axes[count:])

    def indexed(self, axes: Sequence[Axis], indices: Sequence[Node], bound: Bound) -> None:
        for axis, index in zip(axes, indices, strict=False):
            self.shape(index, bound)
            axis.root.is_index = True
            if (number := _number(index)) is not None:
                axis.root.numbers.add(number)
            elif other := self.index_axis(index, bound):
                axis.join(other)

    def index_axis(self, node: Node, bound: Bound) -> Axis | None:
        """The axis that a value lies on."""
        match node:
            case n.Name(name) if name in bound:
                return bound[name] if isinstance(bound[name], Axis) else self.index_axis(*bound[name])
            case n.Name(name) if name in self.sizes or name == self.statement.count:
                return self.axis_of(n.Range(build.ONE, node), bound)
            case n.Name(name) | n.Datum(name) | n.Index(n.Name(name)):
                root = self.original(name)[0]
                if root not in self.indices:
                    self.indices[root] = self.axis_of(element_of(self.domain(root) or n.Abstract(root)), {})
                return self.indices[root]
            case n.Add((first, *_)) | n.Cases((first, *_)) | n.Shorthand(_, first):
                return self.index_axis(first, bound)
        return None

    def axis_of(self, domain: Node, bound: Bound) -> Axis:
        if (values := self.fixed.values_of(domain)) is not None:
            return Axis(values)
        if isinstance(domain, n.Abstract):
            return self.indices.setdefault(f"of~{domain.owner}", Axis())
        if not isinstance(domain, n.Range) or not is_finite(domain):
            return Axis()
        axis = Axis()
        for name in sorted(domain.high.free)[:1] if not domain.high.has(n.Index, n.Call) else ():
            own = self.domain(name)
            if name in bound:
                axis = self.index_axis(n.Name(name), bound) or axis
            elif (
                name != "size~?"
                and name not in self.fixed.shapes
                and not (isinstance(own, n.Range) and own.has(n.Constant) and name != self.statement.count)
            ):
                axis = self.sizes.setdefault(name, Axis(name=name))
        axis.root.is_index = True
        axis.root.numbers |= {0.0} if domain.low == build.ZERO else set()
        return axis

    # Formulas

    def shape(self, node: Node, bound: Bound, want: Want = Want.ANYTHING) -> Shape:
        if not node.args and not isinstance(node, n.Name):
            return NUMBER
        if self.statement.matrices and node in self.statement.matrices:
            want = Want.MATRIX
        if (key := (node, id(bound), want)) not in self._known:
            self._known[key] = self._shape(node, bound, want)
        return self._known[key]

    def _shape(self, node: Node, bound: Bound, want: Want) -> Shape:
        match node:
            case n.Name(name) if isinstance(bound.get(name), tuple):
                value, outer = bound[name]
                return self.shape(value, outer, want)
            case n.Name(name):
                return self.entry(name, (), bound, want)
            case n.Index(n.Name(name), indices) if not isinstance(bound.get(name), tuple):
                return self.entry(name, indices, bound, want)
            case n.Index(n.Unknown() as function, indices):
                return self.function(function, indices, bound, want)
            case n.Index(array, indices):
                axes = self.shape(array, bound, Want(min(2, len(indices) + bool(want)))).axes
                self.indexed(axes, indices, bound)
                return Shape(axes[len(indices) :])
            case n.Unknown():
                return self.function(node, (), bound, want)
            case n.Datum(name, row):
                self.indexed([self.axis_of(n.Rows(), {})], [row], bound)
                return Shape(self.axes(name))
            case n.Add() | n.Relation():
                return self.alike(node.args, bound, want)
            case n.Cases(values, conditions):
                self.each(conditions, bound)
                return self.alike(values, bound, want)
            case n.Neg(inner) | n.Shorthand(_, inner):
                return self.shape(inner, bound, want)
            case n.Mul(factors):
                return self.product(factors, bound, want)
            case n.Div(top, bottom):
                self.fits &= not self.shape(bottom, bound).axes or bool(self.shape(top, bound).axes)
                return self.shape(top, bound, want)
            case n.Transpose(inner):
                axes, is_row = self.shape(inner, bound, Want.MATRIX if want == Want.MATRIX else Want.ARRAY)
                return Shape(axes[::-1], len(axes) == 1 and not is_row)
            case n.Pow(base, exponent):
                return self.power(base, exponent, bound, want)
            case n.Dot(left, right):
                self.alike((left, right), bound, Want.VECTOR)
                return NUMBER
            case n.Call():
                return self.call(node, bound, want)
            case n.Compare():
                return self.comparison(node, bound)
            case n.Vector(entries):
                return Shape((Axis(tuple(range(1, len(entries) + 1))), *self.alike(entries, bound, Want.ANYTHING).axes))
            case n.Derivative(body, target):
                whole = self.shape(body, bound)
                own = self.shape(target, bound, Want.ANYTHING if whole.axes else want)
                return Shape(whole.axes + own.axes, whole.is_row and not own.axes)
        return self.operator(node, bound, want)

    def operator(self, node: Node, bound: Bound, want: Want) -> Shape:
        """What binds names, and the model's own functions."""
        if (key := (node, id(bound))) not in self._inner:
            own: dict[str, Any] = {x.name: self.binder(x, bound) for x in node.args if isinstance(x, n.Binder)}
            if isinstance(node, n.Let):
                own = {x.variable: (x.value, bound) for x in node.slots if x.variable not in self.fixed.shapes}
            self._inner[key] = {**bound, **own} if own else bound
        inner = self._inner[key]
        self.each(
            [x for x in node.args if x is not getattr(node, "body", None) and not isinstance(x, n.Binder)],
            bound if isinstance(node, n.Let) else inner,
        )
        match node:
            case n.Tabulated(binders, body):
                axes = self.shape(body, inner, Want.VECTOR if want == Want.MATRIX else Want.ANYTHING).axes
                return Shape((*(inner[binder.name] for binder in binders), *axes))
            case n.Covariance(_, _, left, right):
                return Shape(self.shape(left, inner).axes + self.shape(right, inner).axes)
            case n.Slot(variable, value, indices) if variable in self.fixed.domains:
                self.indexed(self.axes(variable), indices, bound)
                self.same(
                    self.shape(value, bound, Want(min(2, len(self.axes(variable)[len(indices) :])))).axes,
                    self.axes(variable)[len(indices) :],
                )
                if (
                    (own_axis := self.index_axis(n.Name(variable), {}))
                    and own_axis.is_index
                    and (axis := self.index_axis(value, bound))
                ):
                    axis.join(own_axis)
            case n.Statistic() | n.Natural():
                return Shape(self.axes(self.fixed.theta))
            case n.LogPartition(_, parameter) | n.Probability(_, _, parameter) | n.Objective(parameter):
                axes = self.axes(self.fixed.theta)
                self.same(self.shape(parameter, bound, Want(min(2, len(axes)))).axes, axes)
            case n.Sum() | n.Product() | n.Let() | n.Expectation() | n.Average() | n.DataExpectation():
                return self.shape(node.body, inner, Want.ANYTHING if isinstance(node, n.Product) else want)
        return NUMBER

    def binder(self, binder: n.Binder, bound: Bound) -> Axis:
        self.each(binder.domain.args if isinstance(binder.domain, n.Range | n.Interval) else (), bound)
        if binder.name not in self.fixed.shapes and not self.statement.as_numbers:
            self.grow(binder.name, len(sizes := sizes_of(binder.domain)))
            self.same(
                [self.axis_of(n.Range(build.ONE, size), {}) for size in sizes[::-1]], self.axes(binder.name)[::-1]
            )
        return self.axis_of(element_of(binder.domain), bound)

    def each(self, nodes: Iterable[Node], bound: Bound) -> list[Shape]:
        return [self.shape(node, bound) for node in nodes]

    def same(self, first: Sequence[Axis], second: Sequence[Axis]) -> None:
        for one, other in zip(first, second, strict=False):
            one.join(other)

    def alike(self, parts: Sequence[Node], bound: Bound, want: Want) -> Shape:
        """Terms of a sum, which must have one shape."""
        largest = max(self.each(parts, bound), key=lambda shape: len(shape.axes))
        want = Want(min(2, len(largest.axes))) or want
        shapes = [self.shape(part, bound, want) for part in parts if part != build.ZERO] or [NUMBER]
        largest = max(shapes, key=lambda shape: len(shape.axes))
        for shape in shapes:
            self.fits &= len(shape.axes) == len(largest.axes)
            self.same(shape.axes, largest.axes)
        return largest

    def looks_like_a_matrix(self, node: Node) -> bool:
        match node:
            case n.Name(name) | n.Index(n.Name(name), (_,)):
                return self.is_capital(name) and self.may_be_array(name) and not self.original(name)[1]
            case n.Pow(inner, n.Neg()) | n.Neg(inner) | n.Shorthand(_, inner) | n.Transpose(inner):
                return self.looks_like_a_matrix(inner)
        return isinstance(node, n.Add | n.Mul) and any(map(self.looks_like_a_matrix, node.args))

    def product(self, factors: Sequence[Node], bound: Bound, want: Want) -> Shape:
        shapes = self.each(factors, bound)
        if any(shape.axes for shape in shapes) or want in (Want.MATRIX, Want.ARRAY):
            for place, factor in enumerate(factors):
                if not shapes[place].axes and self.looks_like_a_matrix(factor):
                    shapes[place] = self.shape(factor, bound, Want.MATRIX)
        places = [place for place, shape in enumerate(shapes) if shape.axes]
        last = shapes[places[-1]] if places else NUMBER
        is_open = (
            (last.is_row or len(last.axes) == 2)
            and want != Want.MATRIX
            and not (
                len(places) > 1 and last.is_row and not shapes[places[-2]].is_row and len(shapes[places[-2]].axes) == 1
            )
        )
        if is_open:  # A row or a matrix wants a vector after it.
            candidates: Iterable[int] = range(places[-1] + 1, len(factors))
        elif last.is_row and want == Want.MATRIX and len(places) == 1:
            candidates = range(places[-1] - 1, -1, -1)
        else:
            candidates = range(len(factors) - 1, -1, -1) if want in (Want.VECTOR, Want.ARRAY) and not places else ()
        for place in candidates:
            shapes[place] = self.shape(factors[place], bound, Want.VECTOR)
            if shapes[place].axes:
                break
        result, previous = NUMBER, factors[0]
        for factor, shape in zip(factors, shapes, strict=True):
            if len(result.axes) == len(shape.axes) == 1 and not result.is_row and not shape.is_row:
                self.shape(previous, bound, Want.MATRIX)
            result, previous = self.multiplied(result, shape), factor if shape.axes else previous
        return result

    def multiplied(self, left: Shape, right: Shape) -> Shape:
        if not left.axes or not right.axes:
            return left if left.axes else right
        is_column = len(left.axes) == 1 and not left.is_row
        if is_column and right.is_row:
            return Shape(left.axes + right.axes)
        self.fits &= not is_column and not right.is_row
        left.axes[-1].join(right.axes[0])
        return Shape(left.axes[:-1] + right.axes[1:], left.is_row and len(right.axes) == 2)

    def power(self, base: Node, exponent: Node, bound: Bound, want: Want) -> Shape:
        self.shape(exponent, bound)
        is_inverse = isinstance(exponent, n.Neg) and isinstance(exponent.operand, n.Number)
        is_of_matrices = (
            is_inverse and isinstance(base, n.Mul | n.Add) and all(map(self.looks_like_a_matrix, base.args))
        )
        shape = self.shape(
            base, bound, Want.MATRIX if is_of_matrices or (is_inverse and want == Want.MATRIX) else Want.ANYTHING
        )
        self.same(shape.axes[:1], shape.axes[1:])
        self.fits &= len(shape.axes) != 1
        return shape

    def call(self, node: n.Call, bound: Bound, want: Want) -> Shape:
        first, *others = arguments = node.arguments
        match node.function:
            case "eye" | "ones" if isinstance(first, n.Name) and first.text.startswith("size~"):
                axis = self.sizes.setdefault(first.text, Axis(name=first.text))
                return Shape((axis,) * (0 if self.statement.as_numbers else 1 + (node.function == "eye")))
            case "det" | "tr" | "bars" | "norm" | "size" | "logsumexp":
                axes = self.shape(
                    first,
                    bound,
                    {"det": Want.MATRIX, "tr": Want.MATRIX, "norm": Want.ARRAY}.get(node.function, Want.ANYTHING),
                ).axes
                self.same(axes[:1], axes[1:] if node.function != "norm" else ())
                return NUMBER
            case "diag":
                axes = self.shape(first, bound, Want.VECTOR).axes
                return Shape(axes * 2 if len(axes) == 1 else axes[:1])
            case "normal":
                is_vector = self.shape(arguments[2], bound).axes or (
                    self.looks_like_a_matrix(arguments[2]) and self.open
                )
                axes = self.alike(arguments[:2], bound, Want.VECTOR if is_vector else Want.ANYTHING).axes
                self.same(axes * 2, self.shape(arguments[2], bound, Want.MATRIX if axes else Want.ANYTHING).axes)
                return NUMBER
            case "times":
                left, right = self.each(arguments, bound)
                is_inner = len(left.axes) == len(right.axes) == 1 and not right.is_row
                return (
                    self.multiplied(left._replace(is_row=True), right)
                    if is_inner
                    else self.product(arguments, bound, want)
                )
            case "outer":
                return Shape(sum((shape.axes for shape in self.each(arguments, bound)), ()))
        shapes = [
            self.shape(first, bound, Want.VECTOR if node.function == "softmax" else Want.ANYTHING),
            *self.each(others, bound),
        ]
        largest = max(shapes, key=lambda shape: len(shape.axes))
        self.same(shapes[0].axes, shapes[-1].axes)
        self.fits &= not largest.is_row
        return largest

    def comparison(self, node: n.Compare, bound: Bound) -> Shape:
        self.each(node.args, bound)
        left, right = (self.index_axis(side, bound) for side in node.args)
        is_equality = node.operator in ("==", "!=")
        if left and right and (is_equality or (left.root.is_index and right.root.is_index)):
            left.join(right)
            left.root.is_index = True
        elif left and node.operator == "==" and (number := _number(node.right)) is not None:
            left.root.numbers.add(number)
            left.root.is_index = left.root.is_label = True
        return NUMBER

    def function(self, node: n.Unknown, indices: Sequence[Node], bound: Bound, want: Want) -> Shape:
        self.each(node.arguments, bound)
        for domain, argument in zip(node.over, node.arguments, strict=False):
            if is_finite(domain) and (axis := self.index_axis(argument, bound)):
                axis.join(self.axis_of(element_of(domain), {}))
        is_scalar = (
            node.over
            or node.name == "normaliser"
            or split_name(node.name)[1] in ("a", "A", "b", "c", "Z", "h", "E", "J", "L", "ell")
        )
        return self.entry(node.name + "()", indices, bound, Want.ANYTHING if is_scalar else want)

    # The result

    def result(self, count: int, free: frozenset[str]) -> Shapes:
        self.name_dimensions(free)
        lengths = iter(LENGTHS * 99)
        for axis in (
            x.root
            for x in (*self.sizes.values(), *(a for axes in self.arrays.values() for a in axes), *self.indices.values())
        ):
            if axis.values is None and (axis.is_index or axis in [x.root for x in self.open]):
                axis.values = _values(axis, count if self.statement.count in axis.names else next(lengths))
        arrays = {
            name: tuple(axis.root.values or (1.0, 2.0, 3.0) for axis in axes)
            for name, axes in self.arrays.items()
            if axes
        }
        indices = {
            name: axis.root.values for name, axis in self.indices.items() if axis.root.is_index and axis.root.values
        }
        sizes = {name: int(max(axis.root.values or ())) for name, axis in self.sizes.items()}
        if self.statement.as_numbers:
            sizes |= {name: 0 for name in sizes if name.startswith("size~")}
        return Shapes(arrays, indices, sizes, frozenset(self.matrices), self.fits)

    def name_dimensions(self, free: frozenset[str]) -> None:
        """A d or an n that nothing else explains is the length of the vectors."""
        spare = [axis for axis in self.open if all(name.startswith("size~") for name in axis.root.names)]
        for name in (
            *DIMENSIONS,
            *([] if self.fixed.theta else ["n", self.statement.count]),
            *self.statement.dimensions,
        ):
            is_open = (
                name in free and name not in self.sizes and name not in self.fixed.shapes and not self.arrays.get(name)
            )
            if is_open and spare and name not in self.indices:
                self.sizes[name] = Axis(name=name * (name != self.statement.count))
                spare[0].join(self.sizes[name])


def _number(node: Node) -> float | None:
    inner = node.operand if isinstance(node, n.Neg) else node
    return float(inner.value) * (-1 if inner is not node else 1) if isinstance(inner, n.Number) else None


def _values(axis: Axis, length: int) -> Values:
    if not axis.names and axis.numbers and axis.numbers <= {-1, 0, 1} and (axis.is_label or axis.numbers != {1}):
        return (-1.0 if -1 in axis.numbers else 0.0, 1.0)
    return tuple(map(float, range(int(0 not in axis.numbers), int(min(50, max([length, *axis.numbers]))) + 1)))
