"""Routes to what holds only at the optimum: the gradient is worked out and set to 0, and the equation is solved."""

import re
from collections.abc import Sequence
from itertools import chain

from symexp.family import definitions as define
from symexp.homework.grade.routes import shapes as s
from symexp.homework.grade.routes.deduction import Premises
from symexp.homework.grade.routes.in_words import InWords
from symexp.homework.grade.routes.likelihood import Likelihood, is_worked_derivative, named_order
from symexp.homework.grade.routes.links import Link, Side, from_chain_starts
from symexp.homework.grade.routes.route import (
    COPIED,
    OTHER_FORM,
    UNRELATED,
    Doubt,
    Route,
    chains_of,
    goes_on_in_words,
    sound_steps,
)
from symexp.homework.grade.routes.values import Values
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.symbols import MODE, symbol_of
from symexp.homework.syntax.items import spelled
from symexp.language import build
from symexp.language import nodes as n

NO_SCORE = "the result is right, but it was not found to come from the model's likelihood"
UNCONSTRAINED = "it does not use that the weights sum to 1"
SCORE_WORDS = re.compile(r"score|deriv|differentiat|gradient|first.order|stationar|likelihood", re.IGNORECASE)
MATCHING_WORDS = re.compile(
    r"moment.matching|exponential.famil|sufficient"
    r"|(?:MLE|likelihood)[^.]{0,60}(?:match|equates|(?:expected \w+|mean) equal)",
    re.IGNORECASE,
)
A_PROJECTION = re.compile(r"orthogonal projection")
A_CONSTRAINT = re.compile(
    r"(?i)constraint|subject to|lagrang|multiplier|gibbs|jensen|softmax|logits|match|sum to (?:one|\$?1)"
)
AN_OBJECTIVE = re.compile(r"likelihood|\bM.step", re.IGNORECASE)
NAMING_THE_SCORE = re.compile(r"(?:(?:derivative|score|gradient)(?: \S+){0,5} is|^differentiating)\W*$", re.IGNORECASE)


