"""How one problem uses its letters: which are indices, data, functions and parameters. No meanings yet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from symexp.homework.scope.cues import SOUGHT, Cue, roles_in
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Item, Items, find, letters_in, spelled, split, walk

COUNTS = ("n", "N", "m", "M", "T")  # Letters for the number of data, the likeliest first.
USUAL_INDICES = frozenset("ijkl")
PROBABILITIES = frozenset(["p", "P", "Pr", "Prob", "prob"])
APPROXIMATIONS = frozenset("qQ")
MATRIX_LETTERS = frozenset("ABCWX")
FUNCTION_LETTERS = frozenset("fg")
RANDOM_LETTERS = frozenset([*"XYZUVxyz", "epsilon"])
STATISTICS = frozenset("RSTW")  # Random too, in a mean that has none of those.


class Usage:
    """Filled in once, from all of a problem's formulas and prose."""

    def __init__(self, chains: Sequence[Chain] = (), prose: str = "", formulas: dict[str, list[Item]] | None = None):
        self.prose, self.formulas = prose, formulas or {}
        self.letters, self.bold, self.logged = set[str](), set[str](), set[str]()
        self.hatted, self.barred = set[str](), set[str]()  # Letters that have an estimate, and a mean over the data.
        self.ranges: dict[str, tuple[Items, Items]] = {}  # The first limits that each index was given.
        self.summed = set[str]()  # Letters under a sum or a product.
        self.subscripts = defaultdict[str, set[str]](set)  # For each letter, the letters in its subscripts.
        self.raised = defaultdict[str, Counter[str]](Counter)  # And those in its superscripts, as in x⁽ⁱ⁾ and xⁱ.
        self.numbered = defaultdict[str, set[str]](set)  # And the numbers that are a whole subscript of it.
        self.sequences = set[tuple[str, str]]()  # J and r, where the formula for Jᵣ has r in an exponent.
        self.occurrences = Counter[str]()
        self.functions, self.before_brackets, self.alone = set[str](), set[str](), set[str]()
        self.random: dict[str, set[str]] = {}  # Letters left of the bar in a probability, with their written values.
        self.averaged, self.transposed = set[str](), set[str]()
        self.turned_by_prime = set[str]()  # The X of X′X.
        self.scripts = defaultdict[str, set[str]](set)  # The letters that have each, such as "map" or "new".
        self.in_means = set[str]()  # Every letter under an E or a Var. `averaged` has the likeliest to be random.
        self.sole_means = set[str]()  # Those that are all that stands under one.
        self.valued = set[str]()  # Letters that are given a number, as in λ = 2.
        self.doubled = set[Item]()  # Letters that a 2 stands before, as π does when it is the number.
        self.complemented = set[str]()  # Those that are taken from 1, as a chance is.
        self.given: dict[str, Item] = {}  # Symbols right of the bar.
        self.passed = set[str]()  # The spelling of each symbol that is a whole argument of something.
        self.parameters = set[str]()  # Letters that something is differentiated or maximised in.
        self.iterations = set[str]()  # The t of θ⁽ᵗ⁺¹⁾.
        self.stepped: dict[str, str] = {}  # t, for the θ of θₜ₊₁.
        self.listed: dict[str, str] = {}  # n, for the x of x₁, …, xₙ.
        self.roles = defaultdict[str, set[Cue | None]](set)
        self._places, self._unindexed = defaultdict[str, set[tuple[str, int]]](set), set[str]()
        self._ends, self._calls = Counter[tuple[str, str]](), Counter[str]()
        for chain in chains:
            self._note_chain(chain)
        for spelling, role in roles_in(prose):
            listed = split(self.formulas.get(spelling) or [], ",")
            for part in filter(None, listed if all(map(forms.only, listed)) else listed[:1]):
                # In "a d × d matrix", it is not d that is described. Nor is a law's name in "the density of N(0, 1)".
                if (
                    part[0].is_name
                    and find(part, "*") != 1
                    and not (part[1:] and law_named(part) and part[1].is_fence())
                ):
                    self.roles[part[0].text].add(role)
        self.sought = [x for spelling in re.findall(SOUGHT, prose) if (x := self._objective(spelling))]
        self.parameters |= {letter for formula in self.sought for letter in letters_in(formula) & self.hatted}
        self.ends = {spelled(high) for _, high in self.ranges.values()}  # The sizes that indices run to.
        self.indices, self.tags = self._indices(), self._tags()
        self.count = self._count()
        self.rows = self._rows()
        self.data = self._data()

    def _objective(self, spelling: str) -> Items:
        """The formula in "the minimiser of …", if it is written out."""
        formula = self.formulas.get(spelling) or []
        return [] if forms.head_of(formula) or forms.has_relation(formula) else formula

    def _indices(self) -> frozenset[str]:
        """Also the c of p(y = c), where it stands in a subscript too."""
        values = set().union(*self.random.values()) & {"m", "c"} & set().union(*self.subscripts.values())
        return USUAL_INDICES | self.summed | self.ranges.keys() | values

    def _tags(self) -> set[str]:
        """Capitals that stand only in superscripts, as in Wᴾᵢⱼ, tell one symbol from another."""
        marks = sum(self.raised.values(), Counter[str]())
        only_raised = {x for x, count in marks.items() if count + self._calls[x] == self.occurrences[x]}
        return {x for x in only_raised if x.isupper() and x not in "TNMK"}

    def _data(self) -> set[str]:
        raised = set(filter(self.is_raised, self.raised))
        lowered = {x for x, indices in self.subscripts.items() if indices & self.rows and not self._is_matrix(x)}
        listed = {x for x, end in self.listed.items() if end == self.count}
        parameters = () if self.rows & self.summed else set(v.GREEK) - {"epsilon"} | self.parameters
        members = self.subscripts.get("p", set()) & set(v.GREEK)  # The φ of p_φ.
        return ((raised or lowered) | listed) - {"delta", "I", "ell", *parameters, *members}

    def narrowed(self, sides: Sequence[Items]) -> "Usage":
        """How these sides alone use their letters, with what the problem's words say about them."""
        own = Usage([Chain([list(side) for side in sides])])
        own.roles, own.prose = self.roles, self.prose
        own.functions |= self.functions & own.before_brackets
        return own

    def _is_matrix(self, letter: str) -> bool:
        """Whether words say so, or the order of its two indices matters: Wⱼᵢ stands beside Wᵢⱼ, or beside W."""
        may_be_data = letter in {"X", "Y", "Z", "Phi"} - self.parameters
        if self.has(letter, Cue.MATRIX) and letter[0].isupper() and not may_be_data:
            return True
        places = {place for index, place in self._places[letter] if index in self.rows}
        is_varied = bool(places) and letter in self.parameters and letter in self._unindexed
        return is_varied or (1 in places and (0 in places or letter in self._unindexed))

    def has(self, letter: str, role: Cue | None) -> bool:
        return role in self.roles.get(letter, ())

    @property
    def called(self) -> set[str]:
        """The letters that have a bracket after them: always, or as often as not if they are usual for functions."""
        mostly = {x for x in FUNCTION_LETTERS if 2 * self._calls[x] >= self.occurrences[x] > 0}
        return self.before_brackets - self.alone | mostly

    def is_raised(self, letter: str) -> bool:
        """Whether the letter's data are numbered in a superscript."""
        return any(mark.strip("()") in self.rows and mark.startswith("(") for mark in self.raised.get(letter, ()))

    def _count(self) -> str:
        raised = {mark.strip("()") for marks in self.raised.values() for mark in marks if mark.startswith("(")}
        ends = [end for (index, end), _ in self._ends.most_common() if index in raised - self.iterations]
        ends += [end for letter, end in self.listed.items() if end in COUNTS and len(letter) == 1]
        ends += [end for (_, end), _ in self._ends.most_common() if end in COUNTS[:3]]
        ends += [x for x in COUNTS[:3] if x in self.letters.difference(self.indices, *self.subscripts.values())]
        is_an_index = any(index == "n" for places in self._places.values() for index, _ in places)  # As in zₙₖ.
        return next(iter(ends), "N" if is_an_index else "n")

    def _rows(self) -> frozenset[str]:
        rows = {index for index, end in self._ends if end == self.count}
        raised = {mark.strip("()") for marks in self.raised.values() for mark in marks if mark.startswith("(")}
        rows |= raised & (self.indices | {"n"}) - self.iterations
        spare = [x for x in ("n", "i", "j", "t") if x not in self.ranges and x != self.count]
        used = {index for indices in self.subscripts.values() for index in indices}
        return frozenset(rows or [x for x in spare if x in self.summed][:1] or [x for x in spare[:2] if x in used][:1])

    def _note_chain(self, chain: Chain) -> None:
        alone = set(self.alone)
        for side in chain.sides:
            self._note(side)
        is_said = re.search(r"\bmatrices\b[^$]*$", chain.sentence) or re.match(r" for [\w ]*\bmatri[xc]", chain.after)
        if is_said:  # They are not named, so they are those in the formula.
            for letter in MATRIX_LETTERS.intersection(*[letters_in(side) for side in chain.sides[:2]]):
                self.roles[letter].add(Cue.MATRIX)
        if chain.inline and ((not chain.signs and len(chain.sides[0]) == 1) or chain.is_between_functions):
            self.alone = alone  # Prose mentions a function without its brackets.
        for sign, left, right in zip(chain.signs, chain.sides, chain.sides[1:], strict=False):
            if sign.text == "=" and left and right and left[-1].is_name and not letters_in(split(right, ",")[0]):
                self.valued |= {left[-1].text} if forms.only(split(left, ",")[-1]) and not left[-1].accent else set()
            if sign.text in ("=", "in"):
                is_set = sign.text == "in" and len(right) == 1 and right[0].parts
                self._note_counting(left, right[0].inside if is_set else right)
            elif sign.text == "sim" and not (chain.head and chain.head.fence):
                for argument in forms.arguments(left).of:
                    self._note_random(argument)
        if (head := chain.equated) and not head.fence and (index := forms.only(head.item.lower)):
            is_a_number = any(index.text in letters_in(x.upper) for x in walk(chain.sides[1]))
            self.sequences |= {(head.item.text, index.text)} if is_a_number else set()
        if (head := chain.equated) and head.fence and all(map(forms.only, head.arguments.all)):
            self.functions.add(head.item.text)

    def _note_counting(self, letters: Items, values: Items) -> None:
        """k = 1, …, K."""
        if forms.has_dots(values) and forms.is_number(values[:1]) and not values[-1].is_symbol("dots"):
            for item in (x for x in letters if x.is_name and x.is_bare):
                self._note_range(item.text, split(values, ",")[0], split(values, ",", "dots")[-1])

    def _note(self, items: Items) -> None:
        for part in forms.listed(split(items, ",", "|", ";")) if forms.has_dots(items) else ():
            if len(part) > 2 and forms.has_dots(part) and part[0].is_name and part[0].text == part[-1].text:
                self.listed.setdefault(part[0].text, spelled(forms.unwrapped(part[-1].lower or part[-1].upper)))
        if len(items) == 3 and spelled(items[:2]) == "1-" and items[2].is_bare:
            self.complemented.add(items[2].text)
        for item, following in zip_longest(items, items[1:]):
            if item.is_name:
                self._note_name(item, following)
            elif item.text == "2" and following:
                self.doubled.add(following)
            self._note_operator(item, following)
            for part in filter(None, (*item.parts, item.lower, item.upper)):
                self._note(part)

    def _note_operator(self, item: Item, following: Item | None) -> None:
        if item.is_symbol("sum", "prod"):
            self._note_binding(item)
        elif item.is_symbol("nabla", "partial") or forms.is_word(item, "argmax", "argmin", "max", "min"):
            self.parameters |= {x.text for x in item.lower if x.is_name} - USUAL_INDICES
        elif derivative := forms.differentiation(item):
            self.parameters |= {next((x.text for x in walk(y) if x.is_name), "") for y in derivative.targets}
        elif following and forms.is_word(item, "log"):
            self.logged.add(next(iter(forms.unwrapped([following])), following).text)

    def _note_name(self, item: Item, following: Item | None) -> None:
        letter = item.text
        self.letters.add(letter)
        self.occurrences[letter] += 1
        for script in filter(None, (item.lower, item.upper)):
            self.scripts[spelled(forms.unwrapped(script)).lower()].add(letter)
        if forms.is_number(item.lower):
            self.numbered[letter].add(spelled(item.lower))
        self.hatted |= {letter} if item.accent == "hat" or spelled(item.upper) == "*" else set()
        self.barred |= {letter} if item.accent == "bar" else set()
        if item.primes == 1 and letter.isupper() and following and following.spelling == letter:
            self.turned_by_prime.add(letter)
        self.bold |= {letter} if item.font == "bold" else set()
        if item.lower:
            self._note_subscript(letter, item.lower)
        elif letter.isupper():
            self._unindexed.add(letter)
        if item.upper:
            self._note_superscript(letter, item.upper)
        if following and following.is_fence("(["):
            self._note_call(item, following)
        else:
            self.alone.add(letter)
            if letter == "E" and following and following.kind == "letter" and following.text in "XYZ":  # As in EX.
                self.averaged.add(following.text)

    def _note_subscript(self, letter: str, lower: Items) -> None:
        self.subscripts[letter] |= {x.text for x in lower if x.is_name}
        if len(pair := [x.text for x in lower if not x.is_symbol(",")]) == 2:
            self._places[letter] |= {(index, place) for place, index in enumerate(pair)}
        if forms.only(lower) and letter in PROBABILITIES | {"E"}:
            self.passed.add(spelled(lower))
        if spelled(lower[1:]) == "+1" and letter in v.GREEK:
            self.stepped[letter] = lower[0].text
        if len(lower) == 3 and lower[1].is_symbol(":"):
            self.listed.setdefault(letter, lower[2].text)

    def _note_superscript(self, letter: str, upper: Items) -> None:
        is_bracketed = forms.starts_with_a_mark(upper)
        inner = forms.unwrapped(upper[:1]) if is_bracketed else upper
        self.raised[letter][f"({spelled(inner)})" if is_bracketed else spelled(inner)] += 1
        self.transposed |= {letter} if forms.is_transpose_mark(upper[-1]) else set()
        self.iterations |= {inner[0].text} if spelled(inner[1:]) == "+1" and inner[0].text in "tkinmsr" else set()

    def _note_call(self, item: Item, fence: Item) -> None:
        arguments = forms.arguments(fence.inside)
        self.before_brackets.add(item.text)
        self._calls[item.text] += 1
        self.passed |= {spelled(x) for x in arguments.all if len(x) == 1}
        self.functions |= {item.text} if arguments.all[1:] else set()
        inside = {x for part in arguments.all for x in letters_in(part)}
        if item.text == "E" or forms.is_word(item, "Var", "Cov"):
            self.in_means |= inside
            self.sole_means |= inside if len(inside) == 1 and forms.only(fence.inside) else set()
            self.averaged |= inside & RANDOM_LETTERS or inside & STATISTICS
            is_spread = item.text != "E"  # Nobody takes the variance of a capital that is not random.
            self.averaged |= {
                x[0].text for x in arguments.of if is_spread and spelled(x).isupper() and not spelled(x)[1:]
            }
        elif _is_information(item, fence):
            self.averaged |= inside
        elif item.text in PROBABILITIES | APPROXIMATIONS or (item.text in ("f", "pi") and arguments.given):
            self._note_probability(item, arguments)

    def _note_probability(self, item: Item, arguments: forms.Arguments) -> None:
        for argument in arguments.of if item.text != "Q" or len(arguments.all) == 1 else ():
            self._note_random(argument)
        for argument in arguments.given:
            if (first := argument[0]).is_name and find(argument, "=") == 1:
                self._note_random(argument)
            elif forms.only(argument):
                self.given.setdefault(first.text, first)

    def _note_random(self, argument: Items) -> None:
        first, rest = argument[0], argument[1:]
        is_event = len(rest) > 1 and rest[0].kind == "relation"
        if first.kind == "letter" and (not rest or is_event or forms.has_dots(rest)):
            values = self.random.setdefault(first.text, set())
            values |= {spelled(rest[1:])} if is_event and rest[0].text == "=" else set()

    def _note_binding(self, operator: Item) -> None:
        for part in split(operator.lower, ","):
            cut = next((place for place, item in enumerate(part) if item.kind == "relation"), len(part))
            names = [x for x in part[:cut] if x.kind == "letter" and not x.lower and not x.upper]
            self.summed |= {x.text for x in names} | (letters_in(part[cut:]) & USUAL_INDICES)
            if names and operator.upper and part[cut:] and part[cut].text == "=":
                self._note_range(names[-1].text, part[cut + 1 :], operator.upper)
            elif names and operator.upper:
                self._note_range(names[-1].text, [forms.made("number", "1", operator)], operator.upper)

    def _note_range(self, index: str, low: Items, high: Items) -> None:
        if low and high and (forms.only(high) or index not in self.ranges):
            if not forms.only(self.ranges.get(index, ([], []))[1]):
                self.ranges[index] = (low, high)
            self._ends.update([(index, high[0].text)] if forms.only(high) and high[0].is_bare else [])


def _is_information(item: Item, fence: Item) -> bool:
    """H(X, Y), H(Y | X) or I(X; Y). In square brackets, as in I[x, y], the letters may be small."""
    arguments, is_square = forms.arguments(fence.inside), fence.text == "["
    are_random = all((is_square or spelled(x).isupper()) and spelled(x) in RANDOM_LETTERS for x in arguments.all)
    is_mutual = item.spelling == "I" and bool(arguments.given or (is_square and arguments.of[1:]))
    return are_random and (item.spelling == "H" or is_mutual)


def law_named(items: Iterable[Item]) -> str:
    """The law that a formula such as N(0, 1) or Beta(a, b) starts with."""
    first = next(iter(items), None)
    if first is None or first.accent:
        return ""
    if first.kind == "letter":
        return {"N": "Normal", "U": "Uniform", "W": "Wishart" * (first.font == "script")}.get(first.text, "")
    return v.LAWS.get("".join(filter(str.isalpha, first.text.lower())), "") if first.kind in ("word", "text") else ""
