"""Routes from the left side of an identity or an inequality to its right."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from symexp.homework.declare.standard_form import NORMALISER
from symexp.homework.grade.routes import shapes as s
from symexp.homework.grade.routes.circles import is_taken_as_given
from symexp.homework.grade.routes.deduction import Premises, Weights, by_substitution
from symexp.homework.grade.routes.excuses.lemmas import settles_the_constant
from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.generators import misnames_a_generator
from symexp.homework.grade.routes.goals import Written, restatements
from symexp.homework.grade.routes.leaps import assumes_the_goal, is_disguise, jumps_to_the_end, leaps_among
from symexp.homework.grade.routes.links import SYMBOLS, Link, Side, from_chain_starts
from symexp.homework.grade.routes.pending import Pending, is_mean_of_a_variable
from symexp.homework.grade.routes.route import (
    CIRCULAR,
    COPIED,
    NOT_GENERAL,
    OTHER_FORM,
    UNRELATED,
    Doubt,
    Route,
    about_a_slope,
    chains_of,
    goes_on_in_words,
    sound_steps,
)
from symexp.homework.grade.routes.said import with_what_is_said
from symexp.homework.grade.routes.values import Values
from symexp.homework.syntax.forms import is_number
from symexp.homework.syntax.items import spelled
from symexp.language import nodes as n
from symexp.language.signs import STRICT

NO_CONSTANT = "it finds the right slope, and nothing settles the constant"
REDEFINED = "it gives another meaning to the symbol that the goal is about"
BY_CHANCE = "a step takes the wrong derivative, and holds only by chance"
NOT_GENERATING = "a moment is read off a function that was not found to generate the moments"
PUTTING_IN = re.compile(r"substitut|replac|plug|finish|complet|gives the|\busing\b", re.IGNORECASE)
JOINING = re.compile(r"\b(?:subtract|add(?:ing|ition)?\b|combin|differentiat|their difference)", re.IGNORECASE)


def identity_route(goal: Link, links: Sequence[Link], values: Values, at_once: bool) -> Route:
    """With `at_once`, stating the goal is enough."""
    at_optimum = [link for link in links if link.is_right and link.step.kind == "optimum"]
    general = [link for link in links if link not in at_optimum]
    routes = (_Search(x, general, values, at_once).route() for x in restatements(goal, general) if general)
    route = max(routes, key=lambda route: (route.reached, route.sound, bool(route.chains)), default=Route())
    if general and not route.reached:
        forwards = restatements(goal, general)[0]
        said = with_what_is_said(forwards, general, values)
        if len(said) > len(general) and (other := _Search(forwards, said, values, at_once).route()).reached:
            route = other
    misused = [link for link in at_optimum if not route.reached or link.step.chain in route.chains]
    return replace(route, doubts=[Doubt(NOT_GENERAL, misused[0].step)]) if misused else route


class _Search:
    def __init__(self, goal: Link, links: Sequence[Link], values: Values, at_once: bool) -> None:
        self.goal, self.values, self.links, self.pending = goal, values, links, Pending(goal)
        written = Written(self.pending, links, values)
        starts, self.ends = written.lefts(), written.rights()
        self.forms = Forms(self.pending, starts, self.ends, values)
        self.leaps = [] if at_once else leaps_among(links, self.forms)
        self.work = [link for link in links if link not in self.leaps]
        self.starts = [*(starts or written.unworked_lefts(self.forms)), *written.slopes()]

    def route(self) -> Route:
        if not self.goal.gap:  # Its sides differ only in what shapes leave out, so progress cannot be measured.
            return self._as_written()
        return self._complete() or self._concluded() or self._partial()

    def _as_written(self) -> Route:
        for chain in sorted(chains_of(self.links)):
            own = [link for link in self.links if link.step.chain == chain]
            ends = {own[0].left.node, own[-1].right.node}
            if ends == {self.goal.left.node, self.goal.right.node} and all(link.is_right for link in own):
                return Route(frozenset({chain}), len(own), reached=True, ended=True)
        return Route(doubts=[Doubt(UNRELATED, self.links[0].step)])

    def _complete(self) -> Route | None:
        """The goal follows from right steps, in whatever order and direction they are written."""
        if not (used := self._giving_the_goal(self.work)):
            return None
        needed = [self.work[number] for number in used]
        own = self._in_chains(needed)
        own += self._in_chains(link for link in self._lemmas(own) if link.is_wrong)
        if len(own) == 1 and is_disguise(own[0], [], self.forms):  # It is excused by the lines before it.
            own += [link for link in self.work if link.number < own[0].number and link.gap]
        elif len(own) == 1:  # The formulas for its symbols are a part of it.
            own += [link for link in self.work if link not in own and _gives_a_symbol_of(own[0], link)]
        return self._ended(own, needed, self._signs_agree(used) and self._is_general(own))

    def _giving_the_goal(self, links: Sequence[Link]) -> Weights | None:
        goal = self.goal
        gaps = {k: x.gap for k, x in enumerate(links) if x.is_right and (x.sign == "=" or goal.sign != "=")}
        pairs = ((start, end) for start in self.starts or [goal.left] for end in self.ends or [goal.right])
        wanted = [replace(goal, left=start, right=end).gap for start, end in pairs]
        # A side may have been read in one way at the end of a step, and in another at the start of the next.
        places = {x.number: k for k, x in enumerate(links)}
        wholes = [(places[x.number], x.gap) for x in from_chain_starts(links) if x.sign == "=" and x not in links]
        found = next(filter(None, map(Premises([*gaps.items(), *wholes]).giving, wanted)), None)
        if found or goal.sign != "=" or not (self.leaps or PUTTING_IN.search(self.links[-1].chain.next_sentence)):
            return found
        # The last move, which is stated or told in words, may put a lemma into a product.
        return next(filter(None, (by_substitution(gap, gaps) for gap in wanted)), None)

    def _concluded(self) -> Route | None:
        """The goal may be stated as a conclusion, once all that it asks for has been worked out."""
        equations = [link for link in self.work if link.is_right and link.sign == "=" and link.gap]
        is_told = bool(JOINING.search(self.links[-1].chain.next_sentence))  # "The result follows by subtraction."
        before = [link for link in equations if is_told or any(link.number < leap.number for leap in self.leaps)]
        if self.goal.sign != "=" or not self._is_worked_out(from_chain_starts(before)):
            return None
        is_stated = _shapes(self.ends) & _shapes(side for link in self.leaps for side in link.sides)
        if not (
            is_stated or (is_told and self._follows_by_differentiating(equations)) or self._giving_the_goal(self.links)
        ):
            return None
        direct = self._direct([self.goal.left, *self.starts])
        own = self._in_chains([*direct, *self._lemmas([*direct, *self.leaps]), *equations])
        return self._ended(own, equations, self._is_general(self.leaps))

    def _follows_by_differentiating(self, equations: Sequence[Link]) -> bool:
        return bool(Premises(enumerate(self.pending.consequences(equations))).giving(self.goal.gap))

    def _is_worked_out(self, equations: Iterable[Link]) -> bool:
        general = (link for link in equations if not any(map(self._is_the_left_at_a_point, link.sides)))
        return self.pending.is_settled_by(general, self.forms.starts | _shapes(self.starts))

    def _is_the_left_at_a_point(self, side: Side) -> bool:
        """A″(0) has the shape of A″(θ)."""
        is_alike = side.shape == self.goal.left.shape and side.node.has(n.Let)
        return is_alike and not self.values.are_equal(side, self.goal.left)

    def _ended(self, own: Sequence[Link], needed: Sequence[Link], is_sound: bool) -> Route:
        narrowed = _in_a_special_case(self.links, needed)
        doubts = [Doubt(NOT_GENERAL, link.step) for link in (*needed, *narrowed) if self.values.fails_somewhere(link)]
        doubts += [Doubt(NOT_GENERAL, x.step) for x in narrowed if x in needed and jumps_to_the_end(x, [], self.forms)]
        doubts += [Doubt(REDEFINED, link.step) for link in self.links if self._redefines_the_left(link)]
        doubts += [Doubt(NOT_GENERAL, link.step) for link in _on_the_diagonal(self.goal, self.links)]
        doubts += [Doubt(NO_CONSTANT, self.links[-1].step)] * self._leaves_a_constant_open()
        doubts += [Doubt(BY_CHANCE, link.step) for link in self.links if _mistakes_the_order(link)]
        doubts += [Doubt(NOT_GENERATING, x.step) for x in self.links if misnames_a_generator(x, self.values)]
        early = (link for link in self.leaps if any(link.number < other.number for other in needed))
        doubts += [Doubt(CIRCULAR, link.step) for link in early if self._is_assumed(link, needed)]
        quoted = (x for x in self.work[:-1] if x.gap == self.goal.gap and is_taken_as_given(x))
        doubts += [Doubt(CIRCULAR, link.step) for link in quoted]
        return Route(chains_of([*own, *self.leaps]), sound_steps(own), is_sound and not doubts, True, doubts[:1])

    def _redefines_the_left(self, link: Link) -> bool:
        """As H = E[log p] does, where the goal's H is the entropy."""
        own, asked = (spelled(x.chain.sides[0]) for x in (link, self.goal))
        return link.step.is_definition and own == asked and not self.values.are_equal(link.right, self.goal.left)

    def _leaves_a_constant_open(self) -> bool:
        """The slopes of the two sides are compared, or that of A is all that ties it to the density."""
        slopes = (x for x in self.links[:-1] if x.left.order == 1 and not self.goal.left.is_derivative)
        operands = {y.body: x.left for x in slopes for y in x.left.written if isinstance(y, n.Derivative)}
        sides = (self.goal.page.side(body, x.statement) for body, x in operands.items())
        is_compared = len(operands) > 1 and any(self.values.are_equal(x, self.goal.right) for x in sides)
        return (is_compared or _has_only_its_slope(self.goal, self.links)) and not settles_the_constant(self.links[-1])

    def _is_assumed(self, leap: Link, needed: Sequence[Link]) -> bool:
        """It may give the goal of something else, such as the other outcome, which the route then puts in."""
        stand_ins = leap.left.probabilities - self.goal.probabilities if jumps_to_the_end(leap, [], self.forms) else ()
        is_put_in = any(x.number > leap.number and x.probabilities.intersection(stand_ins) for x in needed)
        return is_put_in or assumes_the_goal(leap, [], self.forms) or is_taken_as_given(leap)

    def _is_general(self, own: Sequence[Link]) -> bool:
        """A side may have the goal's shape and not its value, as Tⱼ Tⱼ has the shape of Tⱼ Tₖ."""
        written = _shapes(side for link in own for side in link.sides)
        pairs = ((self.goal.left, self.starts), (self.goal.right, self.ends))
        return all(found or side.shape not in written for side, found in pairs)

    def _signs_agree(self, used: Weights) -> bool:
        signs = {self.work[number].sign for number in used} - {"="}
        if "propto" in (self.goal.sign, *signs):
            return signs <= {self.goal.sign} and self.goal.sign == "propto"
        is_strict_enough = self.goal.sign not in STRICT or bool(signs & STRICT)
        return is_strict_enough and all(weight > 0 for k, weight in used.items() if self.work[k].sign != "=")

    def _partial(self) -> Route:
        """The steps that set out from either side of the goal, with their lemmas."""
        direct = self._direct([self.goal.left, *self.starts, *(side for side in self.ends if side.operations)])
        own, wrong = self._moving(direct), [link for link in self.work if link.is_wrong]
        if sound_steps(own) or (self.leaps and wrong):
            own += [link for link in self._lemmas(direct) if link not in direct]
        chains, sound = chains_of([*direct, *own, *self.leaps]), sound_steps(own)
        slips = [link for link in wrong if link.step.chain in chains]
        if not (sound and slips):
            return Route(chains, sound, False, self._has_result(direct, bool(slips)), self._doubts(own, chains, sound))
        if own[0] is slips[0] and slips[0].step.mistake == "other":
            return Route(chains, doubts=[Doubt("all the work rests on a first step that is wrong", slips[0].step)])
        return Route(chains, sound, False, self._has_result(direct, True))

    def _has_result(self, direct: Sequence[Link], has_slips: bool) -> bool:
        # After a slip, the model's symbols may no longer cancel as they do in the goal.
        finished = self.goal.right.operations | (SYMBOLS if has_slips else set())
        results = [link.right for link in direct if link.right.shape != self.goal.left.shape]
        return any(side.operations <= finished for side in results) or bool(self.leaps and has_slips)

    def _doubts(self, own: list[Link], chains: frozenset[int], sound: int) -> list[Doubt]:
        # A goal that comes before all the work is only the question, written out.
        if stated := [x for x in self.leaps if not sound or x.number > own[0].number]:
            return [Doubt(COPIED, stated[-1].step)]
        if apart := [link for link in self.work if link.step.chain not in chains and (link.gap or link.is_wrong)]:
            return [Doubt(UNRELATED, apart[0].step)]
        return [Doubt(OTHER_FORM, own[-1].step)] if sound and self._may_be_finished(own) else []

    def _may_be_finished(self, own: Sequence[Link]) -> bool:
        left, right = (side.operations for side in self.goal.sides)
        extra, written = own[-1].right.operations - right, _shapes(side for link in own for side in link.sides)
        is_near = len(extra) == 1 and right and not extra & left
        is_from_both_ends = self.ends and {self.goal.left.shape, *_shapes(self.ends)} <= written
        return bool(is_near or is_from_both_ends) or self._is_worked_out(own) or goes_on_in_words(own[-1])

    def _in_chains(self, links: Iterable[Link]) -> list[Link]:
        chains = chains_of(links)
        return [link for link in self.work if link.step.chain in chains]

    def _direct(self, origins: Sequence[Side]) -> list[Link]:
        shapes = _shapes(origins)
        return self._connected(lambda side: side.shape in shapes)

    def _lemmas(self, links: Sequence[Link]) -> list[Link]:
        """The chains about a part of these steps or of the goal, or about a part's derivative."""
        parts = {atom for link in (self.goal, *links) for side in link.sides for atom in side.atoms if atom.parts}

        def is_part(side: Side) -> bool:
            return len(own := side.outer_atoms) == 1 and bool(own & parts or side.is_derivative)

        return self._connected(is_part)

    def _connected(self, begins: Callable[[Side], bool]) -> list[Link]:
        """The chains with a side that begins one, and those that share a side with them."""
        found = self._in_chains(link for link in self.work if any(map(begins, link.sides)))
        while True:
            reached = _shapes(side for link in found for side in link.sides if side.atoms)
            more = self._in_chains([*found, *(link for link in self.work if _shapes(link.sides) & reached)])
            if len(more) == len(found):
                return found
            found = more

    def _moving(self, links: Sequence[Link]) -> list[Link]:
        """Without steps that only dress up the goal's left side, and chains that come back to where they began."""
        left = {atom for atom in self.goal.left.outer_atoms if atom.parts}
        first, last = ({link.step.chain: link for link in order} for order in (reversed(links), links))
        return [
            link
            for link in links
            if first[link.step.chain].left.shape != last[link.step.chain].right.shape
            and not (left and all(left <= side.outer_atoms for side in link.sides))
        ]


