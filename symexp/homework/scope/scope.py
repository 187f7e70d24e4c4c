"""All that a page has declared, at one place in it. A declaration makes a new scope."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from symexp.family.family import Family
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.usage import APPROXIMATIONS, PROBABILITIES, RANDOM_LETTERS, Usage
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.forms import Head
from symexp.homework.syntax.items import Item, Items, letters_in, spelled
from symexp.language import nodes as n
from symexp.language.build import BINARY, ONE, number
from symexp.language.domains import element_of, is_continuous, is_finite, sizes_of
from symexp.language.names import GREEK, GREEK_NAMES, root_name
from symexp.language.nodes import Node

SAMPLES = frozenset(["D", "data"])  # Names for all the data.
USUAL_VARIABLES = frozenset("xyzhuvcs")
Key = tuple[str, int]  # A symbol's name, and how many indices it has.


class Variable(NamedTuple):
    """A random variable. Where its domain is that of one number, its use may still make it a vector."""

    name: str
    domain: Node
    has_entries: bool = False  # Whether a subscript picks a part of it, and not a datum.
    is_modelled: bool = True  # It is not if it is only ever conditioned on.


class Pattern(NamedTuple):
    """A variable as a declaration writes it: xᵢ, or y = k."""

    variable: str
    item: Item
    value: Items = ()


class NamedLaw(NamedTuple):
    name: str
    arguments: tuple[Items, ...]
    keywords: tuple[str, ...] = ()  # Such as "rate", where words or the arguments give them.


@dataclass(frozen=True, eq=False)
class Law:
    """The density of some variables, given others and some parameters."""

    of: tuple[Pattern, ...]
    given: tuple[Pattern, ...]
    signature: tuple[Items, ...]  # Whatever else stands right of the bar.
    formula: Items | NamedLaw
    source: Items  # As it was written, for the report.
    letter: str = "p"
    under: str = ""  # "log" if the formula is its logarithm, and "propto" if it lacks its normaliser.
    is_earlier: bool = False  # Whether it stands in an earlier problem.
    is_normalised: bool = True  # Whether it is known to sum to 1 over its variables' domains.
    section: int | None = None  # Where its density was written out.
    disputed_in: int = 0  # The line that gave it another formula. The page may have gone on to another model there.

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(pattern.variable for pattern in self.of)

    @property
    def parts(self) -> Items:
        formula = self.formula
        return [item for part in formula.arguments for item in part] if isinstance(formula, NamedLaw) else formula

    @property
    def is_approximation(self) -> bool:
        return self.letter in APPROXIMATIONS


@dataclass(frozen=True, eq=False)
class Definition:
    """A symbol's meaning as its author wrote it. It is resolved afresh wherever it is used."""

    head: Head
    bodies: tuple[Items, ...] = ()  # The first is the meaning. The others were said to equal it, and went unchecked.
    quantity: str = ""  # The quantity of the model that it was found to be, in place of a body.
    normalises: Law | None = None  # The law whose total it makes 1, in place of a body.
    section: int = 0
    is_earlier: bool = False
    is_result: bool = False  # Whether words present it as found, as "hence" does, and not as a name.


class Fact(NamedTuple):
    """What an earlier chain said that a formula comes to."""

    formula: Items
    value: Items
    line: int
    is_exact: bool  # If not, the two are only proportional.


class Objective(NamedTuple):
    """Something that the page maximises or minimises."""

    written: Items  # It, or its derivative.
    letters: frozenset[str]  # Of the parameters that it is searched over.
    slope: Items = ()  # What its derivative was said to be.


def _has_the_look(item: Item, key: Key) -> bool:
    """Whether it has the accent, script, label and primes of a defined symbol. A formula for θ̂ says nothing of θ."""
    mark, _, _ = key[0].rpartition("~")
    if key[0].count("'") > item.primes or ("_" in key[0] and item.is_bare):
        return False
    return not mark or mark == (item.accent or "mathcal" * (item.font == "script"))


