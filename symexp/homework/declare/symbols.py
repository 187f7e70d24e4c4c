"""Telling a definition from a claim. A formula for a symbol that already has a meaning is a claim."""

import re
from dataclasses import replace
from enum import Enum, auto

from symexp.homework.declare.letters import holds_a_parameter_fixed
from symexp.homework.judge.links import Attempt, Link
from symexp.homework.resolve import defaults, objectives
from symexp.homework.resolve.expectations import NOTHING_RANDOM
from symexp.homework.resolve.laws import named_in
from symexp.homework.resolve.readings import Reading, usual_reading
from symexp.homework.scope.cues import FORMULA, Cue
from symexp.homework.scope.scope import Definition, Scope
from symexp.homework.scope.symbols import MODE, OPTIMA, Symbol, symbol_of
from symexp.homework.scope.usage import APPROXIMATIONS, PROBABILITIES
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.forms import Head
from symexp.homework.syntax.items import Item, Items, find, letters_in, spelled, walk
from symexp.language import nodes as n
from symexp.language.names import GREEK, root_name

MOMENTS = ("E", "V")
VARIANCES = ("sigma", "s", "S", "tau")  # Letters whose square may be defined.


class Standing(Enum):
    """What a symbol is, just before a formula is given for it."""

    NEW = auto()
    DEFINED = auto()  # By the page.
    QUANTITY = auto()  # The likelihood or the information, by its letter or by words.
    ESTIMATE = auto()
    PARAMETER = auto()
    THE_MODELS = auto()  # h, T, A, Z, or a variable.
    STANDARD = auto()  # Such as σ(z) or x̄, which a page may take for something else.
    UNIVERSAL = auto()  # Such as Γ(a) or E[X], which it may not.


def is_definable(head: Head, body: Items, scope: Scope) -> bool:
    """Whether the symbol and its arguments are plain enough, and the formula does not mention it."""
    symbol = symbol_of(head.item, scope)
    is_short_name = forms.is_word(head.item, "KL") and not head.fence  # It names the divergence at hand.
    if not body or find(body, ",") is not None or not (is_short_name or _is_plain_symbol(head.item, symbol)):
        return False
    is_recursive = head.fence or symbol.key in scope.definitions  # Then only the formula itself is searched.
    items = walk(body) if is_recursive else scope.items_through(body)
    mentions = (symbol_of(x, scope).key for x in items if x.is_name and x.text == head.item.text)
    return all(map(_is_plain_argument, head.arguments.all)) and symbol.key not in mentions


def _is_plain_symbol(item: Item, symbol: Symbol) -> bool:
    is_variance = spelled(symbol.power) == "2" and symbol.letter in VARIANCES
    if (symbol.power and not is_variance) or symbol.is_transposed or "(" in symbol.label:
        return False
    is_command = not item.font and item.first.text.startswith("\\")
    is_reserved = item.text.lower() in v.OPERATORS or (is_command and item.text.lower() in v.FUNCTIONS)
    return not (item.kind == "word" and is_reserved) and all(map(forms.only, symbol.all_indices))


def _is_plain_argument(argument: Items) -> bool:
    """As x is, and x₁, …, xₙ, and y = k, and {xᵢ}."""
    is_list_or_value = not argument[1:] or forms.has_dots(argument) or argument[1].is_symbol("=")
    is_a_power = argument[0].text == "e" and bool(argument[0].upper)
    return (argument[0].is_name and is_list_or_value and not is_a_power) or argument[0].is_fence("{")


def proposal_in(link: Link) -> tuple[Head, Items] | None:
    """The symbol that the link could define, and its formula."""
    sign, (left, right) = link.chain.signs[link.position].text, link.sides
    options = {
        "=": [(left, right)] * (not link.position),
        ":=": [*[(left, right)] * (not link.position), (right, left)],
        "=:": [(right, left)],
    }
    if sign == "=" and not link.position and (inverse := _inverted(left, right, link.scope)):
        return inverse
    for side, body in options.get(sign, []):
        if (head := forms.head_of(side)) and is_definable(head, body, link.scope):
            return head, body
    return None