def _in_a_special_case(links: Sequence[Link], needed: Sequence[Link]) -> list[Link]:
    """The steps from a remark such as "take a = b = 1" to the end of the route."""
    page, end = links[0].page, max((x.number for x in needed), default=0)
    settings = (x for x in page.remarks_beside(links) if x.equated and is_number(x.sides[-1]))
    start = next((x.number for x in settings if x.sides[0][0].text in page.scope.model_parameters), None)
    return [x for x in links if start is not None and x.chain.number > start and x.number <= end and x.is_right]


def _has_only_its_slope(goal: Link, links: Sequence[Link]) -> bool:
    """Whether A is asked for, and nothing but its derivative ties the answer to the density."""
    slopes, variables = about_a_slope(links), goal.page.family.by_name.keys()
    if not (slopes and (goal.piece == NORMALISER or isinstance(goal.left.node, n.LogPartition))):
        return False
    others = (side for x in links if x.step.chain not in slopes for side in x.sides)
    return not any(x.sums or x.probabilities or x.node.free & variables for x in others)


def _on_the_diagonal(goal: Link, links: Sequence[Link]) -> list[Link]:
    """The second derivatives, if the goal is a whole Hessian and all that are worked out are in one entry twice."""

    def is_diagonal(side: Side) -> bool:
        targets = [x.target for x in side.written if isinstance(x, n.Derivative)][:2]
        return isinstance(targets[0], n.Index) and targets[0] == targets[1]

    worked = [x for x in links if x.left.order == 2 and x.right.node != goal.right.node]
    is_all = goal.left.order == 2 and not is_diagonal(goal.left) and all(is_diagonal(x.left) for x in worked)
    return worked if is_all else []


