"""What a goal asks to have worked out, and whether an answer's lemmas have done it.

Such a part is called pending: the derivative in ∇A = E[T], or the sum in E[X] = λ.
"""

from collections.abc import Iterable, Iterator

from symexp.homework.grade.routes import shapes as s
from symexp.homework.grade.routes.links import Link, Side
from symexp.homework.grade.routes.posteriors import posterior_in
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

OF_THE_MODEL = {"Sum", "Probability", "LogPartition", "Objective"}  # Differentiating these is more than routine.


class Pending:
    def __init__(self, goal: Link) -> None:
        self.goal = goal
        left, right = (side.operations for side in goal.sides)
        self.is_closed = not right & OF_THE_MODEL  # Whether the goal is an explicit formula.
        self.kinds = ({"Derivative"} | left & {"Sum"} | (OF_THE_MODEL if self.is_closed else set())) - right
        if left == {"Probability"}:  # A density is there to be put in, while a marginal or a posterior must be derived.
            is_derived = goal.page.family.hidden or posterior_in(goal)
            self.kinds = (self.kinds | left if is_derived else self.kinds - left) - right
        if goal.left.is_derivative:  # Even if the right side has others, as ∇ log p = T - ∇A has.
            self.kinds.add("Derivative")
        self.is_of_log_p = not all(map(is_moment, goal.left.sums))  # As an entropy or a divergence is.
        self.asked = self.within(goal.left.shape)
        self.hardest = max(self.asked, key=_weight, default=None)  # In a variance, the second moment.

    def within(self, shape: s.Shape) -> set[s.Atom]:
        """The outermost parts that are still to be worked out."""
        outer = [atom for term, _ in shape for atom, _ in term if atom not in self.goal.right.atoms]
        inner = (self.within(part) for atom in outer if atom.kind not in self.kinds for part in atom.parts)
        return {atom for atom in outer if atom.kind in self.kinds}.union(*inner)

    def is_settled_by(self, equations: Iterable[Link], starts: Iterable[s.Shape]) -> bool:
        """Whether these settle, one part after another, all that is pending in some form of the goal's left side."""
        goals = [self._anonymous(self.within(shape)) for shape in (self.goal.left.shape, *starts)]
        if self.hardest and "Probability" in kinds_in(self.hardest):  # ∇p is as good as ∇ log p.
            goals.append(self._anonymous(through_logarithm(self.hardest)))
        gaps = self.consequences(x for x in equations if not self._is_blurred(x.gap, goals))
        groups = [self._anonymous(self.within(gap)) for gap in gaps]
        groups += [whole - part for whole in groups for part in groups if len(part) > 1 and part < whole]
        # The mean may be taken as known on the way to the variance.
        known = self._anonymous(x for x in self.asked if x.kind == "Sum" and x != self.hardest)
        while settled := _settled(groups, known, goals[0]):
            known |= settled
        return any(own and own <= known for own in goals)

    def _is_blurred(self, gap: s.Shape, goals: Iterable[set[s.Atom]]) -> bool:
        """Whether it has only the mean of a score that is asked for, or the slope of a sum. Neither tells that part."""
        around = {"Sum"} if self.goal.left.is_score else {"Derivative"} - self.kinds
        inside = (x for atom in s.atoms(gap) if atom.kind in around for x in s.atoms(atom.parts[0]))
        return not self._anonymous(inside).isdisjoint(set().union(*goals))

    def consequences(self, equations: Iterable[Link]) -> list[s.Shape]:
        """Their gaps, and those averaged or differentiated as the goal's left side is."""
        equations = list(equations)
        gaps = [link.gap for link in equations] + self.means_of(equations)
        for target in [x.parts[1] for x in s.atoms(self.goal.left.shape) if x.kind == "Derivative"]:
            gaps += [s.derivative(gap, target) for gap in gaps]
        return gaps

    def means_of(self, equations: Iterable[Link]) -> list[s.Shape]:
        """The gaps that come of taking the goal's expectation of both sides, or of summing them."""
        mean = next((x for side in self.goal.sides for x in side.written if isinstance(x, n.Expectation)), None)
        if mean is None:
            return []
        pairs = [(link.left.node, link.right.node) for link in equations if link.sign == "="]
        pairs = [pair for pair in pairs if not isinstance(pair[0], n.Expectation)]  # Shapes confuse two such sums.
        pairs += [(build.log(a), _logarithm(b)) for a, b in pairs if isinstance(a, n.Probability | n.Div)]
        gaps = [gap for pair in pairs if (gap := build.subtract(*pair)).free.intersection(mean.bound)]
        means: list[Node] = [n.Expectation(mean.binders, mean.distribution, gap) for gap in gaps]
        means += [n.Sum(mean.binders, gap) for gap in gaps if gap.has(n.Probability)]
        return [self.goal.page.side(node, self.goal.left.statement).shape for node in means]

    def _anonymous(self, atoms: Iterable[s.Atom]) -> set[s.Atom]:
        return {s.anonymous(atom, self.goal.page.family.by_name) for atom in atoms}