def _inverted(left: Items, right: Items, scope: Scope) -> tuple[Head, Items] | None:
    """v = σ², λ = 1/β and λ = eʷ give a new letter its meaning, where the one on the left is the given model's."""
    own, usual = forms.only(left), [x.name for x in scope.family.usual] if scope.family and scope.is_given else []
    if not (own and own.is_bare and own.text in usual):
        return None
    new, body = _undone(right, own)
    head = forms.head_of(new) if new else None
    if not head or head.fence or head.item.text in scope.model_names | scope.model_letters:
        return None
    is_new = symbol_of(head.item, scope).key not in {*scope.definitions, *scope.later} and not head.item.lower
    return (head, body) if is_new and (body == [own]) == (spelled(head.item.upper) == "2") else None


def _undone(items: Items, value: Item) -> tuple[Items, Items]:
    """What stands inside a reciprocal or an exponential that has this value, and a formula for that."""
    first, is_one = items[0], len(items) == 1
    if is_one and first.text == "e" and first.upper:
        return first.upper, [forms.made("word", "log", value), value]
    is_fraction = is_one and first.kind == "frac" and spelled(first.parts[0]) == "1"
    if is_fraction or spelled(items[:-1]) == "1/":
        reciprocal = forms.made("frac", "", value, [forms.made("number", "1", value)], [value])
        return first.parts[1] if is_fraction else items[-1:], [reciprocal]
    return items, [value]


def standing(head: Head, link: Link) -> Standing:
    scope, symbol = link.scope, symbol_of(head.item, link.scope)
    if symbol.stage in OPTIMA:
        return Standing.ESTIMATE
    if _is_a_spare_letter(head, link) or _is_a_new_bound(head, symbol, scope):
        return Standing.NEW
    if head.item.text == "E" and head.fence and (head.item.font in ("board", "upright") or head.fence.text == "["):
        return Standing.UNIVERSAL
    if (own := scope.definitions.get(symbol.key)) and not own.is_earlier:
        return Standing.DEFINED
    if is_of_a_link(head, scope):
        return Standing.NEW
    reading = usual_reading([head.items], replace(scope, later={}, borne_out={}))
    if reading is None:
        return Standing.UNIVERSAL if _is_reserved(head.item, scope) else Standing.NEW
    if reading.reader.quantities or any(question.endswith("whole sample") for question in reading.reader.guesses):
        return Standing.QUANTITY
    if symbol.letter in scope.density_letters and is_introduced(link) and _is_of_inputs(head, scope):
        return Standing.NEW
    if symbol.letter == "f" and head.fence and not head.under and Cue.A_LOGARITHM.search(link.chain.sentence):
        return Standing.NEW  # Then it is not the density.
    if symbol.letter == "f" and _is_free_of_the_parameters(head, link):
        return Standing.NEW
    return _in_the_model(head, symbol, scope) or _by_its_reading(head, symbol, reading, link)


def _is_free_of_the_parameters(head: Head, link: Link) -> bool:
    """As f(x) = x² is. Unless words call it the given model's density, it is some other function."""
    is_plain = all(link.scope.variable(x) or x == "e" for x in link.scope.letters_through(link.sides[1]))
    is_new = bool(head.fence) and not (head.under or head.item.primes or "f" in link.scope.defined_letters)
    return link.scope.is_given and is_new and is_plain and not Cue.DENSITY.search(link.words)


def _is_reserved(item: Item, scope: Scope) -> bool:
    return item.text in {*MOMENTS, *scope.model_letters} or (item.kind == "word" and item.text in v.FUNCTIONS)


def _is_a_new_bound(head: Head, symbol: Symbol, scope: Scope) -> bool:
    """As L(q, θ) is, which is not the likelihood."""
    is_of_q = any(spelled(x) in APPROXIMATIONS - scope.model_parameters for x in head.arguments.all)
    return symbol.letter in objectives.LETTERS and is_of_q and symbol.key not in scope.definitions


def _is_of_inputs(head: Head, scope: Scope) -> bool:
    """As p(x) is in a regression, which has no distribution over x."""
    variables = [scope.variable(argument[0].text) for argument in head.arguments.all]
    return bool(variables) and all(x and not x.is_modelled for x in variables)