@dataclass(frozen=True, eq=False)
class Scope:
    usage: Usage
    family: Family | None = None  # The model that was given, or guessed from the paper's letters.
    is_given: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)  # Letters that stand for others, as X does for x.
    domains: Mapping[str, Node] = field(default_factory=dict)
    stated: frozenset[str] = frozenset()  # The names whose domain the page gives outright.
    definitions: Mapping[Key, Definition] = field(default_factory=dict)
    later: Mapping[Key, Definition] = field(default_factory=dict)  # Those that the problem makes further on.
    laws: tuple[Law, ...] = ()
    section: int = 0  # The part of the problem that this place is in.
    cases: tuple[Chain, ...] = ()  # Such as "for y = 1", in this paragraph.
    settings: Mapping[str, Chain] = field(default_factory=dict)  # Such as "here n = 10", by the name that each sets.
    objectives: tuple[Objective, ...] = ()
    premise: tuple[Items, Items] | None = None  # The last equation that was no identity, and that is being solved.
    borne_out: Mapping[str, int] = field(default_factory=dict)  # The guesses under which some step has held.
    facts: Mapping[str, Fact] = field(default_factory=dict)  # The latest about each formula, by its spelling.
    wider: Scope | None = None  # The page's own scope, if this is only that of one step taken alone.

    def defining(self, key: Key, definition: Definition) -> Scope:
        return replace(self, definitions={**self.definitions, key: definition})

    def seeking(self, objective: Objective) -> Scope:
        return replace(self, objectives=(*self.objectives, objective))

    def alone(self, sides: Sequence[Items]) -> Scope:
        """That of a step with no page around it. Only its ranges are kept, and which capitals are matrices."""
        domains = {
            name: x
            for name, x in self.domains.items()
            if name[0].isupper() or (isinstance(x, n.Interval) and not x.free and name not in self.variables)
        }
        usage = self.usage.narrowed(sides)
        designs = {x for x in usage.transposed if self.aliases.get(x) in self.usage.data - usage.letters}  # As in XᵀX.
        aliases = {x: y for x, y in self.aliases.items() if x not in designs}
        return Scope(usage, aliases=aliases, domains=domains, wider=self)

    @cached_property
    def defined_letters(self) -> frozenset[str]:
        return frozenset(x.head.item.text for x in self.definitions.values() if not x.is_earlier)

    @cached_property
    def generic(self) -> Scope:
        """With no laws and no definitions. What holds here holds for whatever they are."""
        domains = {name: x for name, x in self.domains.items() if name not in self.variables or is_finite(x)}
        return Scope(self.usage, aliases=self.aliases, domains=domains)

    @cached_property
    def model_names(self) -> frozenset[str]:
        """The variables, parameters, constants and labels of the model that was given."""
        family = self.family
        return frozenset([*family.arrays.shapes, *family.labels, family.theta.text] if family else ())

    @cached_property
    def unknowns(self) -> frozenset[str]:
        """The given model's variables that a posterior may be of: the hidden ones, and those with Greek letters."""
        variables = self.family.modelled if self.family else ()
        return frozenset(x.name for x in variables if x.role == "hidden" or x.name in GREEK)

    @cached_property
    def model_letters(self) -> frozenset[str]:
        return frozenset(self.family.notation.letters if self.family else ())

    @cached_property
    def function_letters(self) -> frozenset[str]:
        return frozenset(self.usage.functions | PROBABILITIES | self.usage.called)

    @cached_property
    def density_letters(self) -> frozenset[str]:
        """Those that mean the model's own probabilities."""
        own = {law.letter for law in self.laws if not law.is_approximation}
        return frozenset(PROBABILITIES | own | ({self.family.notation.density} if self.family else set()))

    @cached_property
    def model_parameters(self) -> frozenset[str]:
        if not (family := self.family):
            return frozenset()
        return frozenset([family.theta.text, *(x.name for x in family.parameters), *(x.name for x in family.usual)])

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        """The model's, those with a law, and those that only stand in a probability."""
        found, written = {}, self._written_values()
        for name in dict.fromkeys([*(x.variable for law in self.laws for x in (*law.of, *law.given)), *written]):
            domain = self.domains.get(name) or self._domain_by_values(name, written.get(name, set()))
            found[name] = Variable(name, domain, self._has_entries(name))
        if self.family:
            found |= {x.name: Variable(x.name, x.domain, True) for x in self.family.usual if x.name in found}
            for own in self.family.variables:
                found[own.name] = Variable(own.name, own.domain, bool(sizes_of(own.domain)), own.role != "conditioned")
        return found

    def _written_values(self) -> dict[str, set[str]]:
        """For each letter that is used as a random variable, the values that it is given."""
        usage, written = self.usage, dict[str, set[str]]()
        matrices = {
            x
            for x in usage.averaged - {"Y"}
            if x.isupper() and (x in usage.transposed and "-1" in usage.raised.get(x, ()))
        }
        averaged = set() if self.laws or self.family else usage.averaged - matrices
        values = usage.ranges.keys() - usage.given.keys() - USUAL_VARIABLES  # As the k of p(k) is.
        # With no law to say that x is an input, p(y | x) conditions on it, and p(z) does not.
        inputs = set() if self.laws or self.family else RANDOM_LETTERS.union("abc") - usage.data
        for letter in sorted({*usage.random, *(usage.given.keys() & (usage.summed | inputs)), *averaged} - values):
            written.setdefault(self.aliases.get(letter, letter), set()).update(usage.random.get(letter, ()))
        if self.family:  # The page may add a prior, and cannot add variables by naming them.
            return {name: x for name, x in written.items() if name in self.model_parameters}
        has_data = any(map(self.is_data, written))
        return {name: x for name, x in written.items() if not (has_data and name in SAMPLES)}

    def _domain_by_values(self, name: str, values: set[str]) -> Node:
        numbers = {value.lstrip("+") for value in values} & {"0", "1", "-1"}
        if numbers and (numbers != {"1"} or len(values) == 1):
            return n.Finite((number(-1), ONE)) if "-1" in numbers else BINARY
        return n.Abstract(name)

    def _has_entries(self, name: str) -> bool:
        subscripts = self.usage.subscripts.get(name, set()) & self.usage.indices
        if self.usage.is_raised(name) or subscripts - self.usage.rows:
            return bool(subscripts) and (self.usage.is_raised(name) or not self.is_discrete_label(name))
        patterns = [(law, x) for law in self.laws for x in law.of if x.variable == name]
        return any(
            not pattern.item.lower and item.lower and self.aliases.get(item.text, item.text) == name
            for law, pattern in patterns[:1]
            for item in self.items_through(law.parts)
        )

    def is_discrete_label(self, name: str) -> bool:
        """Whether the variable picks a class, so that a second index on it is a one-hot code."""
        is_categorical = (
            isinstance(law.formula, NamedLaw) and law.formula.name == "Categorical" and name in law.variables
            for law in self.laws
        )
        if self.family and name in self.family.by_name:
            domain = self.family.by_name[name].domain
            return isinstance(domain, n.Range) and domain.low == ONE and is_finite(domain)
        values = self.usage.random.get(name, set())
        return any(is_categorical) or bool(values & self.usage.indices)

    def is_squared(self, name: str) -> bool:
        """Whether the variable's law is that of its square, as in σ² ~ InverseGamma(a, b)."""
        return any(x.variable == name and spelled(x.item.upper) == "2" for law in self.laws for x in law.of)

    def variable(self, letter: str) -> Variable | None:
        return self.variables.get(self.aliases.get(letter, letter))

    def is_discrete(self, letter: str) -> bool:
        """Whether the letter is a variable with finitely many values, which could pick a parameter."""
        name = self.aliases.get(letter, letter)
        if self.family and name in self.family.by_name:
            domain = self.family.by_name[name].domain
            return is_finite(domain) and not sizes_of(domain)
        if name in self.domains:
            domain = self.domains[name]
            return (
                is_finite(domain)
                and not is_continuous(element_of(domain))
                and name not in self.usage.summed - {"y", "z"}
            )
        return name in ("y", "z", "c") and (name in self.usage.random or name in self.usage.data)

    def is_array(self, letter: str) -> bool:
        """Whether it is known to have entries, though the page may never index it by a letter."""
        if self.family and letter in self.model_names | self.model_letters:
            is_whole = letter in (self.family.theta.text, self.family.notation.statistic)
            return is_whole or letter in self.family.by_name or bool(self.family.arrays.shapes.get(letter))
        definition = self.definitions.get((letter, 0))
        return bool(definition) or isinstance(self.domains.get(letter), n.Array)

    @cached_property
    def parameters(self) -> frozenset[str]:
        """Letters whose value is to be estimated, as far as the page shows."""
        own = {x for law in self.laws if not law.is_approximation for x in self.letters_through(law.parts)}
        heads = (x.head for x in self.definitions.values() if x.head.fence)
        for head in heads:
            letters = {x for part in head.arguments.all for x in letters_in(part)}
            own |= (
                letters
                if head.item.text in ("L", "ell", "l", "J", "LL", "ll", "Q")
                else letters & self.usage.hatted - set("xy")
            )
        own |= self.usage.parameters | {x for x in self.usage.given if x in GREEK}
        others = self.usage.data | self.usage.indices | self.function_letters - {"p"} | {"e", self.usage.count}
        others |= self.usage.ends
        outcomes = {x for x in self.variables if not self.is_global(x)}
        letters = {self.aliases.get(x, x) for x in own - others if len(x) == 1 or x in GREEK}
        return frozenset(letters - outcomes | self.model_parameters | set(map(root_name, self.model_parameters)))

    def is_parameter(self, letter: str) -> bool:
        return GREEK_NAMES.get(letter, letter) in self.parameters

    def is_data(self, name: str) -> bool:
        """Whether the page gives it a value for each datum."""
        return name in self._data

    @cached_property
    def _data(self) -> frozenset[str]:
        arrays = (
            {x.name for x in self.family.usual if sizes_of(x.domain) or x.domain.has(n.Simplex)}
            if self.family
            else set()
        )
        return frozenset(self.aliases.get(letter, letter) for letter in self.usage.data) - arrays

    def is_global(self, name: str) -> bool:
        """Whether a variable has one value for the whole sample, as a parameter with a prior does."""
        if name in self.model_parameters:
            return True
        is_likely = (
            (name in GREEK and name not in RANDOM_LETTERS) or name in ("w", "p", "q") or self.usage.has(name, Cue.PRIOR)
        )
        if not is_likely and self._data and name not in USUAL_VARIABLES:
            is_likely = any(name in law.variables and not law.given for law in self.laws)
        return is_likely and not self.is_data(name) and not (self.family and name in self.family.by_name)

    def items_through(self, items: Items) -> Iterator[Item]:
        """The letters of a formula, and those of the definitions that it uses."""
        pending, done = list(items), set[Key]()
        while pending:
            item = pending.pop()
            pending += [x for part in (*item.parts, item.lower, item.upper) for x in part]
            if item.is_name:
                yield item
                for key, definition in self.definitions.items():
                    if key not in done and definition.head.item.text == item.text and _has_the_look(item, key):
                        done.add(key)
                        pending += definition.bodies[0] if definition.bodies else ()

    def letters_through(self, items: Items) -> set[str]:
        key = tuple(items)
        if key not in self._letters:
            self._letters[key] = {self.aliases.get(item.text, item.text) for item in self.items_through(items)}
        return self._letters[key]

    def letters_in_law(self, law: Law) -> set[str]:
        return self.letters_through(law.parts)

    @cached_property
    def letters_of_laws(self) -> frozenset[str]:
        return frozenset(x for law in self.laws if not law.is_earlier for x in self.letters_in_law(law))

    @cached_property
    def _letters(self) -> dict[tuple[Item, ...], set[str]]:
        return {}
