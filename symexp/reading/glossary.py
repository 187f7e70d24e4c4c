"""What each symbol means at some point of a document: the model's names, and the student's own."""

from dataclasses import dataclass, field

from symexp.family.definitions import DIMENSION
from symexp.family.family import Family, Variable
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import sizes_of
from symexp.language.names import GREEK_NAMES
from symexp.language.nodes import Node
from symexp.reading.prose import Facts

ESTIMATED = "hat~"  # Before a parameter's name. The step is then at the optimum.
ETA = n.Name("#eta")  # The argument of a student's own log-partition function.


@dataclass(frozen=True)
class Definition:
    """A student's symbol. A formal is a name in the body, or empty if the body does not let it vary."""

    subscripts: tuple[str, ...]
    arguments: tuple[str, ...]
    body: Node | None  # None if it could not be read.
    domains: dict[str, Node] = field(default_factory=dict)  # Of the free names in the body.
    loose: frozenset[str] = frozenset()  # Letters in it that nothing defines.
    doubt: str = ""
    question: str = ""
    defaults: dict[str, Node] = field(default_factory=dict)  # For a formal that is left out, as η is from a(η).
    rivals: tuple["Definition", ...] = ()  # The other ways to read it, as for log λ Σx.


@dataclass(frozen=True)
class OwnParameter:
    """A student's natural parameter for a density. It is an affine function of ours, such as ours negated."""

    letter: str
    value: Node  # In the usual parameters.

    def at(self, other: Node, node: Node, family: Family) -> Node:
        """What a function of the model's parameters is where this parameter takes another value."""
        gap, slope = build.subtract(other, self.value), n.Derivative(self.value, family.theta)
        step = n.Mul((n.Pow(slope, n.Neg(build.ONE)), gap))
        return n.Let((n.Slot(family.theta.text, n.Add((family.theta, step))),), node)


class Glossary:
    def __init__(self, family: Family, facts: Facts, letters: frozenset[str]) -> None:
        """`letters` are all that the document uses."""
        self.family, self.notation, self.facts = family, family.notation, facts
        self.definitions: dict[str, Definition] = {}
        self.sizes: dict[str, Node] = {}  # Letters that the model lacks, and that sums have used as their end.
        self.objective = (family.notation.total, family.notation.negated)
        self.likelihood_font: str | None = None  # Of the objective's letter, where that names the likelihood itself.
        self.own_parameter: OwnParameter | None = None
        self.usual = {binder.name: binder for binder in family.usual}
        self.natural = {parameter.name: parameter for parameter in family.parameters}
        self.theta = family.theta.text
        names = [*family.by_name, *self.natural, *self.usual, *family.constants]
        self.names = {GREEK_NAMES.get(name, name): name for name in names}
        self.names |= {name[:-1]: name for name in self.notation.squares}
        # A document that never writes the model's parameter may have a letter of its own for it.
        self.may_rename_theta = not letters & {
            self.theta,
            *(name.partition("_")[0] for name in (*self.natural, *self.usual)),
        }
        self.theta_letters = {self.theta}
        capitals = {v.name.upper() for v in family.conditioned if len(sizes_of(v.domain)) == 1}
        self.design_letters = frozenset(capitals - {*names, *self.notation.letters}) & letters

    def variable(self, name: str) -> Variable | None:
        """The variable that a name is a copy of, as x′, x̃, X and zᵢ are."""
        stem, known = name.rpartition("~")[2].rstrip("'"), self.family.by_name
        if name.startswith(("index~", "own~")):
            return None
        stem = stem if stem in known else stem.partition("@")[0]
        free_capital = (
            len(stem) == 1
            and stem not in self.names
            and stem not in self.notation.letters
            and stem not in self.definitions
        )
        return known.get(stem) or (known.get(stem.lower()) if free_capital else None)

    def axes(self, name: str) -> tuple[Node, ...]:
        """The range of each index that a parameter, a constant or θ takes."""
        if name in self.natural:
            return tuple(index.domain for index in self.natural[name].indices)
        if name == self.theta:
            return self.axes(next(iter(self.natural))) if len(self.natural) == 1 else (n.Range(build.ONE, DIMENSION),)
        sizes = (
            sizes_of(self.usual[name].domain)
            if name in self.usual
            else map(build.number, getattr(self.family.constants.get(name), "shape", ()))
        )
        return tuple(n.Range(build.ONE, size) for size in sizes)

    def is_parameter(self, name: str) -> bool:
        return name == self.theta or name in self.natural or name in self.usual

    def uses_parameter(self, node: Node) -> bool:
        return any(map(self.is_parameter, node.free))

    def likelihood(self, parameter: Node) -> Node:
        return build.exp(self.scaled_objective(parameter, (True, False)))

    def objective_in(self, font: str, parameter: Node) -> Node:
        """What the objective's letter means in this font, as L and 𝓛 may be a likelihood and its logarithm."""
        if font == self.likelihood_font:
            return n.Shorthand(n.Objective(parameter), self.likelihood(parameter))
        return self.scaled_objective(parameter)

    def scaled_objective(self, parameter: Node, form: tuple[bool, bool] | None = None) -> Node:
        """L as the student has defined it: a total or a mean, and perhaps negated."""
        (total, negated) = form or self.objective
        count = n.Name(self.notation.count)
        objective = n.Objective(parameter)
        if (total, negated) == (self.notation.total, self.notation.negated):
            return objective
        scaled = (
            objective
            if total == self.notation.total
            else n.Mul((count, objective))
            if total
            else n.Div(objective, count)
        )
        return n.Shorthand(objective, scaled if negated == self.notation.negated else n.Neg(scaled))


def is_linear_model(family: Family) -> bool:
    """Whether it is a generalised linear model: each statistic is y times a function of what is conditioned on."""
    if (
        len(family.modelled) != 1
        or not family.conditioned
        or not family.parameters
        or sizes_of(family.observed[0].domain)
    ):
        return False
    y = family.observed[0].name
    products = (build.factors_of(parameter.statistic) for parameter in family.parameters)
    return all([factor for factor in factors if y in factor.free] == [n.Name(y)] for factors in products)