def _is_a_spare_letter(head: Head, link: Link) -> bool:
    """Whoever has a model in its usual parameters, and says "put A = …", is not thinking of the log-partition."""
    scope = link.scope
    is_unused = head.item.text in scope.model_letters - scope.model_names - scope.model_parameters - scope.usage.called
    is_named = head.fence or head.under or head.item.accent or head.item.primes or Cue.NAMING_A_PART.search(link.words)
    is_count = head.item.text == scope.usage.count or (head.item.text, 0) in scope.definitions
    return bool(
        scope.family and scope.family.usual and is_unused and is_introduced(link) and not (is_named or is_count)
    )


def is_of_a_link(head: Head, scope: Scope) -> bool:
    """Whether it is an A(η) of one number, where the model's own A has the inputs too, or what the page holds fixed."""
    family, letters = scope.family, {scope.aliases.get(x, x) for part in head.arguments.all for x in letters_in(part)}
    is_of_more = family and family.parameters and (family.conditioned or holds_a_parameter_fixed(scope.usage, family))
    is_a = (
        family
        and is_of_more
        and head.item.text == family.notation.log_partition
        and len(scope.usage.numbered.get("eta", ())) < 2
    )
    return bool(is_a and len(letters) == 1 and not letters & scope.model_names and not head.item.primes)


def _in_the_model(head: Head, symbol: Symbol, scope: Scope) -> Standing | None:
    is_spare = symbol.letter in scope.density_letters and not head.fence
    is_spare = is_spare or (symbol.letter == scope.usage.count and bool(symbol.indices))  # As nₖ is.
    if symbol.name in (scope.model_names | scope.model_letters) - scope.model_parameters and not is_spare:
        return Standing.THE_MODELS
    if head.fence:
        return None
    if _is_a_parameter(head.item, symbol, scope):
        return Standing.PARAMETER
    if is_spare and not head.under and symbol.letter not in scope.usage.logged - scope.usage.before_brackets:
        return Standing.NEW  # Beside log p(y | x), a p with no brackets is a number.
    if not (scope.variable(symbol.letter) and symbol.name == symbol.letter):
        return None
    has_law = scope.family or any(symbol.letter in law.variables and not law.is_earlier for law in scope.laws)
    return Standing.THE_MODELS if has_law else Standing.NEW


def _is_a_parameter(item: Item, symbol: Symbol, scope: Scope) -> bool:
    is_plain = symbol.name == symbol.letter or symbol.name in scope.model_parameters
    if scope.family:
        return is_plain and symbol.letter in map(root_name, scope.model_parameters)
    written = (x for law in scope.laws for x in scope.items_through(law.parts))
    is_indexed = any(x.text == item.text and x.lower for x in written)  # Beside a Gamma's α, α₁ is something else.
    is_entry = bool(item.lower) and (bool(scope.objectives) or is_indexed)
    return scope.is_parameter(symbol.letter) and (is_plain or is_entry)


def _by_its_reading(head: Head, symbol: Symbol, reading: Reading, link: Link) -> Standing:
    node = reading.nodes[0]
    is_moment = _is_written_as_a_moment(head, link)
    has_mean = node.has(n.Expectation, n.Covariance) or NOTHING_RANDOM in reading.reader.undeclared
    is_information = symbol.letter in defaults.INFORMATION and node.has(n.Expectation)
    if is_information and not head.fence and not Cue.ENTROPY.search(link.words):  # H may as well be a Hessian.
        return Standing.STANDARD
    if is_information and [*map(spelled, head.arguments.all)] == ["x"] and is_introduced(link):
        return Standing.STANDARD
    if (is_moment and has_mean) or is_information or (head.item.primes and node.has(n.Derivative)):
        return Standing.UNIVERSAL
    if _is_arbitrary(head, symbol, node):
        is_called = head.fence and (Cue.SCORE.search(link.chain.sentence[-60:]) or called_likelihood(link))
        return Standing.QUANTITY if is_called and objectives.has_likelihood(reading.reader) else Standing.NEW
    is_universal = symbol.letter in defaults.UNIVERSAL or is_moment or _is_a_probability(head, node, link)
    return Standing.UNIVERSAL if is_universal else Standing.STANDARD


