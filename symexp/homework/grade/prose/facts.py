"""What words often say of a model, and can be put to it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from symexp.family import definitions as define
from symexp.homework.grade.prose.clauses import FORMULA, STEP, Words
from symexp.homework.grade.prose.quantities import Quantities
from symexp.homework.grade.prose.wording import TURNED_OVER
from symexp.homework.grade.routes.links import SYMBOLS, Link, Side
from symexp.homework.grade.routes.names import names_of
from symexp.homework.grade.routes.posteriors import Posterior
from symexp.homework.grade.routes.values import Values
from symexp.homework.resolve.laws import named_in
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Items, letters_in, spelled, split
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import is_finite
from symexp.language.nodes import Node
from symexp.language.signs import NEGATED

Phrase = re.Match[str]
IT_IS = r"\b(?:which|this|that|it) is (?:just |simply |exactly )?"
LEAD = r"(?:(?:so|hence|thus|therefore|and|since|because|as|note that|i\.e\.|this says that) )*"
IS = r"(?:is(?: also| just| simply| exactly| always)?(?: equal to| the same as)?|equals)"
EQUAL = r"(?:always )?(?:equal|the same|both (?P<third>\$\d+\$))"
RISING, FALLING = r"increas\w+|rises", r"decreas\w+|falls"
RANGE = r"(?:(?:(?:con|di)verges|finite|valid) (?:only )?(?:for|when|if|unless)|(?:natural )?parameter space is|need)"
SAMPLE = r"(?:for|from|with|in) \$\d+\$ (?:iid |i\.i\.d\. )?\w*"
NOT_NEGATIVE = r"(?:always |strictly )?(?:positive(?: semi.?definite)?|non.?negative)"
FREE_OF = (
    r"(?:which|this|it|the hessian) (?:does not (?:depend on|involve)|is the same for (?:all|every))"
    r"|regardless of|whatever"
)
GIVES = r"(?:is|contributes)(?: proportional to)?"
LAW = r"(gamma|beta|normal|gaussian)(?: \w+){0,2}?"
ARGUMENTS = rf"(?:{FORMULA}|with (?:parameters|shape|mean) {FORMULA} and (?:rate |variance )?{FORMULA})"
A_SCORE = re.compile(r"(?:score|derivative)\b.{0,24}$")
# What may be called convex or concave. The one that was named last is meant.
CURVED = (
    r"(?P<convex>log.sum.exp|negative log\w*\b(?!.likelihood)|normali[sz]er|partition|cumulant|exponential(?! famil))"
    r"|(?P<loss>negative (?:\w+ )?log.likelihood|loss|cost|deviance|squares|divergence|nll|minimi[sz]\w+)"
    r"|(?P<likelihood>(?:log.)?likelihood)|(?P<concave>\blog(?:arithm)?\b)"
)


class Facts:
    """Each test is given a phrase, and the prose that leads up to it. It gives None if it cannot tell."""

    def __init__(self, goal: Link, links: Sequence[Link], words: Words, values: Values) -> None:
        self.goal, self.page, self.words, self.values, self.family = goal, links[0].page, words, values, values.family
        self.sides = [goal.right, *(side for link in reversed(links) for side in link.sides[::-1])]
        heads = (x.chain.head for x in links if x.right.is_about_data)
        self._heads = [x for x in heads if x]  # Of the objective and its slopes.
        self._arguments = [spelled(x.fence.inside) for x in self._heads if x.fence]
        self.is_estimate = goal.step.kind == "optimum"
        self.is_minimised = self.family.notation.negated or bool(TURNED_OVER.search(words.text.lower()))
        self.tests: dict[str, Callable[[Phrase, str], bool | None]] = {
            r"\b(?:strictly )?(?:(convex)|concav)\w*": self._curves_so,
            rf"\b{SAMPLE}[ ,]+(?:it|the (?:total |fisher )?information) is {FORMULA}$": self._is_that_of_a_sample,
            rf"\bbound(?: {SAMPLE})? is {FORMULA}$": self._is_the_least_variance,
            rf"\b(?:any?|every) unbiased estimator .{{0,40}}variance at least {FORMULA}$": self._is_the_least_variance,
            rf"\bequality (?:\w+ ){{0,3}}(?:when|if|iff|at) {FORMULA}": self._holds_at_the_estimate,
            r"(?:\bhas|\band) (?P<first>mean|variance) (?P<second>\$\d+\$)(?!§)": self._has_that_moment,
            rf"\bis a gamma (?:\w+ )?with shape {FORMULA}": self._has_that_shape,
            rf"(?:^|(?<=is ))(?:strictly )?decreasing(?: in {FORMULA})?$": self._is_a_falling_score,
            r"\b(un)?biased\b": self._has_that_bias,
            rf"^{LEAD}(?P<first>.{{1,80}}?) {IS} (?P<second>.{{1,80}})$": self._are_equal,
            r"\b(?P<first>the (?:prior|sample) mean) (?P<second>\$\d+\$)(?!§)": self._are_equal,
            rf"^and the [a-z ]{{1,28}} {FORMULA}$": self._is_the_data_alone,
            r"^(?P<first>)(?P<second>the [a-z -]+)$": self._are_equal,
            rf"^{LEAD}(?P<first>.{{1,80}}?) and (?P<second>.{{1,80}}) are {EQUAL}$": self._are_equal,
            rf"(?:{IT_IS}|\bhessian is |^){NOT_NEGATIVE}$": self._is_a_spread,
            rf"\b(score|second derivative|hessian)(?: is| in \$\d+\$ ,)? {FORMULA}": self._has_that_slope,
            rf"^{LEAD}(?:{FREE_OF}) (?:the [a-z]+ )?{FORMULA}(?: is)?$": self._is_free_of,
            rf"\b(?:the [a-z]+ )?{FORMULA} (?:has dropped out|drops out|does not appear)$": self._is_free_of,
            r"\b(?:second derivative|curvature)\b.{0,30}?\bpositive|\bnegative (?:below|before|to positive)"
            r"|\bminimum|\bminimi[sz]\w+ (?:of )?(?:it|this|(?:the )?(?:log.)?likelihood)": self._is_minimised,
            rf"\b(?:{RISING}|{FALLING})\b(?! (?:with|as|in|if)\b)": self._rises_and_then_falls,
            r"\b(?:largest|smallest|tends? to(?: \$\d+\$)?|infinity|no other|quadratic|least.squares)(?!\w)": (
                lambda *_: self.is_estimate or None
            ),
            rf"(?:\b(?:finite|converges|valid) |^)for (?:all|every|any)(?: real)? {FORMULA}$": self._has_no_bound,
            rf"\bthe (prior|likelihood)(?: kernel| density)? {GIVES} {FORMULA}$": self._is_that_factor,
            # remarks.py tests these formulas.
            rf"\b{RANGE} {FORMULA}(?: for convergence)?": self._is_a_range,
            rf"^for {FORMULA} (?:the \w+|it) (?:diverges|is infinite)$": self._is_a_range,
            rf"(?:\bkernel of )?(?:\ban? |\bthe )?{FORMULA}": self._is_a_law,
            rf"(?:\bkernel of )?(?:\ban? )?\b{LAW} {ARGUMENTS}": self._is_the_posterior,
        }
        self.posterior = Posterior(goal, values)
        self.quantities = Quantities(goal, self.page, words, self.posterior)

    def without_the_true(self, clause: str, before: str) -> str | None:
        """The clause without what has been found true. None if something in it was found false."""
        for pattern, test in self.tests.items():
            for phrase in reversed([*re.finditer(pattern, clause)]):
                if (is_true := test(phrase, f"{before} {clause[: phrase.start()]}")) is False:
                    return None
                clause = clause[: phrase.start()] + clause[phrase.end() :] if is_true else clause
        return clause

    def is_new(self, phrase: Phrase) -> bool:
        """Whether the formula is more than a symbol, and is neither a side of a step nor a part of one."""
        formula, readings = self._formula(phrase), self._readings(phrase)
        is_a_symbol = forms.head_of(formula) and not formula[0].upper and not named_in(formula)
        if not readings or (is_a_symbol and not readings[0].node.has(n.Expectation, n.Covariance)):
            return False
        if any(x.node in side.written or x.shape == side.shape for x in readings for side in self.sides):
            return False
        is_a_condition = any(x.kind == "relation" for x in formula)
        return not is_a_condition and not any(self.values.are_equal(x, self.goal.right) for x in readings)

    def _formula(self, phrase: Phrase) -> Items:
        return self.words.formulas[int(phrase.groups()[-1])]

    def _readings(self, phrase: Phrase) -> list[Side]:
        """Of the phrase's formula up to its first sign, unless that is only a name."""
        formula = self._formula(phrase)
        first = formula[: next((place for place, x in enumerate(formula) if x.kind == "relation"), None)]
        return [] if len(first) < len(formula) and forms.head_of(first) else self.page.readings(first)

    def _curves_so(self, phrase: Phrase, before: str) -> bool | None:
        """As in "ℓ is concave", or "the concavity of the logarithm"."""
        named = re.match(rf" (?:of |function )?(?:the )?(?:{CURVED})", phrase.string[phrase.end() :])
        last = named or next(reversed([*re.finditer(CURVED, before)]), None)
        subject = last.lastgroup if last else self.is_estimate and ("loss" if self.is_minimised else "likelihood")
        letter = re.match(rf" (?:function )?(?:in|of) {FORMULA}", phrase.string[phrase.end() :])
        arguments = [spelled(self._formula(letter))] if letter else self._arguments
        is_natural = bool(self.family.usual) and not {"theta", "eta"}.isdisjoint(arguments)
        is_in_doubt = subject in ("loss", "likelihood") and not (is_natural and self.is_estimate)
        if is_in_doubt and not self._bends(">=" if subject == "loss" else "<=", before):
            return False
        return bool(phrase[1]) == (subject in ("convex", "loss")) if subject else None

    def _bends(self, sign: str, before: str) -> bool:
        """Whether a likelihood is concave, and a loss convex. The sign is that of the curvature which is claimed.

        That is so in the natural parameter, but need not be in another, or with a hidden variable.
        """
        if self.family.hidden:
            return self.is_estimate  # That is of EM's Q.
        unknown = self.goal.left.spelled_out
        if not (self.is_estimate and isinstance(unknown, n.Name)) or re.search(
            "natural|precision|log.odds|exponential.family", before
        ):
            return True
        for head in self._heads:  # In a letter of the student's own, it is their function that must bend so.
            if head.fence and len(head.fence.inside) == 1 and unknown.text not in letters_in(head.fence.inside):
                curvatures = self.page.readings([replace(head.item, primes=2), *head.items[1:]])
                return any(self.values.holds(n.Relation(x.node, build.ZERO, sign), x.statement) for x in curvatures[:1])
        density = build.log(define.probability(self.family, self.family.modelled, self.family.conditioned))
        bound = n.Relation(build.derivative(density, unknown, 2), build.ZERO, "<=")
        is_array = bool(self.family.arrays.shapes.get(unknown.text))
        return is_array or self.values.holds(bound, self.goal.left.statement) is not False

    def _has_that_slope(self, phrase: Phrase, _: str) -> bool | None:
        """Of one datum or of the sample, in any parameter."""
        order, variables = 1 if phrase[1] == "score" else 2, {x.name for x in self.family.modelled}
        sides = [x for x in self._readings(phrase) if x.node.free & variables or x.is_about_data or self.is_estimate]
        if not sides or self.family.hidden or (order == 1 and self.is_estimate):  # in_words.py tests that.
            return None
        lines = (self.values.line(x.node, slope, x.statement) for x in sides for slope in self._slopes(order))
        is_a_number = not any(x.node.free - {self.family.notation.count} for x in sides)  # No line can be fitted to it.
        is_true = is_a_number or any(line and line.is_exact for line in lines)
        return is_true or (None if phrase[1] == "hessian" and self.is_minimised else False)  # It may be a loss's.

    def _slopes(self, order: int) -> list[Node]:
        family = self.family
        datum = build.log(define.probability(family, family.observed, family.conditioned))
        names = [x.name for x in family.usual] + [x.name for x in family.parameters]
        targets = [family.theta, *map(n.Name, names)]
        return [build.derivative(x, y, order) for x in (datum, n.Objective(family.theta)) for y in targets]

    def _is_a_falling_score(self, _: Phrase, before: str) -> bool | None:
        return (
            self.is_estimate and not self.is_minimised and bool(A_SCORE.search(before)) and self._bends("<=", "")
        ) or None

    def _is_minimised(self, *_: object) -> bool | None:
        return self.is_minimised if self.is_estimate else None

    def _is_a_range(self, phrase: Phrase, _: str) -> bool | None:
        return any(item.is_symbol(*NEGATED) for item in self._formula(phrase)) or None

    def _is_that_factor(self, phrase: Phrase, _: str) -> bool | None:
        """Of a posterior. A likelihood may be that of one value of the datum, or of a sample."""
        posterior, unknown = self.posterior, {x.name for x in self.posterior.unknown}
        sides = [x for x in self._readings(phrase) if unknown & x.node.free and not x.is_about_data]
        if not (posterior.law and sides) or any(is_finite(x.domain) for x in posterior.unknown):
            return None
        cases = [n.Let(x, posterior.likelihood) for x in posterior.cases]
        wanted = [posterior.prior] if phrase[1] == "prior" else [posterior.likelihood, *cases]
        return any(posterior.are_alike(x, y) for x in sides for y in wanted)

    def _holds_at_the_estimate(self, phrase: Phrase, _: str) -> bool | None:
        sides = [self.page.readings(x) for x in split(self._formula(phrase), "=") if x]
        if not self.is_estimate or len(sides) != 2:
            return None
        return any(self.values.are_equal(a, b, at_optimum=True) for a in sides[0] for b in sides[1]) or None

    def _is_the_data_alone(self, phrase: Phrase, before: str) -> bool | None:
        """What a posterior mean is said to weigh against the prior mean. The weight must not depend on the data."""
        data, result = [x.name for x in self.posterior.data], self.goal.right.node
        pairs = ((a, b) for a in self._readings(phrase) for b in self.quantities.meant_by("the prior mean"))
        weights = (n.Div(build.subtract(result, b.node), build.subtract(a.node, b.node)) for a, b in pairs)
        is_said = "prior mean" in before[-60:]
        return (
            is_said and any(self.values.varies(x, data, self.goal.right.statement) is False for x in weights)
        ) or None

    def _is_a_law(self, phrase: Phrase, _: str) -> bool | None:
        law = split(self._formula(phrase), "sim")[-1]
        return bool(len(self.posterior.unknown) == 1 and named_in(law)) or None

    def _is_the_posterior(self, phrase: Phrase, _: str) -> bool | None:
        """As in "a Gamma law with shape a + x and rate b + 1"."""
        given = [split(self.words.formulas[int(x)], "=")[-1] for x in phrase.groups()[1:] if x]
        if len(unknown := self.posterior.unknown) != 1 or any(not x or unknown[0].name in letters_in(x) for x in given):
            return None
        name = forms.made("word", "Normal" if phrase[1] == "gaussian" else phrase[1].title(), given[0][0])
        law = [name, forms.bracketed(*given) if given[1:] else given[0][0]]
        return self.posterior.has_the_law(law, self.page, [self.posterior.prior]) if named_in(law) else None

    def _are_equal(self, phrase: Phrase, before: str) -> bool | None:
        """Two quantities that are named in words. After the last step, "it" is the result or that step's value."""
        is_last = self.words.text.count(STEP) == before.count(STEP)
        names = [x for x in phrase.groupdict().values() if x is not None]
        if not is_last and not re.match(r"(?:the|its) (?:mean|variance)$", names[0]):
            return None
        is_it = names[0] in ("", "it", "this", "that", "which")
        first, *others = map(self.quantities.meant_by, names)
        first = self.sides[:2] if is_it else first
        if not (first and all(others)):
            return None
        return all(any(self.values.are_equal(a, b, self.is_estimate) for a in first for b in x) for x in others)

    def _is_about_the_law(self, before: str) -> bool:
        """Whether the subject is the model's own name, as "the Rayleigh" is."""
        name = self.family.title.lower().partition(" ")[0]
        return bool(name and re.search(rf"\b(?:the|an?) {re.escape(name)}(?: \w+)? ?(?:has \w+ \S+ ?)?$", before))

    def _has_that_moment(self, phrase: Phrase, before: str) -> bool | None:
        if not self._is_about_the_law(before):
            return None
        own, said = map(self.quantities.meant_by, phrase.groups())
        return any(self.values.are_equal(own[0], x) for x in said) if own and said else None

    def _has_that_shape(self, phrase: Phrase, before: str) -> bool | None:
        """A gamma's shape is its squared mean over its variance."""
        mean, variance, said = map(self.quantities.meant_by, ("mean", "variance", f"${phrase[1]}$"))
        if not (mean and variance and said and self._is_about_the_law(before)):
            return None
        shape = self.page.side(n.Div(n.Pow(mean[0].node, build.TWO), variance[0].node), mean[0].statement)
        return any(self.values.are_equal(shape, x) for x in said)

    def _is_that_of_a_sample(self, phrase: Phrase, _: str) -> bool | None:
        return self._is_among(phrase, n.Mul((n.Name(self.family.notation.count), self.goal.right.node)))

    def _is_the_least_variance(self, phrase: Phrase, _: str) -> bool | None:
        """From one datum, or from the sample."""
        least = n.Div(build.ONE, self.goal.right.node)
        return self._is_among(phrase, least, n.Div(least, n.Name(self.family.notation.count)))

    def _is_among(self, phrase: Phrase, *options: Node) -> bool | None:
        """Where the result is the information."""
        sides = self._readings(phrase) if self.goal.left.is_information else []
        return any(self.values.are_equal(x, self.page.side(y, x.statement)) for x in sides for y in options) or None

    def _rises_and_then_falls(self, *_: object) -> bool | None:
        """The likelihood, on either side of the estimate."""
        trends = [bool(re.fullmatch(RISING, x)) for x in re.findall(rf"\b(?:{RISING}|{FALLING})\b", self.words.text)]
        return (self.is_estimate and trends[-2:] == [not self.is_minimised, self.is_minimised]) or None

    def _is_free_of(self, phrase: Phrase, _: str) -> bool | None:
        sides, result = self._readings(phrase), self.goal.right
        return (
            bool(sides and not result.operations & SYMBOLS and sides[0].node.free.isdisjoint(result.node.free)) or None
        )

    def _is_a_spread(self, *_: object) -> bool | None:
        left = self.goal.left
        is_curvature = left.order == 2 and "LogPartition" in left.operations
        is_a_divergence = "kl" in names_of(self.goal)
        return (
            is_curvature or is_a_divergence or left.is_information or isinstance(left.spelled_out, n.Covariance) or None
        )

    def _has_that_bias(self, phrase: Phrase, _: str) -> bool | None:
        """A consistent estimate that is an average over the data has no bias. Any other nearly always has."""
        powers = ([(x.kind, power) for x, power in term if x.parts] for term, _ in self.goal.right.shape)
        is_average = all(factors in ([], [("DataSum", 1)]) for factors in powers)
        is_plain = self.is_estimate and not (self.family.conditioned or self.family.hidden)
        return is_average == bool(phrase[1]) if is_plain else None

    def _has_no_bound(self, phrase: Phrase, _: str) -> bool | None:
        """An index, a natural parameter, or the argument of a generating function that has no pole."""
        if re.fullmatch(r"[ijkld](?:,[ijkld])?", spelled(self._formula(phrase))):
            return True
        letters = {name for side in self._readings(phrase) for name in side.node.free}
        if letters and letters.isdisjoint(self.page.scope.model_names):
            is_entire = all(x.kind in ("Name", "exp") for x in self.goal.right.atoms)
            return is_entire or None
        if "real" not in phrase[0] and phrase[0].startswith("for"):
            return None
        bounds = (n.Relation(n.Name(x.name), build.ZERO, sign) for x in self.family.parameters for sign in "<>")
        return not any(self.values.holds(bound, self.goal.left.statement) for bound in bounds)
