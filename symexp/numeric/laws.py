"""Whether some laws make a distribution."""

from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from symexp.errors import SymexpError
from symexp.family.laws.forms import forms_of
from symexp.family.laws.product import subject_name
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import plain_text, sizes_of
from symexp.language.names import flat_name
from symexp.language.nodes import Node
from symexp.numeric.algebra import Algebra, Scope
from symexp.numeric.instance import Sizes

Entry = tuple[str, tuple[int, ...]]  # A variable, and as many of its indices as its laws have, from 0.


def check_arguments(algebra: Algebra, laws: tuple[n.Law, ...], scope: Scope) -> None:
    """Each must lie in its domain, or at an end of it, at these values of the parameters and variables."""
    for law in laws:
        inner = algebra.spread(law.binders, build.ONE, scope)[0]
        counts = algebra.value(law.condition or build.ONE, inner).data != 0
        for slot in law.arguments:
            value = algebra.value(slot.value, inner)
            domains = (form.arguments[slot.variable] for form in forms_of(law.name) if slot.variable in form.arguments)
            domain = next(domain for domain in domains if len(sizes_of(domain)) == value.rank)
            size = max([1, *algebra.value(law.subject, inner).shape])
            domain = build.substitute(domain, dict.fromkeys(domain.free, build.number(size)))
            if np.all(algebra.domains({}).contains(domain, value) | ~counts | np.isnan(value.data).any()):
                continue
            where = "positive" if domain == build.POSITIVE else f"in {plain_text(domain)}"
            raise SymexpError(
                f"laws: The {slot.variable} of {subject_name(law)}'s {law.name} law must be {where}, "
                "and is not always. Are the domains right?"
            )


def check_ancestry(sizes: Sizes, laws: tuple[n.Law, ...]) -> None:
    """Each entry of a variable must have one law, and none may depend on itself."""
    indexed = {subject_name(law): len(law.subject.args[1:]) for law in laws}
    shapes = {name: sizes.domains.shape(sizes.family.by_name[name].domain)[:rank] for name, rank in indexed.items()}
    counts = {name: np.zeros(shape, int) for name, shape in shapes.items()}
    parents: dict[Entry, list[Entry]] = {}
    for law in laws:
        name, own = subject_name(law), law.subject.args[1:]
        for place in _places(sizes, law.binders, law.condition, own):
            if min(place, default=0) < 0:
                raise SymexpError(f"laws: {flat_name(name, place)} has a law, but indices start at 1.")
            counts[name][place] += 1
        for other, subscripts, binders, condition in _uses(
            n.Vector(law.arguments), law.binders, law.condition, shapes, sizes.constants
        ):
            for place in _places(sizes, binders, condition, (*own, *subscripts)):
                parents.setdefault((name, place[: len(own)]), []).append((other, place[len(own) :]))
    for name, count in counts.items():
        if (count != 1).any():
            place = tuple(np.argwhere(count != 1)[0]) if count.ndim else ()
            raise SymexpError(f"laws: {flat_name(name, place)} has {'two laws' if count[place] else 'no law'}.")
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as cycle:
        names = " → ".join(flat_name(*entry) for entry in cycle.args[1][:8])
        raise SymexpError(f"laws: They form a cycle: {names}.") from None


def _uses(
    node: Node,
    binders: tuple[n.Binder, ...],
    condition: Node | None,
    shapes: dict[str, tuple[int, ...]],
    constants: Collection[str],
) -> Iterator[tuple[str, tuple[Node, ...], tuple[n.Binder, ...], Node | None]]:
    """Each variable that a formula uses, with its subscripts, and the ranges and condition around them."""
    match node:
        case n.Name(name) | n.Index(n.Name(name)) if name in shapes:
            given, subscripts, every = node.args[1:], [], []
            fixed = {*constants, *(binder.name for binder in binders)}
            for axis, size in enumerate(shapes[name]):
                # A subscript that is left out, or that is itself a variable, may be any.
                is_fixed = axis < len(given) and given[axis].free <= fixed
                subscripts.append(given[axis] if is_fixed else n.Name(f"#{axis}"))
                every += [] if is_fixed else [n.Binder(f"#{axis}", n.Range(build.ONE, build.number(size)))]
            yield name, tuple(subscripts), (*binders, *every), condition
            node = n.Vector(given)
        case n.Sum(inner, _, where) | n.Product(inner, _, where):
            binders, condition = (*binders, *inner), build.both(condition, where)
    for part in node.args:
        yield from _uses(part, binders, condition, shapes, constants)


def _places(
    sizes: Sizes, binders: tuple[n.Binder, ...], condition: Node | None, subscripts: tuple[Node, ...]
) -> list[tuple[Any, ...]]:
    """The subscripts, counted from 0, at each value of the binders."""
    algebra = Algebra(sizes.constants)
    scope, axes = algebra.spread(binders, build.ONE, {})
    kept = algebra.value(condition or build.ONE, scope).data
    for axis in axes:
        kept = kept * axis.weights
    kept, *columns = np.broadcast_arrays(kept, *(algebra.value(subscript, scope).data for subscript in subscripts))
    places = np.array([np.rint(column[kept != 0]) - 1 for column in columns], int)
    return list(map(tuple, places.T.tolist())) if columns else [()] * np.count_nonzero(kept)
