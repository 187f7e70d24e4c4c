"""The laws that a parameter's prior might have, in the order in which they are tried."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from symexp.family import catalog
from symexp.family.family import Family
from symexp.family.laws.forms import VALUE, Form, forms_of
from symexp.family.laws.product import with_free_indices
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import array_of, sizes_of, unit_of
from symexp.language.nodes import Node

Argument = Callable[[Node], Node]  # From a hyperparameter to the law's argument.
Hyper = tuple[n.Binder, ...]


class Prior(NamedTuple):
    """A law for a parameter, or for each of its entries or rows."""

    parameter: n.Binder
    form: Form
    sizes: Mapping[str, Node]  # For the names that the form leaves open, such as D.
    axes: tuple[n.Binder, ...]
    subject: Node  # The parameter's entry, or its square.
    scale: n.Binder | None = None  # Another parameter, to which its spread is tied.
    spread: tuple[Node, Argument] | None = None  # With a scale: the last argument's domain, and how it is made.

    def hyperparameters(self, taken: Collection[str], marks: tuple[str, str]) -> tuple[Hyper, Hyper]:
        """Before the data and after."""
        domains = [build.substitute(domain, self.sizes) for domain in self.form.arguments.values()]
        domains[-1] = self.spread[0] if self.spread else domains[-1]
        letters: list[str] = []
        for key, domain in zip(self.form.arguments, domains, strict=True):
            choices = chain(self._letters(key, domain, f"alpha_{marks[0]}" not in taken), "abcdfgqrsuw")
            letters.append(next(x for x in choices if x not in letters and all(f"{x}_{m}" not in taken for m in marks)))
        shape = tuple(axis.domain.args[1] for axis in self.axes)
        before, after = (
            tuple(n.Binder(f"{x}_{mark}", array_of(domain, shape)) for x, domain in zip(letters, domains, strict=True))
            for mark in marks
        )
        return before, after

    def _letters(self, key: str, domain: Node, is_first: bool) -> list[str]:
        if unit_of(domain) == build.REAL or domain.has(n.PosDef):
            return ["V", "Psi"] if domain.has(n.PosDef) else ["m"]
        has_centre = build.REAL in map(unit_of, self.form.arguments.values())
        return (
            ["kappa"]
            if self.spread
            else ["v"]
            if has_centre
            else ["nu"]
            if key == "nu"
            else ["alpha", "beta"] * is_first
        )

    def _arguments(self, hyper: Hyper) -> dict[str, Node]:
        values = [build.entry(binder.name, (axis.name for axis in self.axes)) for binder in hyper]
        values[-1] = self.spread[1](values[-1]) if self.spread else values[-1]
        return dict(zip(self.form.arguments, values, strict=True))

    def law(self, hyper: Hyper) -> Node:
        return n.Law(self.subject, self.form.law, tuple(n.Slot(*x) for x in self._arguments(hyper).items()), self.axes)

    def density(self, hyper: Hyper, taken: Collection[str]) -> Node:
        own = with_free_indices(self.form.density, {*taken, *(axis.name for axis in self.axes)})
        body = build.substitute(own, {**self.sizes, **self._arguments(hyper), VALUE: self.subject})
        return n.Product(self.axes, body) if self.axes else body


def candidates(parameter: n.Binder, others: Collection[n.Binder], family: Family) -> Iterator[Prior]:
    """`others` are the parameters that the coefficients of this one's terms hold."""
    shape = sizes_of(parameter.domain)
    forms = [form for name in catalog.law_names() for form in forms_of(name)]
    for form in (form for form in forms if len(sizes_of(form.support)) <= len(shape)):
        leading = shape[: len(shape) - len(sizes_of(form.support))]
        pairs = zip(sizes_of(form.support), shape[len(leading) :], strict=True)
        sizes = {str(getattr(own, "text", "")): size for own, size in pairs}
        if unit_of(build.substitute(form.support, sizes)) != unit_of(parameter.domain):
            continue
        letters = (x for x in "kjlts" if x not in family.arrays.shapes and x != family.notation.row)
        axes = tuple(n.Binder(next(letters), n.Range(build.ONE, size)) for size in leading)
        plain = Prior(parameter, form, sizes, axes, build.entry(parameter.name, (axis.name for axis in axes)))
        if not others:
            yield plain
            if form.support == build.POSITIVE:  # A standard deviation's prior is one for the variance.
                yield plain._replace(subject=n.Pow(plain.subject, build.TWO))
        elif len(others) == 1 and "mean" in form.arguments:
            yield from _tied(plain, *others)


def _tied(prior: Prior, scale: n.Binder) -> Iterator[Prior]:
    """A mean's prior, whose spread is in proportion to that of the data."""
    key, domain = list(prior.form.arguments.items())[-1]
    is_matrix = isinstance(unit_of(scale.domain), n.PosDef)
    leading = len(sizes_of(scale.domain)) - 2 * is_matrix
    if key == "sd" or leading > len(prior.axes) or (is_matrix and not domain.has(n.PosDef)):
        return
    entry = build.entry(scale.name, (axis.name for axis in prior.axes[:leading]))
    for unit in [entry] if is_matrix else [entry, n.Pow(entry, build.TWO)]:

        def times(hyper: Node, unit: Node = unit) -> Node:
            return n.Mul((unit, hyper) if domain.has(n.PosDef) and not is_matrix else (hyper, unit))

        def over(hyper: Node, unit: Node = unit) -> Node:
            return n.Mul((n.Div(build.ONE, hyper), unit)) if is_matrix else n.Div(unit, hyper)

        if domain.has(n.PosDef) and not is_matrix:
            yield prior._replace(scale=scale, spread=(build.substitute(domain, prior.sizes), times))
        else:
            yield prior._replace(scale=scale, spread=(build.POSITIVE, times if key == "precision" else over))