def _mistakes_the_order(link: Link) -> bool:
    """Var(X) = A′(θ) is true of a Poisson count, but only because the goal is."""
    for quantity, side in link.both_ways:
        moment = quantity.spelled_out
        slopes = [x for x in side.written if isinstance(x, n.Derivative)]
        is_of_a = side.is_of_a(link.page.family)
        is_generating = bool(side.order) and side.node.has(n.Let) and not side.node.has(n.LogPartition)  # As M′(0) is.
        is_first = bool(slopes) and not any(x.body.has(n.Derivative) for x in slopes)
        is_second_order = isinstance(moment, n.Covariance) or (quantity.is_information and bool(quantity.sums))
        if is_second_order and is_first and (is_generating or (is_of_a and not side.sums)):
            return True
        if is_mean_of_a_variable(moment) and is_of_a and side.order == 2:
            return True
        is_usual = any(x.target == n.Name(y.name) for x in slopes for y in link.page.family.usual)
        is_patched = isinstance(side.node, n.Mul) and any(x.free and not x.has(n.Derivative) for x in side.node.args)
        if isinstance(moment, n.Covariance) and is_of_a and is_usual and not is_first and is_patched:
            return True  # A″ in a usual parameter, times whatever makes it come out.
    return False


def _gives_a_symbol_of(step: Link, link: Link) -> bool:
    symbols = (x for side in step.sides for x in side.node.walk() if isinstance(x, n.Shorthand))
    return any(x == link.left.node or x.body == link.right.node for x in symbols)


def _shapes(sides: Iterable[Side]) -> set[s.Shape]:
    return {side.shape for side in sides}
