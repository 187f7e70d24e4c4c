"""An answer's steps as links between formulas, each with the shapes of its two sides and the words around it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from symexp.family.family import Family
from symexp.homework.check import Subject, mark
from symexp.homework.declare.opening import opened
from symexp.homework.declare.standard_form import piece_of
from symexp.homework.document.segments import Segment
from symexp.homework.grade.routes import shapes as s
from symexp.homework.judge.statements import Statement
from symexp.homework.resolve.readings import Reading, of_sides
from symexp.homework.scope.scope import Definition, Scope
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.step import Step
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Items, letters_in, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.language.signs import LESS

# What still has to be worked out, unless the goal has it too.
SYMBOLS = {"Probability", "LogPartition", "Statistic", "BaseMeasure"}
OPERATIONS = {"Derivative", "Sum", "Product", "Objective", *SYMBOLS}
ABOUT_DATA = {"Objective", "Datum"}
INVERSES = {"log": "exp", "exp": "log"}


@dataclass(frozen=True)
class Side:
    node: Node
    statement: Statement  # That it stands in, which says what its free names are.
    shape: s.Shape

    @cached_property
    def atoms(self) -> list[s.Atom]:
        return list(s.atoms(self.shape))

    @cached_property
    def outer_atoms(self) -> set[s.Atom]:
        return {atom for term, _ in self.shape for atom, _ in term}

    @cached_property
    def operations(self) -> set[str]:
        return set(filter(None, map(_operation, self.atoms)))

    @property
    def is_derivative(self) -> bool:
        """Whether every term of it is still to be differentiated."""
        return bool(self.shape) and (_is_derivative(self.shape) or (_is_by_a_formula(self.node) and self.is_about_data))

    @property
    def is_about_data(self) -> bool:
        return self.node.has(n.Datum) or any(atom.kind in ABOUT_DATA for atom in self.atoms)

    @property
    def spelled_out(self) -> Node:
        node = self.node
        while isinstance(node, n.Shorthand):
            node = node.body
        return node

    @property
    def unsigned(self) -> Node:
        node = self.spelled_out
        return node.operand if isinstance(node, n.Neg) else node

    @property
    def sums(self) -> list[s.Atom]:
        return [atom for atom in self.atoms if atom.kind == "Sum"]

    @property
    def probabilities(self) -> set[s.Atom]:
        return {atom for atom in self.atoms if atom.kind == "Probability"}

    @property
    def is_score(self) -> bool:
        """Whether it is a first derivative of log p."""
        kinds = [atom.kind for atom in self.atoms if atom.kind in {"log", *OPERATIONS}]
        return kinds == ["Derivative", "log", "Probability"]

    @property
    def is_information(self) -> bool:
        """Whether it is a mean with a derivative of log p in it, and no more."""
        slopes = (y for x in self.atoms if x.kind == "Derivative" for y in s.atoms(x.parts[0]))
        is_a_mean = len(self.shape) == 1 or isinstance(self.unsigned, n.Covariance)
        return is_a_mean and not self.is_derivative and any(x.kind == "log" for x in slopes)

    @property
    def order(self) -> int:
        """2 if it is a second derivative and no more, and so on."""
        node, order = self.node, 0
        while isinstance(node, n.Shorthand | n.Let | n.Derivative):
            node, order = node.body, order + isinstance(node, n.Derivative)
        return order

    def is_of_a(self, family: Family) -> bool:
        """Whether it has the model's log-partition function, or the answer's own formula for that."""
        return "LogPartition" in self.operations or self.has_own(family.notation.log_partition)

    def has_own(self, letter: str) -> bool:
        """Whether it has the symbol with that letter, as the answer itself has defined it."""
        heads = (x.head for x in self.node.walk() if isinstance(x, n.Shorthand))
        return any(x == n.Name(letter) or (isinstance(x, n.Unknown) and x.name == letter) for x in heads)

    @cached_property
    def written(self) -> list[Node]:
        """Its parts, with the student's symbols spelled out, before anything cancels."""
        return list(build.transform(self.node, _body).walk())

    def is_as_simple_as(self, other: Side) -> bool:
        return self.operations <= other.operations and len(self.atoms) <= 2 * len(other.atoms) + 1


