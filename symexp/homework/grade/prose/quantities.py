"""The formulas that phrases such as "the reciprocal of the sample mean" stand for, so that "X is Y" can be tested."""

import re
from collections.abc import Callable
from functools import partial

from symexp.family import definitions as define
from symexp.homework.grade.prose.clauses import Words
from symexp.homework.grade.routes.links import Link, Page, Side
from symexp.homework.grade.routes.names import names_of
from symexp.homework.grade.routes.posteriors import Posterior
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

ARTICLE = r"(?:(?:the|its|an?) )?"
OF_THE_MODEL = r"(?: of (?:the (?:distribution|model|law)|an? \w+))?"
FUNCTIONS: dict[str, Callable[[Node], Node]] = {
    r"(?:reciprocal|inverse) of|one over": lambda x: n.Div(build.ONE, x),
    r"square of": lambda x: n.Pow(x, build.TWO),
    r"square root of": lambda x: build.call("sqrt", x),
    r"log(?:arithm)? of": build.log,
    r"(?:mle|(?:maximum.likelihood )?estimat(?:e|or)) (?:of|for)": lambda x: x,  # It is compared at the optimum.
}
CURVES: dict[str, Callable[[Node], Node]] = {
    r"(?:logistic )?sigmoid|logistic": lambda x: build.call("sigmoid", x),
    r"softplus": lambda x: build.log(build.add(build.ONE, build.exp(x))),
    r"logit|log.odds": lambda x: build.log(n.Div(x, build.subtract(build.ONE, x))),
}


class Quantities:
    def __init__(self, goal: Link, page: Page, words: Words, posterior: Posterior) -> None:
        self.goal, self.page, self.words, self.family, self.posterior = goal, page, words, page.family, posterior
        self._named: dict[str, Callable[[], Node | None]] = {
            rf"result|answer|{names_of(goal)}": lambda: goal.right.node,
            r"(?:sample|empirical) (?:mean|average)": self._sample_mean,
            r"prior mean": lambda: self._of_the_unknown(is_given_the_data=False),
            r"posterior mean": lambda: self._of_the_unknown(is_given_the_data=True),
            r"(?:model |true |population )?(?:mean|expectation|expected value)": lambda: self._moment(1),
            r"variance": lambda: self._moment(2),
            r"standard deviation": lambda: (x := self._moment(2)) and build.call("sqrt", x),
            r"natural parameter": lambda: self.family.theta,
            **{rf"(?:{words})(?: function)?": partial(self._of_its_letter, x) for words, x in CURVES.items()},
        }

    def meant_by(self, phrase: str) -> list[Side]:
        """Empty if it is not understood."""
        return [self.page.side(node, context.statement) for node, context in self._nodes(phrase.strip())]

    def _nodes(self, phrase: str) -> list[tuple[Node, Side]]:
        """Each with a side that says what its free names are."""
        if formula := re.fullmatch(r"\$(\d+)\$", phrase):
            return [(x.node, x) for x in self.page.readings(self.words.formulas[int(formula[1])])]
        for words, function in FUNCTIONS.items():
            if inner := re.fullmatch(rf"{ARTICLE}(?:{words}) (.+)", phrase):
                return [(function(node), context) for node, context in self._nodes(inner[1])]
        if moment := re.fullmatch(rf"{ARTICLE}(sample )?(mean|expectation|variance) of (\$\d+\$)", phrase):
            return [(self._moment_of(node, moment[2], bool(moment[1])), x) for node, x in self._nodes(moment[3])]
        named = (x for words, x in self._named.items() if re.fullmatch(rf"{ARTICLE}(?:{words}){OF_THE_MODEL}", phrase))
        return [(node, self.goal.left) for find in named if (node := find()) is not None][:1]

    def _moment(self, order: int) -> Node | None:
        """Where the model has one variable, a formula for its law, and one parameter in play."""
        if len(self.family.modelled) != 1 or not self.family.parameters or self.goal.left.node.has(n.Let):
            return None
        return self._moment_of(n.Name(self.family.modelled[0].name), "mean" if order == 1 else "variance", False)

    def _moment_of(self, body: Node, name: str, is_of_the_sample: bool) -> Node:
        def mean(node: Node) -> Node:
            family = self.family
            return (
                define.data_expectation(family.recorded, node) if is_of_the_sample else define.under_model(family, node)
            )

        return mean(n.Pow(build.subtract(body, mean(body)), build.TWO)) if name == "variance" else mean(body)

    def _of_its_letter(self, curve: Callable[[Node], Node]) -> Node | None:
        letters = self.goal.right.node.free
        return curve(n.Name(*letters)) if len(letters) == 1 else None

    def _sample_mean(self) -> Node | None:
        observed = self.family.observed
        return (
            None if observed[1:] or not self.family.parameters else self._moment_of(n.Name(observed[0].name), "", True)
        )

    def _of_the_unknown(self, is_given_the_data: bool) -> Node | None:
        posterior = self.posterior
        if len(posterior.unknown) != 1:
            return None
        law = posterior.itself if is_given_the_data else posterior.prior
        return n.Expectation((posterior.unknown[0].binder,), law, n.Name(posterior.unknown[0].name))
