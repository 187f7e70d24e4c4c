"""A student's own h, T, natural parameter and A for a density. They are right if together they reproduce it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations, takewhile

from symexp.family import definitions as define
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.statements import Statement, at_other_values, has_data
from symexp.homework.resolve import arithmetic, objectives
from symexp.homework.resolve.reader import Reader
from symexp.homework.resolve.readings import Reading, readings
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Definition, Law, Scope
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import letters_in, spelled
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import root_name
from symexp.language.nodes import Node

BASE, STATISTIC, NATURAL, NORMALISER = "base measure", "statistic", "natural parameter", "log-partition function"
LETTERS = {
    BASE: ("h", "b"),
    STATISTIC: ("T", "t", "u", "phi", "s"),
    NATURAL: ("eta", "w", "theta"),
    NORMALISER: ("A", "a", "psi", "Z", "g", "c"),
}
# For a normaliser that stands outside the exponent: whether it divides the density, or multiplies it.
DIVIDES = {"Z": True, "g": False, "c": False}


@dataclass
class Form:
    """The chains that give each piece, whole or entry by entry, and the scope in which they are defined."""

    chains: dict[str, list[Chain]]
    scope: Scope


def piece_of(chain: Chain, scope: Scope) -> str:
    if not (head := chain.equated) or head.item.accent or head.item.primes or head.item.upper or head.under:
        return ""
    letter = head.item.text
    piece = _pieces_of_the_model(scope).get(letter) or next((x for x, own in LETTERS.items() if letter in own), "")
    is_entry = piece in (STATISTIC, NATURAL) and spelled(head.item.lower) in "123456"
    if scope.family and len(scope.family.parameters) == 1 and len(scope.usage.numbered.get(letter, ())) > 1:
        is_entry = is_entry and bool(scope.family.parameters[0].indices)  # Or else θ₁ and θ₂ are of two members.
    taken = scope.letters_of_laws | {x.name for x in (scope.family.usual if scope.family else ())}
    if not piece or (head.item.lower and not is_entry) or (letter in taken and not head.fence):
        return ""
    return piece if _is_written_as(piece, head, chain, scope) else ""


def _pieces_of_the_model(scope: Scope) -> dict[str, str]:
    if not scope.family:
        return {}
    own = scope.family.notation
    return {own.base: BASE, own.statistic: STATISTIC, own.parameter: NATURAL, own.log_partition: NORMALISER}


def _is_written_as(piece: str, head: forms.Head, chain: Chain, scope: Scope) -> bool:
    """h and T are functions of the variables, and the others are not."""
    letter, arguments = head.item.text, {x for part in head.arguments.all for x in letters_in(part)}
    is_of_variables = bool(arguments) and all(map(scope.variable, arguments))
    if not head.fence and piece in (BASE, NORMALISER) and _pieces_of_the_model(scope).get(letter):
        return True  # The model's own h or A, with its argument left off.
    if is_of_variables or piece in (BASE, STATISTIC):
        return is_of_variables and piece in (BASE, STATISTIC)
    if piece == NORMALISER:
        return bool(head.fence or letter == "Z") and not (scope.family and letter in DIVIDES)
    if not (scope.family or scope.letters_through(chain.sides[1]) & scope.letters_of_laws - scope.variables.keys()):
        return False  # η = θᵀx is a link.
    is_mere_name = Cue.DEFINING.search(chain.sentence) and not Cue.NATURAL.search(chain.sentence)
    return letter == "eta" or bool(head.fence) or (letter in _pieces_of_the_model(scope) and not is_mere_name)


def form_from(chains: Sequence[Chain], scope: Scope) -> Form | None:
    """The pieces that stand together, from the first chain on."""
    has_density = (
        scope.family.usual if scope.family else any(not x.is_earlier and not _is_abstract(x, scope) for x in scope.laws)
    )
    is_one_member = scope.usage.valued & scope.model_parameters - {"theta", "eta"}  # As after "if μ = 0.8".
    if not has_density or is_one_member or not piece_of(chains[0], scope):
        return None
    found: dict[str, list[Chain]] = {}
    for chain in takewhile(lambda x: not _starts_another(x, chains[0], scope), chains):
        piece = piece_of(chain, scope)
        is_new = piece and all(
            spelled(x.sides[0][0].lower) != spelled(chain.sides[0][0].lower) for x in found.get(piece, ())
        )
        if is_new and not (scope.letters_through(chain.sides[1]) & scope.usage.indices & scope.usage.rows):
            found.setdefault(piece, []).append(chain)
    words = " ".join(f"{chain.sentence} {chain.after}" for chain in chains[: len(found)])
    is_said = bool(scope.family and Cue.NATURAL.search(words))
    if not (len(found) > 1 or is_said) or not (NATURAL in found or (is_said and STATISTIC in found)):
        return None
    if any({spelled(x.sides[0][0].lower) for x in own}.isdisjoint(("", "1")) for own in found.values()):
        return None  # A second entry alone is only part of a piece.
    for chain in (chain for own in found.values() for chain in own):
        assert chain.head is not None
        if not (symbol := symbol_of(chain.head.item, scope)).indices:  # T₁ and T₂ would be filed as one.
            scope = scope.defining(symbol.key, Definition(chain.head, (chain.sides[1],), section=chain.section))
    return Form(found, scope)


def _starts_another(chain: Chain, first: Chain, scope: Scope) -> bool:
    """Whether it gives a density in another part of the problem."""
    head = chain.equated
    return chain.section != first.section and bool(head and head.fence and head.item.text in scope.density_letters)


def _is_abstract(law: Law, scope: Scope) -> bool:
    return any(definition.normalises is law for definition in scope.definitions.values())


def verdicts(form: Form, judge: Judge) -> dict[Chain, bool | None]:
    """By the reading under which most is right, as -1/2σ² is one of two things."""
    order = list(form.chains)

    def recipe(reader: Reader) -> list[Node]:
        pieces = [_whole(reader, form.chains[piece]) for piece in order]
        return [objectives.quantity(reader, objectives.ONE_TERM), *pieces]

    best: dict[str, bool | None] = {}
    for found in islice(readings(recipe, form.scope, [x.sides[1] for own in form.chains.values() for x in own]), 8):
        if isinstance(found, Reading) and not any(map(has_data, found.nodes)):
            own = dict(_Check(found, dict(zip(order, found.nodes[1:], strict=True)), judge).verdicts())
            best = max(best, own, key=lambda x: (sum(map(bool, x.values())), len(x)))
            if all(own.values()):
                break
    return {
        chain: best.get(f"{piece} {spelled(chain.sides[0][0].lower)}", best.get(piece))
        for piece, own in form.chains.items()
        for chain in own
        if best.keys() & form.chains.keys()
    }


def _whole(reader: Reader, chains: list[Chain]) -> Node:
    in_order = sorted(chains, key=lambda chain: spelled(chain.sides[0][0].lower))
    nodes = [arithmetic.expression(reader, x.sides[bool(reader.symbol(x.sides[0][0]).indices)]) for x in in_order]
    if (divides := DIVIDES.get(chains[0].sides[0][0].text)) is not None:
        return build.log(nodes[0]) if divides else n.Neg(build.log(nodes[0]))
    return n.Vector(tuple(nodes)) if nodes[1:] else nodes[0]


class _Check:
    def __init__(self, reading: Reading, given: dict[str, Node], judge: Judge) -> None:
        self.reader, self.given, self.judge, self.log_density = reading.reader, given, judge, reading.nodes[0]
        family, scope = self.reader.family, self.reader.scope
        self.variables = objectives.observed(self.reader)
        self.parameters = [x.name for x in family.usual] if family else sorted(self.log_density.free & scope.parameters)
        fixed = {x for x, roles in scope.usage.roles.items() if roles & {Cue.KNOWN, Cue.CONSTANT}}
        self.parameters = [x for x in self.parameters if root_name(x) not in fixed] or self.parameters

    def holds(self, left: Node, right: Node, free: dict[str, Node] | None = None) -> bool | None:
        statement = Statement.of(n.Relation(left, right), self.reader)
        for as_numbers in (False, True):
            finding = self.judge.test(
                replace(statement, free={**statement.free, **(free or {})}, as_numbers=as_numbers)
            )
            if finding.fits and finding.fault is None:
                return finding.holds
        return None

    def is_free_of(self, names: list[str], node: Node) -> bool | None:
        (other,), free = at_other_values([node], names, self.reader)
        return self.holds(n.Add((node, build.ONE)), n.Add((other, build.ONE)), free)

    def rest(self, natural: Node, statistic: Node) -> Node:
        return n.Add((self.log_density, n.Neg(build.call("times", _column(natural), _column(statistic)))))

    def separates(self, natural: Node, statistic: Node) -> bool | None:
        """Whether what is left of the log-density is a function of the variables plus one of the parameters."""
        rest = self.rest(natural, statistic)
        (moved,), free = at_other_values([rest], self.variables, self.reader)
        gap = n.Add((rest, n.Neg(moved), build.ONE))
        (again,), more = at_other_values([gap], self.parameters, self.reader)
        (other,), changed = at_other_values([statistic], self.parameters, self.reader)
        is_statistic = self.holds(statistic, other, changed)
        return is_statistic and self.holds(gap, again, free | more)

    def verdicts(self) -> Iterator[tuple[str, bool | None]]:
        family, given = self.reader.family, self.given
        if not (self.parameters and self.variables):
            return
        is_link = family and NATURAL in given and given[NATURAL].free & {x.name for x in family.conditioned}
        plain = define.statistic(family) if family and not is_link else n.Name(self.variables[0])
        # With no formula for it, the natural parameter may be the usual one: "T(x) = -x, with natural parameter λ".
        natural, statistic = given.get(NATURAL, n.Name(self.parameters[0])), given.get(STATISTIC, plain)
        if STATISTIC not in given and isinstance(natural, n.Vector):  # Then nothing says in what order it is meant.
            orders = map(n.Vector, islice(permutations(natural.entries), 6))
            natural = next((x for x in orders if self.separates(x, statistic)), natural)
        fits = self.separates(natural, statistic)
        if not fits and NATURAL not in given:
            return
        if not fits:
            yield from self.blame(natural, statistic, plain) if fits is False else ()
            yield from ((f"{NATURAL} {number}", True) for number in self.sound_entries(natural, statistic))
            statistic = plain
            natural = natural if self.separates(natural, plain) else family.theta if family else build.ZERO
            if natural == build.ZERO or fits is None:
                return
        else:
            yield from ((NATURAL, True), (STATISTIC, True))
        # A piece is not blamed for failing to go with one that is wrong already.
        yield from ((x, holds if fits or holds else None) for x, holds in self.others(self.rest(natural, statistic)))

    def others(self, rest: Node) -> Iterator[tuple[str, bool | None]]:
        """The base measure and the normaliser, which together must make up the rest."""
        base, normaliser = self.given.get(BASE), self.given.get(NORMALISER)
        has_base = (
            base is not None
            and self.is_free_of(self.parameters, base)
            and self.is_free_of(self.variables, n.Add((rest, n.Neg(build.log(base)))))
        )
        yield BASE, has_base
        if normaliser is not None and has_base and base is not None:
            yield NORMALISER, self.holds(n.Add((rest, normaliser, build.ONE)), n.Add((build.log(base), build.ONE)))
        elif normaliser is not None:
            yield NORMALISER, self.is_free_of(self.parameters, n.Add((rest, normaliser)))

    def sound_entries(self, natural: Node, statistic: Node) -> list[int]:
        """Those of a wrong natural parameter that can stay, because a change to one other entry mends it."""
        entries = natural.entries if isinstance(natural, n.Vector) else ()
        for place, entry in enumerate(entries):
            own = [n.Index(self.reader.family.theta, (build.number(place + 1),))] if self.reader.family else []
            for other in (*own, n.Neg(entry), n.Div(entry, build.TWO), n.Mul((build.TWO, entry))):
                if self.separates(n.Vector((*entries[:place], other, *entries[place + 1 :])), statistic):
                    return [number + 1 for number in range(len(entries)) if number != place]
        return []

    def blame(self, natural: Node, statistic: Node, plain: Node) -> Iterator[tuple[str, bool | None]]:
        """Of two pieces that do not go together, the one that differs from the model's, or from x itself."""
        if self.holds(_column(statistic), plain):
            is_sure = STATISTIC in self.given or bool(self.reader.family)
            yield from ((NATURAL, False if is_sure else None), (STATISTIC, True))
        elif self.separates(natural, plain):
            yield from ((NATURAL, True), (STATISTIC, False))
        else:
            yield NATURAL, False if self.reader.family else None


def _column(node: Node) -> Node:
    inner = node.body if isinstance(node, n.Shorthand) else node
    return inner.operand if isinstance(inner, n.Transpose) else node


def with_implied_normaliser(form: Form) -> Scope:
    """Where h, T and η are given and A is not, the model's letter for A means the one that goes with them."""
    scope = form.scope
    if not scope.family or NORMALISER in form.chains or not {BASE, STATISTIC} <= form.chains.keys():
        return scope
    if any(len(chains) > 1 for chains in form.chains.values()):
        return scope
    base, statistic, natural = (form.chains[piece][0].sides[0] for piece in (BASE, STATISTIC, NATURAL))
    at = base[0]
    density = [forms.made("letter", scope.family.notation.density, at), base[1]]
    logs = [forms.made("word", "log", at), forms.made("frac", "", at, base, density)]
    body = [*natural, forms.made("symbol", "cdot", at), *statistic, forms.made("symbol", "+", at), *logs]
    head = forms.Head(forms.made("letter", scope.family.notation.log_partition, at))
    return scope.defining((head.item.text, 0), Definition(head, (body,)))
