"""The forward and backward recursions, for a hidden chain of labels with an observed entry beside each.

α and β are worth their definitions as sums over all paths, so each line of the recursions can fail its check.
"""

from collections.abc import Iterator

from symexp.errors import OutOfReach
from symexp.family import definitions as define
from symexp.family.family import Family, Variable
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.build import ONE, TWO, multiply
from symexp.language.domains import element_of, sizes_of
from symexp.language.nodes import Node
from symexp.symbolic.derivation import Claim
from symexp.symbolic.parts import Note, Part


class Chain:
    """The density as a start, a product of moves, and a product of emissions."""

    def __init__(self, family: Family, hidden: Variable) -> None:
        assert family.density is not None
        self.family, self.hidden, self.length = family, hidden, sizes_of(hidden.domain)[0]
        seen, factors = {variable.name for variable in family.observed}, build.factors_of(family.density.formula)
        products = [x for x in factors if isinstance(x, n.Product) and len(x.binders) == 1 and not x.condition]
        emissions, moves = ([x for x in products if bool(x.free & seen) == emits] for emits in (True, False))
        self.start = multiply(*(x for x in factors if x not in products))
        if len(emissions) != 1 or len(moves) != 1 or self.start.free & seen:
            raise OutOfReach("It is no hidden Markov model.")
        self.emissions, self.moves = emissions[0], moves[0]

    def label(self, time: Node) -> Node:
        return n.Index(n.Name(self.hidden.name), (time,))

    def factor(self, product: n.Product, time: Node, *labels: Node) -> Node:
        """At a time, with the labels from then backwards."""
        own = n.Name(product.binders[0].name)
        entries = {self.label(build.subtract(own, build.number(lag))): x for lag, x in enumerate(labels)}
        if self.hidden.name in (body := product.body.xreplace(entries)).free:
            raise OutOfReach("The chain looks further back than one step.")
        return build.substitute(body, {own.text: time})

    def paths(self, sign: str, end: Node, time: Node, label: Node) -> Node:
        """The chance of a label at a time, and of the observed entries on one side of `end`."""
        (own,) = self.emissions.binders
        emitted = build.substitute(self.emissions.body, {own.name: n.Name("#time")})
        shown = n.Product((n.Binder("#time", own.domain),), emitted, n.Compare(sign, n.Name("#time"), end))
        held = n.Compare("==", self.label(time), label)
        return n.Sum((self.hidden.binder,), multiply(self.start, self.moves, shown, held))

    def named(self, letter: str, time: Node, label: Node, worth: Node) -> Node:
        return n.Shorthand(n.Index(n.Name(self.family.spare(letter)), (time, label)), worth)

    def forward(self, time: Node, label: Node) -> Node:
        return self.named("alpha", time, label, self.paths("<=", time, time, label))

    def backward(self, time: Node, label: Node) -> Node:
        return self.named("beta", time, label, n.Div(*(self.paths(">", x, time, label) for x in (time, self.length))))

    def emitted(self, time: Node, label: Node) -> Node:
        return self.named("b", time, label, self.factor(self.emissions, time, label))


def recursions(family: Family, hidden: Variable) -> Iterator[Part]:
    chain, given = Chain(family, hidden), define.slots(family.recorded)
    t, k, other, each = (n.Name(family.spare(letter)) for letter in "tklj")
    label, second, summed = (n.Binder(x.text, element_of(hidden.domain)) for x in (k, other, each))
    always, later = ((n.Binder(t.text, n.Range(first, chain.length)), label) for first in (ONE, TWO))
    before, forward, backward, emitted = build.subtract(t, ONE), chain.forward, chain.backward, chain.emitted

    def step(old: Node, new: Node) -> Node:
        return chain.factor(chain.moves, t, new, old)

    def chance(*labels: tuple[Node, Node]) -> Node:
        return n.Probability(tuple(n.Slot(hidden.name, value, (time,)) for time, value in labels), given, family.theta)

    opening = multiply(chain.start.xreplace({chain.label(ONE): k}), emitted(ONE, k))
    onwards = multiply(emitted(t, k), n.Sum((summed,), multiply(forward(before, each), step(each, k))))
    back = n.Sum((summed,), multiply(step(k, each), emitted(t, each), backward(t, each)))
    evidence = n.Sum((summed,), forward(chain.length, each))
    through = multiply(forward(before, k), step(k, other), emitted(t, other), backward(t, other))
    yield Note(("For each datum, by the forward and backward recursions:",))
    yield Claim(n.Relation(emitted(t, k), chain.factor(chain.emissions, t, k), ":="), indices=always)
    yield Claim(n.Relation(forward(ONE, k), opening), indices=(label,))
    yield Claim(n.Relation(forward(t, k), onwards), indices=later)
    yield Claim(n.Relation(backward(chain.length, k), ONE), indices=(label,))
    yield Claim(n.Relation(backward(before, k), back), indices=later)
    yield Claim(n.Relation(chance((t, k)), n.Div(multiply(forward(t, k), backward(t, k)), evidence)), indices=always)
    yield Claim(n.Relation(chance((before, k), (t, other)), n.Div(through, evidence)), indices=(*later, second))
