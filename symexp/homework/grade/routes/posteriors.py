"""The law of what is unknown given the data, where a goal asks for it or for a moment of it."""

from collections.abc import Sequence

from symexp.family import definitions as define
from symexp.family.family import Variable
from symexp.homework.grade.routes.links import Link, Page, Side
from symexp.homework.grade.routes.values import Values
from symexp.homework.grade.routes.written_out import factors_in, values_in
from symexp.homework.resolve.laws import named_in
from symexp.homework.scope.scope import Scope
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Item, Items, find
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import root_name
from symexp.language.nodes import Node


def posterior_in(goal: Link) -> n.Probability | None:
    asked = goal.left.spelled_out
    law = asked.distribution if isinstance(asked, n.Expectation | n.Covariance) else asked
    modelled = {x.name for x in goal.page.family.modelled}
    return law if isinstance(law, n.Probability) and any(x.variable in modelled for x in law.given) else None


def with_a_prior(goal: Link) -> n.Binder | None:
    """The parameter that the question gives a prior, if the goal is about the data."""
    priors = {name for law in goal.page.scope.laws for name in law.variables}
    return next((x for x in goal.page.family.usual if x.name in priors and goal.right.is_about_data), None)


class Posterior:
    def __init__(self, goal: Link, values: Values) -> None:
        """The unknown is what the model hides, what the goal has before its bar, or a parameter with a prior."""
        self.law, self.values, family = posterior_in(goal), values, values.family
        asked = {x.variable for x in self.law.of} if self.law else set()
        self.unknown = family.hidden or tuple(x for x in family.modelled if x.name in asked)
        self.data = tuple(x for x in family.modelled if x not in self.unknown)
        self.prior: Node = define.probability(family, self.unknown, family.conditioned)
        self.likelihood: Node = define.probability(family, self.data, (*family.conditioned, *self.unknown))
        self.joint: Node = define.probability(family, family.modelled, family.conditioned)
        self.itself: Node = define.probability(family, self.unknown, (*family.conditioned, *self.data))
        self._page, self._free, self.is_asked = goal.page, goal.left.statement.free, bool(self.law)
        if parameter := with_a_prior(goal):
            self._take_the_prior(parameter, goal.chain.sides[0][0])

    def _take_the_prior(self, parameter: n.Binder, at: Item) -> None:
        def density(*names: str) -> Node:
            inside = forms.joined([[forms.made("letter", root_name(x), at)] for x in names], "|")
            return next(
                (x.node for x in self._page.readings([forms.made("letter", "p", at), forms.bracketed(inside)])),
                build.ONE,
            )

        self.unknown, self.is_asked = (Variable(parameter.name, "hidden", parameter.domain),), True
        self.prior, self.likelihood = density(parameter.name), density("data", parameter.name)
        self.itself = self.joint = n.Mul((self.prior, self.likelihood))

    @property
    def cases(self) -> list[tuple[n.Slot, ...]]:
        """Each value of the datum, if it is one variable with few."""
        return [(n.Slot(x.name, value),) for x in self.data[:1] for value in values_in(x.domain) if not self.data[1:]]

    def are_alike(self, side: Side, density: Node) -> bool:
        """Whether the two are proportional, as functions of the unknown."""
        slopes = (n.Derivative(build.log(x), n.Name(self.unknown[0].name)) for x in (side.node, density))
        ours, theirs = (self._page.side(x, side.statement) for x in slopes)
        return self.values.are_equal(ours, theirs)

    def is_the_product(self, density: Node, factors: Sequence[Node], of: Side) -> bool:
        """Of some factors of that side, as a function of the unknown."""
        context = of.statement.with_free(self._free)
        return bool(factors) and self.are_alike(self._page.side(n.Mul((build.ONE, *factors)), context), density)

    def has_the_likelihood_apart(self, link: Link) -> bool:
        """Whether it gives a weight with the likelihood as a factor, for the value that the goal asks about."""
        if self.law is None or link.sign != "propto":
            return False
        wanted = n.Probability(self.law.given, self.law.of, self.law.parameter)
        return any(self.values.holds(n.Relation(x, wanted), link.right.statement) for x in factors_in(link.right.node))

    def law_named_by(self, chain: Chain, scope: Scope) -> Items:
        """That in "so the posterior is Beta(a + k - 1, …)", or in "q | x ~ Beta(…)". Empty if it names none."""
        law = [x for x in chain.sides[-1] if not x.is_symbol(".", ",")]
        is_said = (not chain.signs and (self.is_asked or "posterior" in chain.sentence)) or find(chain.sides[0], "|")
        if len(self.unknown) != 1 or not is_said or len(law) != 2 or not named_in(law):
            return []
        # With the unknown, it is the data's law. With none of the model's letters, it is any.
        letters = scope.letters_through(law[1:])
        is_general = not chain.signs and letters and letters.isdisjoint(scope.model_names)
        return [] if self.unknown[0].name in letters or is_general else law

    def has_the_law(self, law: Items, page: Page, others: Sequence[Node] = ()) -> bool:
        """The law is a name and its bracket of arguments. It may also be that of one of the other densities."""
        if not law[1].inside:
            return False
        inside = forms.joined([[forms.made("letter", self.unknown[0].name, law[0])], law[1].inside], "|")
        readings = page.readings([law[0], forms.bracketed(inside)])
        return any(self.is_the_product(x, [side.node], side) for side in readings for x in (self.itself, *others))