class Solving:
    """The goal checks as right however it was come by, so the work must be seen to start from the score."""

    def __init__(self, goal: Link, links: Sequence[Link], values: Values, at_once: bool) -> None:
        """With `at_once`, stating the result is enough."""
        self.goal, self.values, self.at_once = goal, values, at_once
        names = {atom.label for atom in goal.left.atoms if atom.kind == "Name"}
        is_estimate = len(names) == 1 and not goal.left.operations and not goal.left.is_about_data
        self.unknown = names.pop() if is_estimate else None  # A condition, such as moment matching, has none.
        self.likelihood = Likelihood(values, self.unknown, links, _log_posterior(goal))
        others = chains_of(filter(self._is_for_another_unknown, links))
        self.links = [link for link in links if link.step.chain not in others]
        self.in_words = InWords(self.links, self.likelihood)

    def route(self) -> Route:
        links = self.links
        if fault := next(chain(self.likelihood.faults(links), self.in_words.faults), None):
            before = links[: [link.step for link in links].index(fault.step)]
            return Route(chains_of(links), sound_steps(before), doubts=[fault])
        results = [link for link in from_chain_starts(links) if self._is_result(link)]
        slopes = [link for link in links if is_worked_derivative(link) or named_order(link) == 1]
        is_shown = self._is_derived(slopes, results)
        if is_shown and slopes and results and self._ignores_the_simplex():
            return Route(chains_of(links), 1, ended=True, doubts=[Doubt(UNCONSTRAINED, results[-1].step)])
        if (is_shown or self.at_once) and (results or (not self.unknown and self._is_implied())):
            return Route(chains_of(links), sound_steps(links), reached=True, ended=True)
        if not slopes and not is_shown:
            return self._unstarted(results)
        return self._underived(slopes) if results else self._unsolved(slopes)

    def _ignores_the_simplex(self) -> bool:
        """Whether the unknown's entries sum to 1, and neither words nor a formula make use of that."""
        if not self.likelihood.is_on_a_simplex:
            return False
        sums = (x for link in self.links for side in link.sides for x in side.written if isinstance(x, n.Sum))
        is_summed = any(isinstance(x.body, n.Index) and x.body.array == self.likelihood.target for x in sums)
        page = self.links[0].page
        is_summed |= any("sum" in spelled(side) for x in page.remarks_beside(self.links) for side in x.sides)
        return not (is_summed or A_CONSTRAINT.search(page.problem.usage.prose))

    def _is_derived(self, slopes: Sequence[Link], results: Sequence[Link]) -> bool:
        """Whether the work starts from this model's likelihood."""
        if self.in_words.has_slope or any(map(self._is_true_slope, slopes)):
            return True
        right = [link for link in self.links if link.is_right]
        has_likelihood = self.in_words.has_likelihood or any(map(self.likelihood.is_stated, right))
        is_projected = any(A_PROJECTION.search(x.chain.before) for x in right)  # That leads to the normal equations.
        if self._has_score_equation(results, right, has_likelihood or is_projected):
            return True
        if has_likelihood and self._shows_the_score(right):
            return True
        is_said = any(AN_OBJECTIVE.search(x.chain.before) for x in right)  # "… is to minimise this sum of squares."
        return (has_likelihood or is_said) and self.likelihood.is_maximised(right, self.goal)

    def _shows_the_score(self, right: Sequence[Link]) -> bool:
        """Whether the derivative stands there with no sign for it, as after "its logarithm has the slope"."""
        sides = (x.left for x in right if x.step.kind == "identity" and x.left.is_about_data)
        return self.in_words.shows_the_score or any(self.likelihood.scale(x.node, x.statement) for x in sides)

    def _underived(self, slopes: Sequence[Link]) -> Route:
        """The right result from a derivative with a plain slip in it loses marks. From any other, it is in doubt."""
        links, chains = self.links, chains_of(self.links)
        is_stated = any(self.likelihood.is_stated(link) for link in links if link.is_right)
        if is_stated and any(link.is_wrong and link.step.repair for link in slopes):
            return Route(chains, sound_steps(links), ended=True)
        return Route(chains, min(1, sound_steps(links)), ended=True, doubts=[Doubt(NO_SCORE, slopes[0].step)])

    def _unsolved(self, slopes: Sequence[Link]) -> Route:
        """Right work that goes beyond the score may hold the result in another form, or in words."""
        links, last = self.links, self.links[-1]
        is_solved = any(side.shape == self.goal.left.shape for link in links for side in link.sides)
        is_open = not all(side.shape for side in last.sides) or last.step.chain in chains_of(slopes)
        may_be_done = (not is_open or goes_on_in_words(last)) and not any(link.is_wrong for link in links)
        doubts = [Doubt(OTHER_FORM, last.step)] * may_be_done
        return Route(chains_of(links), sound_steps(links), False, is_solved or may_be_done, doubts)

    def _unstarted(self, results: Sequence[Link]) -> Route:
        """With no derivative, writing out the likelihood is all the progress that there can be."""
        links = self.links
        sound = min(1, sound_steps(x for x in links if x.step.kind == "identity" and x.left.is_about_data))
        apart = [link for link in links if self._is_unexplained(link, bool(sound))]
        why = NO_SCORE if len(links) > len(results) else COPIED
        doubts = [Doubt(why, link.step) for link in results[-1:]] or [Doubt(UNRELATED, x.step) for x in apart[:1]]
        return Route(chains_of(links), sound, doubts=doubts)

    def _is_unexplained(self, link: Link, has_likelihood: bool) -> bool:
        """Whether it says something, and is neither ∇L = 0, a wrong guess, nor work on the likelihood."""
        is_guess = link.is_wrong and link.left.shape == self.goal.left.shape
        is_working = has_likelihood and link.step.kind == "identity" and link.is_right
        return bool(link.gap or link.step.kind == "definition") and not (_is_start(link) or is_guess or is_working)

    def _is_for_another_unknown(self, link: Link) -> bool:
        if self.unknown is None:
            return False
        own = {self.unknown, self.values.family.theta.text}
        slopes = [x for side in link.sides if side.is_about_data for x in side.outer_atoms if x.kind == "Derivative"]
        if slopes:
            return not any(s.names_in(slope.parts[1]) & own for slope in slopes)
        if link.step.kind != "optimum":
            return False
        # In σ̂² = Σ(x - μ̂)²/n, the unknown is the one that stands alone.
        alone = [side for side in link.sides if len(side.outer_atoms) == 1 and not side.is_about_data]
        return not any(s.names_in(side.shape) & own for side in alone or link.sides)

    def _is_result(self, link: Link) -> bool:
        goal, unknown = self.goal, self.unknown
        if link.sign != goal.sign:
            return False
        if link.left.is_about_data and _letter_of(link.left) == unknown is not None:
            return self._is_like(link.right, goal.right)  # An earlier line has put a formula in for the symbol.
        if link.step.kind != "optimum":
            return False
        if unknown:
            return any(self._gives_the_unknown(first, second) for first, second in link.both_ways)
        is_multiple = link.left.shape and link.right.shape and s.is_multiple(link.gap, goal.gap)
        return bool(is_multiple) or any(
            self._is_like(first, goal.left) and self._is_like(second, goal.right) for first, second in link.both_ways
        )

    def _gives_the_unknown(self, first: Side, second: Side) -> bool:
        """The step is right, so if one side is the unknown, the other has the value."""
        left, right = self.goal.sides
        if self.unknown in s.names_in(second.shape) - s.names_in(right.shape):
            return False
        if not self.likelihood.has_estimates_for(second.node.free - right.node.free):
            return False
        if first.shape == left.shape:
            return second.is_about_data == right.is_about_data and second.is_as_simple_as(right)
        is_bare = isinstance(first.spelled_out, n.Name) and s.names_in(first.shape) == {self.unknown}
        return is_bare and second.operations <= right.operations  # It gives σ̂ where the goal gives σ̂².

    def _is_like(self, side: Side, wanted: Side) -> bool:
        return (
            side.is_about_data == wanted.is_about_data
            and side.is_as_simple_as(wanted)
            and self.values.are_equal(side, wanted, at_optimum=True)
        )

    def _is_implied(self) -> bool:
        """A condition may be left as 0 = ∇L = a - b, or as ∇L = a - b with words that set it to 0."""
        right = [link for link in self.links if link.is_right]
        zeros = [x.right.shape for x in right if Cue.AT_OPTIMUM.search(x.chain.next_sentence) and x.right.is_about_data]
        return bool(Premises(enumerate(x.gap for x in right)).giving(self.goal.gap)) or any(
            s.is_multiple(shape, self.goal.gap) for shape in zeros
        )

    def _is_true_slope(self, link: Link) -> bool:
        if not is_worked_derivative(link):  # It was taken on trust, and `faults` has tested it.
            return link.is_right
        return link.is_right and any(x.is_derivative and self.likelihood.differentiates(x) for x in link.sides)

    def _has_score_equation(self, results: Sequence[Link], right: Sequence[Link], has_likelihood: bool) -> bool:
        """Whether the score is set to 0 without being named, or the moments are matched."""
        is_matching = self._is_matching(right)
        if is_matching and (
            self._matches_every_moment(results, right) or any(map(self._is_its_own_mean, from_chain_starts(right)))
        ):
            return True
        is_worked = any(a.is_score and not b.is_derivative for x in from_chain_starts(right) for a, b in x.both_ways)
        is_after_result = False  # What comes after it may have been worked backwards.
        for link in from_chain_starts(self.links):
            is_result = any(link.step.statement is other.step.statement for other in results)
            if is_matching or (not is_result and (has_likelihood or is_worked)):
                is_disguised = is_after_result and s.is_multiple(link.gap, self.goal.gap)
                if not is_disguised and self._is_score_equation(link, may_be_cleared=True):
                    return True
            elif (
                not (is_result or is_after_result) and self._is_announced(link, right) and self._is_score_equation(link)
            ):
                return True
            is_after_result = is_after_result or is_result
        return False

    def _is_matching(self, right: Sequence[Link]) -> bool:
        """Whether words appeal to matched moments, and a mean of the model's is to be seen."""
        means = (link for link in right if _is_mean(link) or self._equates_means(link))
        is_said = any(MATCHING_WORDS.search(link.words) or _matches_the_slope_of_a(link) for link in right)
        has_slope_of_a = any(x.order == 1 and not x.is_about_data for link in right for x in link.sides)
        is_said = is_said or (has_slope_of_a and any("match" in link.words.lower() for link in right))
        return bool(self.unknown) and is_said and any(means)

    def _matches_every_moment(self, results: Sequence[Link], right: Sequence[Link]) -> bool:
        """Where there are several. Then no one equation need be the score of the unknown."""
        first = min((x.number for x in results), default=0)
        matched = {x.right.shape for x in right if x.number < first and self._equates_means(x)}
        return len(matched) >= len(self.likelihood.parameters) > 1

    def _is_its_own_mean(self, link: Link) -> bool:
        """E[x] = μ, where the goal is μ̂ = x̄. Then the goal is itself the matched moment."""
        mean = link.left.spelled_out
        if not isinstance(mean, n.Expectation) or link.right.shape != self.goal.left.shape:
            return False
        body = build.substitute(
            mean.body, {x.name: n.Name(y.name) for x, y in zip(mean.binders, self.values.family.modelled, strict=False)}
        )
        average = define.data_expectation(self.values.family.recorded, body)
        return self.values.are_equal(link.page.side(average, link.left.statement), self.goal.right)

    def _equates_means(self, link: Link) -> bool:
        """A formula in the unknown equals one in the data, as in (1 - p)/p = x̄."""
        is_new = not s.is_multiple(link.gap, self.goal.gap, by_anything=True)
        return is_new and any(
            not a.is_about_data and self.unknown not in s.names_in(b.shape) and b.is_about_data
            for a, b in link.both_ways
        )

    def _is_announced(self, link: Link, right: Sequence[Link]) -> bool:
        """Whether it is given as the score, and is more than the goal with its terms moved."""
        is_said = any(map(_is_start, right)) or SCORE_WORDS.search(link.chain.before)
        return bool(is_said) and not s.is_multiple(link.gap, self.goal.gap)

    def _is_score_equation(self, link: Link, may_be_cleared: bool = False) -> bool:
        """Its denominators may have been cleared, unless it is given as a derivative itself."""
        if link.step.kind != "optimum" or link.sign != "=" or not link.gap or _is_start(link):
            return False
        gap, context = n.Add((link.left.node, n.Neg(link.right.node))), link.left.statement
        if self.likelihood.scale(gap, context):
            return True
        is_named = NAMING_THE_SCORE.search(link.chain.sentence) or link.chain.head
        is_a_slope = any(x.left.is_derivative for x in self.links if x.step.chain == link.step.chain)
        is_the_derivative = not link.right.shape and bool(is_named or is_a_slope)
        return may_be_cleared and self.likelihood.is_cleared_score(gap, context, not is_the_derivative)