def _is_written_as_a_moment(head: Head, link: Link) -> bool:
    """As E[x] is, and V(x) unless words define it."""
    is_defined = head.fence and head.fence.text != "[" and is_introduced(link)
    return head.fence is not None and head.item.text in MOMENTS and not is_defined


def _is_arbitrary(head: Head, symbol: Symbol, node: n.Node) -> bool:
    """Whether it was read as a name, a function or a product that nothing explains."""
    inner = node.array if isinstance(node, n.Index) else node
    if isinstance(inner, n.Name) or (isinstance(inner, n.Unknown) and not inner.over):
        return True
    is_stacked = isinstance(node, n.Tabulated | n.Shorthand) and symbol.letter not in defaults.UNIVERSAL
    return is_stacked or bool(head.fence and isinstance(node, n.Mul) and not named_in(head.items))


def _is_a_probability(head: Head, node: n.Node, link: Link) -> bool:
    """An f is the density only until "let" gives it another formula."""
    is_taken_over = (head.item.text not in link.scope.density_letters or not head.fence) and is_introduced(link)
    return node.has(n.Probability) and head.item.text not in MOMENTS and not is_taken_over


def called_likelihood(link: Link) -> bool:
    sentence = re.split(r"\b(?:so|hence|thus|therefore)\b(?! the)|=|\bminimi[sz]\w+", link.chain.sentence[-120:])[-1]
    return bool(Cue.LIKELIHOOD.search(sentence)) and not Cue.OTHER_OBJECTIVE.search(sentence)


def is_introduced(link: Link) -> bool:
    """Whether := or words such as "let" present it as a definition, and were not spent on an earlier formula."""
    sign, sentence = link.chain.signs[link.position], link.chain.sentence
    is_listed = link.chain.inline and sentence.endswith("$ and")
    is_spent = "=" in sentence or ("$" in sentence and sentence.endswith("."))
    is_said = bool(Cue.DEFINING.search(sentence)) and (not is_spent or is_listed)
    is_with = sentence.lower().startswith("with") and not link.chain.inline  # "With x > 0, …" leads up to a claim.
    return (sign.text in (":=", "=:") and sign.shown != r"\equiv") or (is_said and not is_with)


def is_a_result(head: Head, link: Link) -> bool:
    """Whether a formula that gives a symbol its meaning is also a claim, as after "hence", or for the law of Y = 2X."""
    scope, item = link.scope, head.item
    is_found = bool(Cue.FOUND.search(link.chain.sentence)) or symbol_of(item, scope).stage == MODE
    if link.position or is_introduced(link):
        return is_found and not link.position and link.chain.signs[0].text == "="
    is_solved = link.is_cued and (item.accent == "hat" or (item.lower and Cue.CONCLUDING.search(link.chain.sentence)))
    if is_found or is_solved or _says_what_it_is(head, link):
        return True
    if scope.is_given and item.text in PROBABILITIES and head.arguments.given and find(head.arguments.of[0], "="):
        return True  # The model has said what the chances are.
    if scope.is_given and item.text in objectives.INFORMATION_LETTERS and Cue.FISHER.search(link.chain.sentence):
        return True
    if scope.is_given:
        return item.text in scope.defined_letters and bool(head.fence and Cue.CONCLUDING.search(link.chain.sentence))
    is_of_a_formula = item.text in {*PROBABILITIES, "f", "F", "M"} and (
        spelled(item.lower) in scope.defined_letters or any(x.accent == "bar" for x in item.lower)
    )
    has_a_meaning = head.fence or item.accent or item.text in scope.defined_letters
    return is_of_a_formula or bool(has_a_meaning and Cue.CONCLUDING.search(link.chain.sentence))


