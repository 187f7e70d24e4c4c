"""Following one problem line by line. Each relation is a condition, a declaration or a claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations

from symexp.errors import SymexpError
from symexp.homework.declare import conditions, laws, standard_form, symbols
from symexp.homework.declare.symbols import Standing
from symexp.homework.judge import attempts, maximisers
from symexp.homework.judge.assertions import varying_names
from symexp.homework.judge.judge import Finding, Judge
from symexp.homework.judge.links import Attempt, Link, letters_of, names_in, one_sided, read
from symexp.homework.judge.statements import Statement, has_data, up_to_a_constant
from symexp.homework.resolve import derivatives, objectives
from symexp.homework.resolve.definitions import EARLIER
from symexp.homework.resolve.reader import CONSTANT
from symexp.homework.resolve.readings import Reading, of_sides
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Law, Objective, Scope
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.scope.usage import APPROXIMATIONS
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.chains import Chain, last_sentence
from symexp.homework.syntax.forms import Head
from symexp.homework.syntax.items import Items, Unread, letters_in, spelled
from symexp.language import nodes as n
from symexp.language.build import BINARY
from symexp.language.names import root_name

# No list of forms foresees all that people type, and one step must not cost the others their marks.
MISHAPS, LOST = (
    (LookupError, ValueError, TypeError, ArithmeticError, MemoryError, SymexpError),
    "symexp could not follow it",
)
LOOK_AHEAD = 12  # Chains in which to look for conditions, or for the other pieces of a standard form.
OBJECTIVES = frozenset([*objectives.LETTERS, "Q", "F", "ELBO", "RSS", "R", "E"])


@dataclass(frozen=True)
class Taken:
    """What a relation turned out to be, before anyone is accused."""

    link: Link
    attempt: Attempt
    is_definition: bool = False
    piece: str = ""  # The piece of a standard form that it gets wrong.


class Follower:
    def __init__(self, scope: Scope, judge: Judge) -> None:
        self.scope, self.judge = scope, judge
        self._pieces: dict[Chain, tuple[str, bool | None]] = {}
        self._is_at_optimum = False  # Whether the last step was.

    def follow(self, chains: Sequence[Chain]) -> Iterator[Taken]:
        for number, chain in enumerate(chains):
            following = chains[number + 1 : number + LOOK_AHEAD]
            is_general = Cue.GENERALISING.search(chain.sentence)
            cases = tuple(x for x in self.scope.cases[-8:] if x.paragraph == chain.paragraph and not is_general)
            later = {key: x for key, x in self.scope.later.items() if x.head is not chain.head}
            self.scope = laws.with_named(chain, replace(self.scope, cases=cases, later=later, section=chain.section))
            if conditions.is_condition(chain, self.scope):
                self._take_condition(chain)
                continue
            if chain not in self._pieces and (form := standard_form.form_from([chain, *following], self.scope)):
                self._take_form(form)
            yield from self._chain(chain, (*cases, *self._conditions_after(chain, following)))

    def _take_condition(self, chain: Chain) -> None:
        stated = {
            name: x
            for name, x in conditions.domains_in(chain, self.scope)
            if not self.scope.domains.get(name, x).has(*laws.JOINT_DOMAINS)
        }
        is_case = conditions.is_cased_by(chain) and not chain.trailing
        self.scope = replace(
            self.scope, domains={**self.scope.domains, **stated}, cases=self.scope.cases + (chain,) * is_case
        )

    def _conditions_after(self, chain: Chain, following: Sequence[Chain]) -> Iterator[Chain]:
        for later in following:
            lead = later.before.rpartition("$")[2]
            if later.paragraph != chain.paragraph or ". " in lead or not (later.inline or later.trailing):
                return
            if conditions.is_condition(later, self.scope) and conditions.is_cased_by(later):
                yield later

    def _take_form(self, form: standard_form.Form) -> None:
        if verdicts := standard_form.verdicts(form, self.judge):
            self._pieces |= {x: (piece, verdicts.get(piece)) for piece, own in form.chains.items() for x in own}
            self.scope = standard_form.with_implied_normaliser(form)

    def _chain(self, chain: Chain, cases: tuple[Chain, ...]) -> Iterator[Taken]:
        is_cued = bool(Cue.AT_OPTIMUM.search(f"{chain.sentence} {chain.remark}")) or (
            chain.implied and self._is_at_optimum
        )
        self.scope = self._with_objective(chain)
        for position, sign in enumerate(chain.signs):
            if sign.text in v.DESCRIPTIONS.values():
                if sign.text == "sim" and not position:
                    continue
                return
            is_cued = is_cued or bool(Cue.AT_OPTIMUM.search(last_sentence(chain.leads.get(position, ""))))
            link = Link(chain, position, self.scope, cases, is_cued or sign.font == "set")
            try:
                taken = self._take(link)
            except MISHAPS:
                taken = _unread(link, LOST)
            self._note(taken)
            self._is_at_optimum = (taken.attempt.finding.at_optimum or is_cued) and not taken.is_definition
            is_cued = is_cued or (taken.attempt.finding.at_optimum and taken.attempt.holds and taken.link.has_zero)
            yield taken

    def _take(self, link: Link) -> Taken:
        sign = link.chain.signs[link.position]
        if sign.text not in v.JUDGED:
            return _unread(link, f"symexp does not judge the relation '{sign.shown}'")
        if not all(link.sides):
            return _unread(link, "one side of the relation is empty")
        if not link.position and link.chain in self._pieces:
            piece, holds = self._pieces[link.chain]
            return Taken(link, _as_written(link), is_definition=not holds, piece=piece * (holds is False))
        if any(map(maximisers.has_maximiser, link.sides)):
            return self._take_maximiser(link)
        left, right = link.sides
        law = laws.proposed(left, right, link.chain, link.sign, link.scope) if link.sign in ("=", "propto") else None
        if law and (taken := self._take_law(link, law)):
            return taken
        proposal = symbols.proposal_in(link)
        taken = self._take_proposal(link, *proposal) if proposal else Taken(link, self._claim(link))
        if not (taken.attempt.holds or taken.is_definition) and (head := symbols.named_at_the_end(link, taken.attempt)):
            return self._define(link, head, link.sides[0])
        return taken

    def _claim(self, link: Link) -> Attempt:
        attempt = attempts.best_attempt(link, self.judge)
        for scope in () if attempt.holds or not attempt.reading else _renamings(link.scope, attempt.reading):
            if (renamed := attempts.best_attempt(replace(link, scope=scope), self.judge)).holds:
                self.scope = scope
                return renamed
        return attempt

    def _take_law(self, link: Link, law: Law) -> Taken | None:
        """A formula for a probability is a claim if the laws so far settle it, and otherwise declares one."""
        scope = link.scope
        is_function = law.letter not in APPROXIMATIONS | scope.density_letters
        usage, name = scope.usage, law.of[0].variable
        is_random = scope.variable(name) or scope.is_data(name) or usage.averaged or name in "xy"
        if is_function and not (is_random or law.signature or Cue.DENSITY.search(link.chain.sentence)):
            return None
        attempt = self._claim(link) if not is_function or scope.laws or law.signature else _unread(link, "").attempt
        is_open = not attempt.reading or _leaves_open(attempt.reading)
        is_supposed = law.is_approximation and Cue.SUPPOSING.search(link.words)
        if attempt.holds or not is_open or is_supposed or not laws.is_explicit(law, scope):
            return Taken(link, attempt) if attempt.holds or not is_function else None
        settled = laws.settled(law, scope, self.judge)
        is_telling = (
            settled.laws[-1].is_normalised and settled.domains.get(law.of[0].variable) != BINARY
        )  # As x alone is.
        if is_function and not (is_telling or law.signature or Cue.DENSITY.search(link.chain.sentence)):
            return None
        written = _as_written(replace(link, scope=settled))
        if written.reading:
            self.scope = settled
        return Taken(link, written, is_definition=True)

    def _take_proposal(self, link: Link, head: Head, body: Items) -> Taken:
        kind = symbols.standing(head, link)
        if kind == Standing.NEW:
            return self._define(link, head, body)
        attempt = self._as_quantity(link, head) if kind == Standing.QUANTITY else self._claim(link)
        if not attempt.holds and symbols.may_replace(kind, head, link, attempt):
            return self._define(link, head, body)
        if kind == Standing.ESTIMATE:
            self.scope = symbols.with_definition(head, body, link, "estimate")
        elif kind == Standing.QUANTITY:
            return self._name_quantity(link, head, body, attempt)
        return Taken(link, attempt)

    def _as_quantity(self, link: Link, head: Head) -> Attempt:
        """L may be any form of the likelihood. What is free of the parameters may be left out of it."""
        has_letter = head.item.text in objectives.LETTERS or head.item.text in link.scope.model_letters | {"I", "F"}
        other = "score" if Cue.SCORE.search(link.chain.sentence) else "likelihood"
        flags = [objectives.ANY_FORM, *[f"{head.item.text} is the {other}"] * (not has_letter)]
        link = replace(link, flags=(*flags, *[objectives.NO_PRODUCT] * symbols.is_a_logarithm(head, link)))
        attempt, family = self._claim(link), link.scope.family
        if attempt.holds or (head.item.text in link.scope.model_letters and not (family and family.usual)):
            return attempt
        for reading in islice((x for x in read(link) if isinstance(x, Reading) and not x.reader.is_unusual), 6):
            is_product = (
                set(reading.reader.quantities.values()) & {objectives.LIKELIHOOD, objectives.ONE_FACTOR}
                and not head.under
            )
            logs = [n.Call("log", (side,)) if is_product else side for side in reading.nodes]
            varying = varying_names(link, reading)[0] if link.scope.parameters else frozenset()
            statement = up_to_a_constant(Statement.of(n.Relation(*logs), reading.reader), varying, reading.reader)
            if (
                reading.reader.quantities
                and varying
                and (finding := self.judge.test(statement)).holds
                and _has_no_constant(reading, varying)
            ):
                return Attempt(reading, statement, finding)
        return attempt

    def _name_quantity(self, link: Link, head: Head, body: Items, attempt: Attempt) -> Taken:
        """From here on the letter means this formula. The given model's own letter stays the model's objective."""
        scope, reading = link.scope, attempt.reading
        form = reading.reader.quantities.get(symbol_of(head.item, scope).name, "") if reading and attempt.holds else ""
        is_exact = bool(reading and attempt.statement and attempt.statement.relation.args == reading.nodes[:2])
        if form and (is_exact or (reading and CONSTANT.text in reading.nodes[1].free)) and scope.family:
            self.scope = symbols.with_definition(head, [], link, form)
        elif head.item.text not in scope.model_letters or attempt.holds:
            self.scope = symbols.with_definition(head, body, link, "" if attempt.holds else objectives.MISNAMED)
        is_redefined = bool(
            form and head.item.text in scope.model_letters and reading and not isinstance(reading.nodes[0], n.Objective)
        )
        return Taken(link, attempt, is_definition=is_redefined)

    def _define(self, link: Link, head: Head, body: Items) -> Taken:
        scope = symbols.with_definition(head, body, link)
        written = _as_written(replace(link, scope=scope))
        if written.reading or link.position + 1 < len(link.chain.signs):
            self.scope = scope
        else:  # A line that was not understood binds nothing, and nothing that is known of the symbol still holds.
            self.scope = symbols.with_definition(head, [], link)
        return Taken(link, written, is_definition=True)

    def _take_maximiser(self, link: Link) -> Taken:
        attempt, objective = maximisers.attempt(link, self.judge)
        if objective:
            self.scope = replace(self.scope, objectives=(*self.scope.objectives, objective))
        return Taken(link, attempt, is_definition=attempt.holds and attempt.statement is None)

    def _with_objective(self, chain: Chain) -> Scope:
        """A first derivative of a sum over the data, or one that is set to 0, is that of an objective."""
        scope = self.scope
        sides = [side for side in chain.sides if side and spelled(side) != "0"]
        if not sides or not derivatives.starts_with_one(sides[0]) or any(sign.text != "=" for sign in chain.signs):
            return scope
        reading = next((x for x in of_sides(sides[:1], scope) if isinstance(x, Reading)), None)
        slope = reading and next((x for x in reading.nodes[0].walk() if isinstance(x, n.Derivative)), None)
        if (
            not reading
            or not slope
            or isinstance(slope.body, n.Derivative)
            or (isinstance(slope.body, n.Div) and slope.body.has(n.Derivative))
        ):
            return scope
        is_summed = any(
            isinstance(x, n.Sum | n.Product | n.Objective | n.Transpose) and has_data(x) for x in slope.body.walk()
        )
        if not (len(sides) < len(chain.sides) or is_summed or letters_in(sides[0]) & OBJECTIVES):
            return scope
        letters = {reading.reader.scope.aliases.get(x, x) for x in letters_of(slope.target)}
        return replace(
            scope,
            objectives=(*scope.objectives, Objective(sides[0], frozenset(letters), sides[-1] if sides[1:] else ())),
        )

    def _note(self, taken: Taken) -> None:
        """What a step leaves behind for later ones."""
        link, attempt, scope = taken.link, taken.attempt, self.scope
        reading, head = attempt.reading, link.chain.equated
        key = symbol_of(head.item, scope).key if head else None
        own = scope.definitions.get(key) if key else None
        is_objective = head and (
            head.item.text in OBJECTIVES
            or (head.fence and letters_in(head.fence.inside) & scope.usage.hatted and head.item.text.isupper())
        )
        if own and head and is_objective and not link.position and own.bodies and own.bodies[0] is link.sides[1]:
            letters = {x[0].text for x in head.arguments.all if x[0].is_name and not scope.variable(x[0].text)}
            scope = replace(
                scope, objectives=(*scope.objectives, Objective(link.sides[0], frozenset(letters or scope.parameters)))
            )
        if taken.is_definition:
            pass
        elif attempt.holds and reading and not reading.reader.is_unusual:
            scope = replace(scope, borne_out={**scope.borne_out, **reading.reader.guesses})
            is_worked_out = reading.nodes[0].has(n.Expectation) and not reading.nodes[1].has(
                n.Expectation, n.Derivative
            )
            if (
                key
                and own
                and head
                and own.bodies
                and is_worked_out
                and not (link.position or attempt.finding.at_optimum)
            ):
                # The formula that a mean was found to have is the plainer meaning, and far cheaper.
                is_alike = spelled(link.sides[0]) == spelled([own.head.item, *filter(None, [own.head.fence])])
                scope = (
                    scope.defining(key, replace(own, bodies=(link.sides[1], *own.bodies[:1]))) if is_alike else scope
                )
        elif key and own and own.bodies and link.position and link.sign == "=" and own.bodies[0] is link.chain.sides[1]:
            is_open = (
                not reading or attempt.finding.holds is None or one_sided(reading) or reading.nodes[0].has(n.Unknown)
            )
            scope = scope.defining(key, replace(own, bodies=(*own.bodies[:2], link.sides[1]))) if is_open else scope
        if (
            reading
            and link.sign == "="
            and not taken.is_definition
            and (not attempt.holds or attempt.finding.at_optimum)
        ) and (
            (not link.position or link.has_zero)
            and not any(map(derivatives.starts_with_one, link.sides))
            and not reading.reader.stages
        ):
            scope = replace(scope, premise=(link.sides[0], link.sides[1]))
        self.scope = scope


def _unread(link: Link, reason: str) -> Taken:
    return Taken(link, Attempt(None, None, Finding(None), Unread(reason)))


def _as_written(link: Link) -> Attempt:
    """The reading of a declaration, which is not put to any test."""
    faults = []
    for found in islice(read(link), 4):
        if isinstance(found, Reading):
            return Attempt(found, Statement.of(n.Relation(*found.nodes[:2]), found.reader), Finding(True))
        faults.append(str(found).rstrip("."))
    return Attempt(None, None, Finding(None), Unread(faults[0]))


def _leaves_open(reading: Reading) -> bool:
    """Whether the laws so far do not settle a probability, or its formula has symbols that they lack."""
    left, right = reading.nodes[:2]
    is_arbitrary = any("~" in x and x.endswith("()") and x in names_in(left) for x in reading.reader.undeclared)
    return is_arbitrary or EARLIER in reading.reader.guesses or any(x in right.free for x in one_sided(reading))


def _has_no_constant(reading: Reading, varying: frozenset[str]) -> bool:
    """Whether all that is free of the parameters has been left out. If some is there, it should be right."""
    right = reading.nodes[1]
    parts = right.args if isinstance(right, n.Add | n.Mul) else [right]
    return all(part.free & varying or part.has(n.LogPartition) for part in parts)


def _renamings(scope: Scope, reading: Reading) -> Iterator[Scope]:
    """The page may have letters of its own for those parameters of the given model that it never writes."""
    own = sorted(
        {reading.reader.undeclared[x] for x in one_sided(reading) if not x.endswith("()")} - scope.usage.indices
    )
    if scope.family and scope.is_given and own:
        written = scope.usage.letters | set(scope.aliases.values())
        unused = [x.name for x in scope.family.usual if root_name(x.name) not in written]
        for names in islice(permutations(unused, len(own)), 6):
            yield replace(scope, aliases={**scope.aliases, **dict(zip(own, names, strict=True))})