def _log_posterior(goal: Link) -> n.Node | None:
    """If the goal is its mode."""
    head, search = goal.chain.head, goal.left.statement.search
    return search.formula if search and head and symbol_of(head.item, goal.page.scope).stage == MODE else None


def _letter_of(side: Side) -> str | None:
    """The λ of λ̂, and the σ of σ̂²."""
    node = build.as_printed(side.node)
    node = node.base if isinstance(node, n.Pow) else node.array if isinstance(node, n.Index) else node
    return node.text.rpartition("~")[2] if isinstance(node, n.Name) else None


def _is_start(link: Link) -> bool:
    """Whether it is ∇L = 0."""
    return any(first.is_derivative and not second.shape for first, second in link.both_ways)


def _matches_the_slope_of_a(link: Link) -> bool:
    """Whether it is ∇A = T̄, the score equation of any exponential family."""
    return any(
        a.is_derivative and not a.is_about_data and b.is_about_data and not b.is_derivative for a, b in link.both_ways
    )


def _is_mean(link: Link) -> bool:
    """Whether it is about a mean of the model's, as E[T] or as ∇A."""
    is_slope = any(x.is_derivative and not x.is_about_data for x in link.sides)
    return is_slope or any(x.node.has(n.Expectation) and not x.node.has(n.Covariance) for x in link.sides)