def _says_what_it_is(head: Head, link: Link) -> bool:
    """As mode[x] does beside a formula with no x, p_Y(y) beside p_X(…), and Mₙ, once defined, beside Mₙ₋₁."""
    arguments, body = [x[0].text for x in head.arguments.all], list(walk(link.sides[1]))
    if (head.item.kind == "word" or head.item.text == "H") and arguments and all(map(link.scope.variable, arguments)):
        return not link.scope.letters_through(link.sides[1]) & {*arguments, *map(str.lower, arguments)}
    if head.item.text in PROBABILITIES and _is_a_chance_worked_out(head, link):
        return True
    is_one_of_a_few = link.chain.inline and not head.fence and forms.is_number(head.item.lower)  # N₀ = n - N₁
    has_kin = head.item.lower and not is_one_of_a_few and any(x.text == head.item.text and x.lower for x in body)
    is_known = head.fence or head.item.text in link.scope.defined_letters
    return bool(has_kin and is_known and not link.scope.is_parameter(head.item.text))


def _is_a_chance_worked_out(head: Head, link: Link) -> bool:
    """As P(D | T) = 18/67 ≈ 0.27 is, P(X = 1 | N = 1) after N = X + Y, and P(next = w | c) under a prior."""
    is_of_events = all(x[0].text.isupper() for x in head.arguments.all) and not letters_in(link.sides[1])
    is_given_a_total = any(x[1:] and x[0].text in link.scope.defined_letters for x in head.arguments.given)
    is_in_words = any(x[0].text[1:] and x[0].text not in GREEK for x in head.arguments.of)
    is_in_words = is_in_words and len(letters_in(link.sides[1])) > 1
    is_worked = not link.chain.inline and (is_given_a_total or (is_of_events and len(link.chain.signs) > 1))
    return bool(head.arguments.given) and (is_in_words or is_worked)


def is_own_base(head: Head, link: Link) -> bool:
    """A law leaves h to the writer, so later steps mean the one that was introduced, right or not."""
    family = link.scope.family
    return bool(family and family.usual and head.item.text == family.notation.base and is_introduced(link))


def with_definition(head: Head, body: Items, link: Link, quantity: str = "") -> Scope:
    scope = link.scope
    key = symbol_of(head.item, scope).key
    is_collection = (
        len(body) == 1
        and body[0].kind == "fence"
        and find(body[0].inside, ",") is not None
        and head.item.text in ("theta", "Theta")
    )
    if is_collection and all(len(part) == 1 for part in forms.arguments(body[0].inside).all):
        return scope  # θ = (μ, σ²) only names the parameters together.
    later = {other: x for other, x in scope.later.items() if other != key}
    return replace(
        scope.defining(key, Definition(head, (body,) if body else (), quantity, section=link.chain.section)),
        later=later,
    )


def named_at_the_end(link: Link, attempt: Attempt) -> Head | None:
    """The new symbol of … = κ, which names what stands before it."""
    (left, right), scope = link.sides, link.scope
    head = forms.head_of(right)
    if link.sign != "=" or not head or head.under or not attempt.reading or not is_definable(head, left, scope):
        return None
    is_counted = head.item.text in ("n", "N") and Cue.CONCLUDING.search(link.chain.sentence)  # "So ∑ rᵢ = N."
    if is_counted or Cue.SUBJECT_TO.search(link.chain.sentence):
        return None
    is_last = link.position + 1 == len(link.chain.signs)  # Then a symbol that words have mentioned may be a result.
    earlier = (scope.usage.formulas.get(x, []) for x in re.findall(FORMULA, link.chain.before * is_last))
    is_new = letters_in(left) and head.item.text not in scope.letters_through(left).union(*map(letters_in, earlier))
    is_estimated = scope.is_parameter(head.item.text) and (scope.laws or scope.family or scope.objectives)
    if not is_new or is_estimated or _ends_a_calculation(link, attempt.reading):
        return None
    return head if standing(head, link) in (Standing.NEW, Standing.PARAMETER) else None


def _ends_a_calculation(link: Link, reading: Reading) -> bool:
    """Whether the chain ends here, with a mean or a derivative worked out."""
    has_operator = reading.nodes[0].has(n.Expectation, n.Covariance, n.Derivative)
    return link.position + 1 == len(link.chain.signs) and (has_operator or NOTHING_RANDOM in reading.reader.undeclared)