class Page:
    """Some segments as they were written, and their steps as the checker has marked them."""

    def __init__(self, parts: Sequence[Segment], subject: Subject) -> None:
        self.problem, self.steps = mark(parts, subject)
        self.family = subject.benches.declared.family

    @cached_property
    def scope(self) -> Scope:
        return opened(self.problem.chains, self.problem.usage, self.family, True, None)

    def link(self, step: Step, number: int = 0) -> Link | None:
        if (statement := step.statement) is None:
            return None
        left, right = (self.side(node, statement) for node in statement.relation.args)
        return Link(step, left, right, statement.relation.sign, self, number)

    def remarks_beside(self, links: Sequence[Link]) -> list[Chain]:
        """The chains in the same answer that are no steps: conditions, laws, and formulas with no relation."""
        steps, sections = {step.chain for step in self.steps}, {link.step.section for link in links}
        return [x for number, x in enumerate(self.problem.chains) if number not in steps and x.section in sections]

    def chains_beside(self, link: Link) -> list[Chain]:
        return [x for x in self.problem.chains if x.section == link.step.section]

    def loose_beside(self, links: Sequence[Link]) -> list[Chain]:
        """The formulas in the same answer that stand in no relation, and are more than one symbol."""
        return [x for x in self.remarks_beside(links) if not x.signs and len(walk(x.sides[0])) > 1]

    @cached_property
    def written_scope(self) -> Scope:
        """With each symbol as the page first defines it. An estimate defines no parameter."""
        defining = (self.problem.chains[step.chain] for step in reversed(self.steps) if step.is_definition)
        heads = ((x.equated, x.sides[1]) for x in defining if x.equated and x.equated.item.lower)
        own = {symbol_of(head.item, self.scope).key: Definition(head, (body,)) for head, body in heads}  # As T_k is.
        later = {
            key: x
            for key, x in self.scope.later.items()
            if not letters_in(x.bodies[0]) & self.scope.usage.data or key[0] not in self.scope.model_parameters
        }
        return replace(self.scope, definitions={**own, **later, **self.scope.definitions}, later={})

    def readings(self, formula: Items) -> list[Side]:
        found = (x for x in islice(of_sides([formula], self.written_scope), 3) if isinstance(x, Reading))
        return [self.side(x.nodes[0], Statement.of(n.Relation(*x.nodes * 2), x.reader)) for x in found]

    def side(self, node: Node, statement: Statement) -> Side:
        return Side(node, statement, s.shape_of(node, self.family.notation.count))


@dataclass(frozen=True, eq=False)
class Link:
    """A step that could be read, with its two sides."""

    step: Step
    left: Side
    right: Side
    sign: str
    page: Page
    number: int  # Among the answer's steps.

    @property
    def chain(self) -> Chain:
        return self.page.problem.chains[self.step.chain]

    @property
    def words(self) -> str:
        """The prose around its chain."""
        return f"{self.chain.before} {self.chain.after} {self.chain.next_sentence}"

    @property
    def piece(self) -> str:
        """The piece of a standard form that its chain gives, if any."""
        return piece_of(self.chain, self.page.scope)

    @property
    def names_a_law(self) -> bool:
        return any(sign.text == "sim" for sign in self.chain.signs[:1])

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.left, self.right

    @property
    def both_ways(self) -> tuple[tuple[Side, Side], ...]:
        return self.sides, self.sides[::-1]

    @property
    def operations(self) -> set[str]:
        return self.left.operations | self.right.operations

    @property
    def probabilities(self) -> set[s.Atom]:
        return self.left.probabilities | self.right.probabilities

    def goes_on_from(self, other: Link) -> bool:
        return self.step.chain == other.step.chain and self.number == other.number + 1

    @cached_property
    def gap(self) -> s.Shape:
        """The greater side less the lesser."""
        first, second = self.sides[::-1] if self.sign in LESS else self.sides
        return s.minus(first.shape, second.shape)

    @property
    def is_right(self) -> bool:
        return self.step.verdict == "right"

    @property
    def is_wrong(self) -> bool:
        return self.step.verdict == "wrong"


def from_chain_starts(links: Iterable[Link]) -> Iterator[Link]:
    """Each right step, and also what it says together with the right steps just before it in its chain."""
    start: Link | None = None
    for link in links:
        if start and link.goes_on_from(start) and link.is_right and link.sign == start.sign == "=":
            kind = "optimum" if "optimum" in (start.step.kind, link.step.kind) else link.step.kind
            start = replace(link, step=replace(link.step, kind=kind), left=start.left)
            yield start
        else:
            start = link if link.is_right else None
        yield from [link] * link.is_right


def _is_derivative(shape: s.Shape) -> bool:
    return all(
        any(x.kind == "Derivative" or (x.kind == "DataSum" and _is_derivative(x.parts[0])) for x, _ in term)
        for term, _ in shape
    )


def _is_by_a_formula(node: Node) -> bool:
    """dℓ/dη, for η = log λ, is read as a ratio of two derivatives, and parts of those may cancel in its shape."""
    return isinstance(node, n.Div) and all(
        isinstance(x.left if isinstance(x, n.Dot) else x, n.Derivative) for x in node.args
    )


def _operation(atom: s.Atom) -> str | None:
    if atom.kind in INVERSES and [x.kind for term, _ in atom.parts[0] for x, _ in term] == [INVERSES[atom.kind]]:
        return "Inverse"
    if atom.kind == "Pow" and s.names_in(atom.parts[1]):  # A standard form has exp(x log λ) for λˣ.
        return "Pow"
    return atom.kind if atom.kind in OPERATIONS else None


def _body(node: Node) -> Node | None:
    return build.transform(node.body, _body) if isinstance(node, n.Shorthand) else None
