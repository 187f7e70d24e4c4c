"""Routes to what holds only at the optimum: the gradient is worked out and set to 0, and the equation is solved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symexp.homework.grade import shapes as s
from symexp.homework.grade.deduction import Premises
from symexp.homework.grade.goals import Link, Side, has_value_of, objective_factors
from symexp.homework.grade.routes import COPIED, OTHER_FORM, UNRELATED, Doubt, Route, chains_of, sound_steps
from symexp.homework.judge.judge import Judge
from symexp.language import nodes as n


class Solving:
    """Each right equation follows from ∇L = 0, since the checker has tested it where that holds."""

    def __init__(self, goal: Link, links: Sequence[Link], judge: Judge, at_once: bool) -> None:
        """With `at_once`, stating the result is enough."""
        self.goal, self.judge, self.at_once = goal, judge, at_once
        names = {atom.label for atom in goal.left.atoms if atom.kind == "Name"}
        is_estimate = len(names) == 1 and not goal.left.operations and not goal.left.is_about_data
        self.unknown = names.pop() if is_estimate else None  # A condition, such as moment matching, has none.
        others = chains_of(filter(self._is_for_another_unknown, links))
        self.links = [link for link in links if link.step.chain not in others]

    def route(self) -> Route:
        links, chains = self.links, chains_of(self.links)
        results = [link for link in _from_chain_starts(links) if self._is_result(link)]
        work = [link for link in links if not any(link.step.statement is result.step.statement for result in results)]
        slopes = [link for link in links if _is_worked_derivative(link)]
        has_begun = bool(slopes) or any(map(_is_start, links))
        shown = [x for x in work if x.is_right and self._is_on_the_way(x) and (has_begun or self._is_gradient(x))]
        is_shown = bool(shown) or any(link.is_right and self._is_gradient(link) for link in slopes)
        # A condition may be left as 0 = ∇L = a - b.
        follows = Premises(enumerate(link.gap for link in links if link.is_right)).giving(self.goal.gap)
        if (results or (follows and not self.unknown)) and (is_shown or self.at_once):
            return Route(chains, sound_steps(links), reached=True, ended=True)
        if not slopes and not shown:
            return self._unstarted(results)
        solved = [link for link in links if any(side.shape == self.goal.left.shape for side in link.sides)]
        # The result may be there in another form, or under a letter that the checker takes for a new symbol.
        near = [x for x in links if x.step.kind == "optimum" and all(map(self._may_be_final, x.sides))]
        near = [link for link in near if not self.unknown or any(map(_is_name, link.sides))]
        near += [link for link in links[-1:] if link.step.kind == "definition"]
        doubts = [Doubt(OTHER_FORM, link.step) for link in near[-1:] if not any(x.is_wrong for x in links)]
        return Route(chains, sound_steps(links), False, bool(results or solved or near), doubts)

    def _unstarted(self, results: Sequence[Link]) -> Route:
        """With no derivative, writing out the likelihood is all the progress that there can be."""
        links = self.links
        sound = min(1, sound_steps(x for x in links if x.step.kind == "identity" and x.left.is_about_data))
        guesses = [link for link in links if link.is_wrong and link.left.shape == self.goal.left.shape]
        apart = [x for x in links if (x.gap or x.step.kind == "definition") and not _is_start(x) and x not in guesses]
        apart = [link for link in apart if not sound or link.step.kind != "identity" or not link.is_right]
        doubts = [Doubt(COPIED, link.step) for link in results[-1:]] or [Doubt(UNRELATED, x.step) for x in apart[:1]]
        return Route(chains_of(links), sound, doubts=doubts)

    def _is_for_another_unknown(self, link: Link) -> bool:
        if self.unknown is None:
            return False
        own = {self.unknown, self.judge.family.theta.text}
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
        if link.sign != goal.sign or link.step.kind != "optimum":
            return False
        if unknown is None and link.left.shape and link.right.shape and s.is_multiple(link.gap, goal.gap):
            return True
        for first, second in link.both_ways:
            if unknown in s.names_in(second.shape) - s.names_in(goal.right.shape):
                continue
            is_bare = isinstance(first.spelled_out, n.Name) and s.names_in(first.shape) == {unknown}
            if is_bare and first.shape != goal.left.shape and second.operations <= goal.right.operations:
                return True  # It gives σ̂ where the goal gives σ̂².
            pairs = ((first, goal.left), (second, goal.right))
            if (first.shape == goal.left.shape or not unknown) and all(self._is_like(*pair) for pair in pairs):
                return True
        return False

    def _is_like(self, side: Side, wanted: Side) -> bool:
        return (
            side.is_about_data == wanted.is_about_data
            and side.is_as_simple_as(wanted)
            and has_value_of(side, wanted, self.judge, at_optimum=True)
        )

    def _may_be_final(self, side: Side) -> bool:
        return bool(side.shape) and "Objective" not in side.operations

    def _is_on_the_way(self, link: Link) -> bool:
        """Whether it is an equation at the optimum that is neither ∇L = 0 nor just the goal rearranged."""
        is_new = bool(link.gap) and not _is_start(link) and not s.is_multiple(link.gap, self.goal.gap)
        return link.step.kind == "optimum" and is_new

    def _is_gradient(self, link: Link) -> bool:
        """Whether it works out the derivative of the true objective, or sets that to 0."""
        family, (left, right) = self.judge.family, link.sides
        value = n.Add((left.node, n.Neg(right.node))) if link.step.kind == "optimum" else right.node
        target = n.Name(self.unknown or family.theta.text)
        slope = Side(n.Derivative(n.Objective(family.theta), target), {}, s.ZERO)
        scaled = (replace(slope, node=n.Mul((factor, slope.node))) for factor in objective_factors(family))
        return any(has_value_of(replace(right, node=value), side, self.judge) for side in scaled)


def _from_chain_starts(links: Sequence[Link]) -> Iterator[Link]:
    """Each right step, and also what it says together with the right steps before it in its chain."""
    start: Link | None = None
    for link in links:
        if start and link.is_right and link.sign == start.sign == "=" and link.step.chain == start.step.chain:
            kind = "optimum" if "optimum" in (start.step.kind, link.step.kind) else link.step.kind
            start = replace(link, step=replace(link.step, kind=kind), left=start.left)
            yield start
        else:
            start = link if link.is_right else None
        yield from [link] * link.is_right


def _is_name(side: Side) -> bool:
    return [atom.kind for atom in side.atoms] == ["Name"]


def _is_start(link: Link) -> bool:
    """Whether it is ∇L = 0."""
    return any(first.is_derivative and not second.shape for first, second in link.both_ways)


def _is_worked_derivative(link: Link) -> bool:
    return any(
        first.is_derivative and first.is_about_data and second.shape and not second.is_derivative
        for first, second in link.both_ways
    )
