"""Results as a Python user meets them: SymPy expressions, and derivations that display themselves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp
from sympy.printing.precedence import PRECEDENCE

from symexp.family.family import Family
from symexp.language import nodes as n
from symexp.language.from_sympy import from_sympy
from symexp.language.latex import latex
from symexp.language.nodes import Node
from symexp.render import document as d
from symexp.render.formats import Shown
from symexp.render.terminal import plain
from symexp.render.unicode_math import unicode_math
from symexp.symbolic.derivation import Derivation
from symexp.symbolic.mnemonic import Mnemonic
from symexp.tasks.sheet import blocks


class Formula(sp.Atom, sp.Expr):
    """What SymPy has no expression for, such as an expectation. It prints in the model's notation."""

    is_commutative = True
    is_number = False
    precedence = PRECEDENCE["Add"]  # It may be a sum, so SymPy must bracket it in a product or a power.

    def __new__(cls, node: Node, family: Family) -> "Formula":
        formula = super().__new__(cls)
        formula.node, formula.family = node, family
        return formula

    def __getnewargs__(self) -> tuple[Node, Family]:
        return self.node, self.family

    def _hashable_content(self) -> tuple[str]:
        return (self.latex,)

    @property
    def latex(self) -> str:
        return latex(self.node, self.family.notation)

    @property
    def free_symbols(self) -> set[Any]:
        whole = self.family.theta.text in self.node.free
        return set(map(sp.Symbol, self.node.free | {parameter.name for parameter in self.family.parameters if whole}))

    def _eval_derivative(self, symbol: Any) -> Any:
        if not (isinstance(symbol, sp.Symbol | sp.Indexed) and symbol.free_symbols & self.free_symbols):
            return sp.S.Zero
        return Formula(n.Derivative(self.node, from_sympy(symbol)), self.family)

    def _eval_subs(self, old: Any, new: Any) -> Any:
        return sp.Subs(self, old, new) if old in self.free_symbols else self

    def _latex(self, printer: Any) -> str:
        """SymPy puts a minus sign before a term without asking whether that is a sum."""
        is_inner_sum = isinstance(self.node, n.Add | n.Neg) and printer._print_level > 1
        return rf"\left({self.latex}\right)" if is_inner_sum else self.latex

    def _sympystr(self, _: Any) -> str:
        return unicode_math(self.latex)

    _sympyrepr = _sympystr


class Equation(sp.Equality):
    """An equation that SymPy leaves as it is."""

    def __new__(cls, lhs: Any, rhs: Any, **_: Any) -> "Equation":
        return sp.Basic.__new__(cls, lhs, rhs)

    @classmethod
    def of(cls, relation: n.Relation, family: Family) -> "Equation":
        return cls(Formula(relation.lhs, family), Formula(relation.rhs, family))

    @property
    def latex(self) -> str:
        return sp.latex(self)

    def _sides(self) -> list[Any]:
        return list(self.args)

    def _latex(self, printer: Any) -> str:
        return " = ".join(side.latex if isinstance(side, Formula) else printer._print(side) for side in self._sides())

    def _sympystr(self, printer: Any) -> str:
        return " = ".join(map(printer._print, self._sides()))


class Result(Equation):
    """An equation of a row, which prints as it does on a sheet. One that is made from it prints as SymPy's do."""

    printed = ""

    def _latex(self, printer: Any) -> str:
        return self.printed or super()._latex(printer)

    def _sympystr(self, printer: Any) -> str:
        return unicode_math(self.printed) or super()._sympystr(printer)


class Gradient(Equation):
    """dA/dθ. `rhs` is the closed form, a column if there are several parameters, or else the `expectation`."""

    expectation: Formula | None = None
    closed_form: dict[str, Any] | None = None  # By parameter, such as "w[i]".

    def _sides(self) -> list[Any]:
        return [self.lhs, self.expectation, self.rhs] if self.closed_form else list(self.args)


class Step(NamedTuple):
    """One step of a derivation."""

    lhs: Formula
    rhs: Formula
    reason: str


@dataclass(frozen=True, repr=False)
class Steps(Shown):
    """A row's derivations. Iterating over it gives the steps, each with its reason."""

    _derivations: list[Derivation]
    _family: Family

    @property
    def steps(self) -> list[Step]:
        family = self._family
        return [
            Step(Formula(left, family), Formula(right, family), plain(blocks.reason(step, family)))
            for derivation in self._derivations
            for (left, right), step in zip(
                (x.relation.args for x in derivation.claims()), derivation.steps, strict=True
            )
        ]

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, position: int) -> Step:
        return self.steps[position]

    def document(self) -> d.Document:
        none = d.words("This row is stated, with no steps. `row` gives its formulas.")
        return d.Document("", list(blocks.chains(self._derivations, self._family)) or [none])


@dataclass(frozen=True, repr=False)
class FilledIn(Shown):
    """The condition `before` and `after` filling in. Before, it is `ill_formed` unless nothing is missing."""

    _mnemonic: Mnemonic
    _family: Family

    @property
    def before(self) -> Equation:
        return Equation.of(self._mnemonic.before, self._family)

    @property
    def after(self) -> Equation:
        return Equation.of(self._mnemonic.after, self._family)

    @property
    def ill_formed(self) -> bool:
        return self._mnemonic.ill_formed

    def document(self) -> d.Document:
        return d.Document("", blocks.mnemonic_blocks(self._mnemonic, self._family))


@dataclass(frozen=True, repr=False)
class Row(Shown):
    """One row of the sheet. It is a sequence of equations, and `latex` has each as LaTeX."""

    title: str
    equations: list[Result]
    latex: list[str]
    _blocks: list[d.Block]
    results: dict[str, "Result"]  # The finished equations, by the name of what each gives.
    _evaluate: Callable[[Any, Any, Any], dict[str, Any]]

    def at(self, parameters: Any = None, data: Any = None, other: Any = None) -> dict[str, Any]:
        """The results as numbers, from the printed equations. `other` is the second member of a KL divergence."""
        return self._evaluate(parameters, data, other)

    def __iter__(self) -> Iterator[Equation]:
        return iter(self.equations)

    def __len__(self) -> int:
        return len(self.equations)

    def __getitem__(self, position: int) -> Equation:
        return self.equations[position]

    def document(self) -> d.Document:
        return d.Document(
            "", [d.Heading(self.title, 2), *(self._blocks or [d.words("This does not apply to the model.")])]
        )