def _logarithm(node: Node) -> Node:
    if isinstance(node, n.Pow) and node.base == n.Constant("e"):
        return node.exponent
    return node.arguments[0] if isinstance(node, n.Call) and node.function == "exp" else build.log(node)


def _settled(groups: Iterable[set[s.Atom]], known: set[s.Atom], asked: set[s.Atom]) -> set[s.Atom]:
    """The parts that are the last unknown of some equation."""
    unknown = ({x for x in group - known if x in asked or not _is_routine(x, known)} for group in groups)
    return {x for group in unknown if len(group) == 1 for x in group}


def _is_routine(atom: s.Atom, known: set[s.Atom]) -> bool:
    """One derivative of an explicit formula, or of a sum of probabilities once that of a probability is known."""
    inside = kinds_in(atom) & {"Derivative", *OF_THE_MODEL}
    has_lemma = any(x.kind == "Derivative" and kinds_in(x) & OF_THE_MODEL == {"Probability"} for x in known)
    return atom.kind == "Derivative" and (not inside or (has_lemma and inside == {"Probability", "Sum"}))


def through_logarithm(atom: s.Atom) -> Iterator[s.Atom]:
    """∇p for ∇ log p, and ∇Z for ∇A."""
    if atom.kind == "Derivative":
        body, target = atom.parts
        inner = [x.parts[0] for term, _ in body for x, _ in term if x.kind == "log"] or [s.applied("exp", body)]
        yield from (x for term, _ in s.derivative(inner[0], target) for x, _ in term)


def is_moment(atom: s.Atom) -> bool:
    """Whether it is the mean of an explicit formula, and no chance of an event."""
    inside = [
        x.kind for part in atom.parts for x in s.atoms(part) if x.kind in {*OF_THE_MODEL, "Derivative", "Compare"}
    ]
    return atom.kind == "Sum" and inside == ["Probability"]


def is_mean_of_a_variable(node: Node) -> bool:
    return isinstance(node, n.Expectation) and isinstance(node.body, n.Name)


def bends_a_moment(side: Side) -> bool:
    """Whether it has a variance in a denominator or under a logarithm, as no mean of log p or of its slopes has."""
    below = (x.denominator if isinstance(x, n.Div) else x for x in side.written if isinstance(x, n.Div | n.Call))
    return any(x.has(n.Covariance) for x in below if not (isinstance(x, n.Call) and x.function == "times"))


def kinds_in(atom: s.Atom) -> set[str]:
    return {x.kind for part in atom.parts for x in s.atoms(part)}


def _weight(atom: s.Atom) -> tuple[int, str]:
    powers = [abs(power) for part in atom.parts for term, _ in part for _, power in term]
    return sum(powers) + sum(1 for part in atom.parts for _ in s.atoms(part)), atom.kind
