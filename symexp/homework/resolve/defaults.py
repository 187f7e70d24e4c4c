"""What a symbol means if neither the page nor the model says. All such meanings stand in the three tables here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from symexp.homework.resolve import arithmetic, information, laws, model, names, objectives, variables
from symexp.homework.resolve.reader import CONSTANT, Reader
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import NamedLaw
from symexp.homework.scope.symbols import Symbol
from symexp.homework.scope.usage import APPROXIMATIONS
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, find, spelled, split
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

ANY_SIZE = n.Name("size~?")
COVARIANCE = n.PosDef(ANY_SIZE)
LABEL_LETTERS = ("y", "z", "t", "c")
COUNTING = n.Range(build.number(4), build.number(9))


class Use(NamedTuple):
    """A symbol where it stands."""

    reader: Reader
    item: Item
    symbol: Symbol
    arguments: forms.Arguments = forms.Arguments([], [])

    @property
    def values(self) -> list[Node]:
        return [arithmetic.expression(self.reader, argument) for argument in self.arguments.all]


Meaning = Callable[[Use], Node | None]


def _call(function: str, count: int = 1) -> Meaning:
    def meaning(use: Use) -> Node | None:
        is_plain = len(use.arguments.all) == count and not use.symbol.all_indices and not use.item.accent
        return build.call(function, *use.values) if is_plain and not use.symbol.label else None

    return meaning


def _if_no_parameter(meaning: Meaning) -> Meaning:
    """For a letter such as σ, which is a number wherever it also stands alone."""

    def guarded(use: Use) -> Node | None:
        letter, reader = use.symbol.letter, use.reader
        is_number = (
            letter in reader.scope.model_names
            or bool(use.symbol.power)
            or (letter in reader.usage.alone and not reader.usage.has(letter, Cue.SIGMOID))
        )
        if letter in reader.scope.model_letters or is_number != reader.either(f"{letter} is a number"):
            return None
        return meaning(use)

    return guarded


def _guessed(name: str, cue: Cue, meaning: Meaning) -> Meaning:
    """For a letter such as g, which is as often an arbitrary function."""

    def guessed(use: Use) -> Node | None:
        is_said = use.reader.usage.has(use.symbol.letter, cue)
        return meaning(use) if is_said or use.reader.supposing(f"{use.symbol.letter} is {name}") else None

    return guessed


def _normal_density(use: Use) -> Node | None:
    """φ, where words say so, or beside Φ."""
    usage, (value, *others) = use.reader.usage, use.values
    is_meant = usage.has(use.item.text, Cue.NORMAL_DENSITY) or "Phi" in usage.called
    is_plain = use.item.is_bare and not others and use.item.text not in usage.functions
    return build.call("normal", value, build.ZERO, build.ONE) if is_meant and is_plain else None


def _bessel(use: Use) -> Node | None:
    """I₀(κ), and I₁(κ) beside it."""
    has_first = any(x.text == "I" and spelled(x.lower) == "0" for x in use.reader.items)
    is_meant = has_first and forms.is_number(use.item.lower) and len(use.arguments.all) == 1
    return build.call("besseli", arithmetic.expression(use.reader, use.item.lower), *use.values) if is_meant else None


def _correlation(use: Use) -> Node | None:
    if len(pair := use.arguments.all) != 2:
        return None

    def covariance(*parts: Items) -> Node:
        return arithmetic.expression(use.reader, [forms.made("word", "Cov", use.item), forms.bracketed(*parts)])

    return n.Div(covariance(*pair), build.call("sqrt", n.Mul(tuple(covariance(x, x) for x in pair))))


def _law(use: Use) -> Node | None:
    """N(x | μ, Σ), N(x, μ, Σ), or Beta(a, b) at the variable that the step is about."""
    reader, inside = use.reader, forms.joined([forms.joined(part) for part in use.arguments if part], "|")
    named = laws.named_in([use.item, forms.bracketed(inside)])
    if not named or use.symbol.letter in reader.scope.model_names:
        return None
    law, value = named
    if not value and law.name == "Normal" and len(law.arguments) == 3:
        law, value = law._replace(arguments=law.arguments[1:]), law.arguments[0]
    if not value and law.name == "Beta" and not reader.either("Beta is the law"):
        return build.call("beta", *use.values) if len(law.arguments) == 2 else None
    if not (value := value or _unwritten_value(use, law)):
        return None
    return laws.named_density(reader, law, arithmetic.expression(reader, forms.value_in(value))).value


def _unwritten_value(use: Use, law: NamedLaw) -> Items:
    reader, head = use.reader, forms.head_of(use.reader.sides[0])
    spare = [[forms.made("letter", name, use.item)] for name in reader.scope.variables]
    options = [*(head.arguments.of[:1] if head else ()), *spare]
    if not options or (use.item.kind == "letter" and len(law.arguments) != 2):
        return ()
    reader.guess("what a law is the density of", [0])
    return reader.choose(f"the variable of {spelled(law.arguments[0])}", options)


def _are_variables(use: Use) -> bool:
    """As in H(X, Y), or H[x]. H(x) is as often a function of x."""
    firsts, scope = [argument[0] for argument in use.arguments.all], use.reader.scope
    is_marked = all(x.text.isupper() for x in firsts) or any(x.is_fence("[") for x in use.reader.after(use.item))
    return is_marked and all(scope.variable(x.text) for x in firsts) and all(map(forms.only, use.arguments.of))


def _index_of_a_distribution(use: Use) -> Item | None:
    """The k of pₖ, on a page that has H(p) and sums over the entries of p."""
    letter, usage = forms.only(use.arguments.all[0]), use.reader.usage
    if not (letter and letter.is_bare and letter.text in "pq") or use.arguments.all[1:] or use.reader.family:
        return None
    indices = (
        usage.subscripts.get(letter.text, set()) & usage.summed if letter.text not in usage.before_brackets else ()
    )
    return forms.made("letter", min(indices), letter) if indices else None


def _entropy(use: Use) -> Node | None:
    first, scope = use.arguments.all[0], use.reader.scope
    if (index := _index_of_a_distribution(use)) is not None:
        entry = replace(first[0], lower=[index])
        total = [replace(forms.made("symbol", "sum", index), lower=[index]), entry, forms.made("word", "log", index)]
        return n.Shorthand(
            n.Name("H"), information.in_units(use.reader, n.Neg(arithmetic.expression(use.reader, [*total, entry])))
        )
    is_number = scope.is_parameter(first[0].text) and not first[1:]
    is_named = first[0].text in scope.density_letters | APPROXIMATIONS and not is_number and not use.arguments.of[1:]
    is_entropy = scope.variables and (is_named or _is_of_the_models_variable(use) or _are_variables(use))
    return n.Shorthand(n.Name("H"), information.entropy(use.reader, use.arguments)) if is_entropy else None


def _is_of_the_models_variable(use: Use) -> bool:
    """As H(x) is under a given model, unless it is being given a formula in x."""
    reader, first = use.reader, use.arguments.all[0]
    has_a_mean = any(x.text in ("E", "sum", "int") for x in reader.items)
    is_a_function = sum(x.text == first[0].text for x in reader.items) > 1 and not has_a_mean
    return (
        reader.scope.is_given and bool(forms.only(first) and reader.scope.variable(first[0].text)) and not is_a_function
    )


def _bare_entropy(use: Use) -> Node | None:
    """H alone, or on a page that speaks of entropy, of the given model's one variable."""
    family, reader = use.reader.family, use.reader
    is_meant = any(list(side) == [use.item] for side in reader.sides) or "entropy" in reader.usage.prose.lower()
    is_bare = use.item.is_bare and is_meant and not any(x.is_fence("([") for x in reader.after(use.item))
    if not (is_bare and family and reader.scope.is_given and len(family.variables) == 1):
        return None
    subject = forms.made("letter", family.variables[0].name, use.item)
    for name in (x.name for x in family.usual if not reader.scope.is_array(x.name)):
        if labels := sorted(reader.usage.numbered.get(name, ())):
            reader.doubts.append("it is not clear which member of the family H is the entropy of")
            label = forms.made("number", reader.choose("the member that H is of", labels), use.item)
            subject = replace(subject, text=name, lower=[label])
    return n.Shorthand(n.Name("H"), information.entropy(reader, forms.Arguments([[subject]], [])))


def _mutual_information(use: Use) -> Node | None:
    """I(X; Y), or I(X; Y | Z)."""
    parts, given = use.arguments.all[:2], use.arguments.all[2:]
    has_bar = any(x.is_fence() and find(x.inside, "|") for x in use.reader.after(use.item))
    if len(parts) != 2 or len(given) != has_bar or not _are_variables(use):
        return None
    first, second, both = (
        information.entropy(use.reader, forms.Arguments(x, given)) for x in (parts[:1], parts[1:], parts)
    )
    return n.Shorthand(n.Name("I"), build.subtract(n.Add((first, second)), both))


def _energy(use: Use) -> Node | None:
    """Minus the logarithm of the model's unnormalised density."""
    if not (family := use.reader.family) or not Cue.ENERGY.search(use.reader.usage.prose):
        return None
    at, given = use.item, forms.Arguments(use.arguments.of, []) if use.arguments.all else None
    letters = [forms.made("letter", x, at) for x in (family.notation.base, family.notation.statistic)]
    base, statistic = (model.applied(use.reader, x, use.reader.symbol(x), given) for x in letters)
    if base is None or statistic is None:
        return None
    use.reader.guess("the energy is the model's", [0])
    theta = arithmetic.expression(use.reader, [forms.made("letter", family.theta.text, at)])
    return n.Neg(n.Add((build.log(base), n.Dot(theta, statistic))))


def _objective(use: Use) -> Node | None:
    is_index = not use.arguments.all and any(use.symbol.letter in own for own in use.reader.usage.subscripts.values())
    if (
        is_index
        or use.symbol.letter in use.reader.scope.model_parameters
        or (use.symbol.letter == "J" and use.symbol.key in use.reader.scope.definitions)
        or not objectives.has_likelihood(use.reader)
        or use.item.accent
        or use.symbol.letter in {*use.reader.usage.summed, *(() if use.arguments.all else use.reader.usage.transposed)}
    ):
        return None
    if (
        (
            use.symbol.letter == "l"
            and not use.arguments.all
            and "l" not in use.reader.usage.parameters | use.reader.usage.before_brackets
        )
        and not any(forms.differentiation(x) for side in use.reader.sides for x in side)
        and not use.reader.supposing("l is the objective")
    ):
        return None
    if (
        use.symbol.label not in {"", use.reader.usage.count, *use.reader.scope.parameters}
        or use.symbol.letter in use.reader.scope.letters_of_laws
    ):
        return None
    return objectives.by_letter(use.reader, use.symbol, use.arguments.all)


def _information(use: Use) -> Node | None:
    reader = use.reader
    is_of_parameters = all(
        forms.only(x) and any(map(reader.scope.is_parameter, reader.scope.letters_through(x)))
        for x in use.arguments.all
    )
    is_called = use.symbol.letter == "I" or Cue.FISHER.search(reader.usage.prose)
    if not (is_of_parameters and is_called and objectives.has_likelihood(reader)) or use.symbol.all_indices:
        return None
    if Cue.OBSERVED.search(reader.usage.prose) and reader.guess(f"{use.symbol.name} is observed", [True, False]):
        return objectives.observed_information(reader, use.arguments.all)
    if use.symbol.label == "1" and reader.family and reader.family.is_finite and reader.family.constants:
        reader.doubts.append(f"{use.item.shown} may be the information in one trial, and not in one count")
    marks = {False: ("1", Cue.FISHER_OF_ONE), True: (reader.usage.count, Cue.FISHER_OF_ALL)}
    options = [x for x, (label, _) in marks.items() if use.symbol.label == label]
    has_two = reader.usage.count in reader.usage.subscripts.get(use.symbol.letter, ())  # Words may be about Iₙ.
    options = (
        options or [x for x, (_, cue) in marks.items() if cue.search(reader.usage.prose) and not has_two] or [*marks]
    )
    return objectives.information(
        reader, use.arguments.all, reader.guess(f"{use.symbol.name} is for the whole sample", options)
    )


def _mean_squared_error(use: Use) -> Node | None:
    """MSE(θ̂) and bias(θ̂), against the parameter under the hat."""
    if len(use.arguments.all) != 1 or not (estimate := forms.only(use.arguments.all[0])) or not estimate.accent:
        return None
    at = use.item
    error = [estimate, forms.made("symbol", "-", at), forms.made("letter", estimate.text, at)]
    body = forms.made("fence", "(", at, error)
    body.upper = [forms.made("number", "2", at)] * (use.symbol.letter == "MSE")
    operator = forms.made("letter", "E", at)
    operator.font = "board"
    return arithmetic.expression(use.reader, [operator, forms.made("fence", "[", at, [body])])


FUNCTIONS: dict[str, tuple[Meaning, ...]] = {
    "sigma": (_if_no_parameter(_call("sigmoid")),),
    "g": (_guessed("the logistic function", Cue.SIGMOID, _call("sigmoid")),),
    "Gamma": (_call("gamma"), _law),
    "B": (_if_no_parameter(_call("beta", 2)),),
    "Phi": (_if_no_parameter(_call("Phi")),),
    **dict.fromkeys(("psi", "Psi"), (_guessed("the digamma function", Cue.DIGAMMA, _call("digamma")),)),
    "H": (_entropy,),
    "E": (_energy,),
    "I": (_mutual_information, _bessel, _information),
    **dict.fromkeys(("phi", "varphi"), (_normal_density,)),
    **dict.fromkeys(("Corr", "corr", "Cor", "cor"), (_correlation,)),
    "F": (_information,),
    **dict.fromkeys(("MSE", "Bias", "bias"), (_mean_squared_error,)),
    **dict.fromkeys(objectives.LETTERS, (_objective,)),
    "J": (_information, _objective),
}
# A page that gives one of these a formula makes a claim. It may define any other symbol here as it likes.
UNIVERSAL = frozenset(["Gamma", "KL", "H", "Corr", "corr", "MSE", "Bias", "bias"])


# A formula with this function in it is meant to be the standard one.
KIN = {"sigmoid": "exp", "beta": "gamma", "Phi": "erf"}
INFORMATION = frozenset("HI")  # The same, where they are of random variables.
# The same, where there is a model. J may be any loss.
SURELY_QUANTITIES = frozenset(["ell", "l", "LL", "ll", "L", "I"])


def _euler(use: Use) -> Node | None:
    is_a_vector = "e" in use.reader.usage.transposed and not use.symbol.power
    return n.Constant("e") if use.symbol.name == "e" and not (use.symbol.all_indices or is_a_vector) else None


def _eulers_constant(use: Use) -> Node | None:
    is_named = use.symbol.name == "gamma" and not use.symbol.all_indices and "Euler" in use.reader.usage.prose
    return n.Neg(build.call("digamma", build.ONE)) if is_named else None


def _pi(use: Use) -> Node | None:
    """It is the number, unless the page estimates it or gives it a range."""
    reader, usage = use.reader, use.reader.usage
    if use.symbol.name != "pi" or use.symbol.all_indices or use.item.font == "bold":
        return None
    is_own = (
        "pi" in usage.parameters | usage.given.keys()
        or "pi" in reader.scope.domains
        or "pi" in usage.logged | usage.complemented
    )
    return n.Constant("pi") if use.item in usage.doubled or is_own == reader.either("pi is a parameter") else None


def _identity(use: Use) -> Node | None:
    if use.symbol.letter != "I" or use.item.accent or "I" in use.reader.usage.ends:
        return None
    return _delta(use) if len(use.symbol.indices) == 2 else names.sized("eye", use.item)


def _delta(use: Use) -> Node | None:
    if len(use.symbol.all_indices) != 2:
        return None
    return n.Compare("==", *(arithmetic.expression(use.reader, index) for index in use.symbol.all_indices))


def _constant(use: Use) -> Node | None:
    """A letter that words call a constant, or a C or c, that is added at an end of a side and stands nowhere else."""
    reader, item, letter = use.reader, use.item, use.symbol.letter
    ends = [x[-1] for x in reader.sides if x[2:] and x[-2].is_symbol(*forms.SIGNS)]
    if reader.usage.has(letter, Cue.CONSTANT):
        ends += [x[0] for x in reader.sides if x[2:] and x[1].is_symbol(*forms.SIGNS)]
    if item not in ends:
        return None
    is_meant = reader.usage.has(letter, Cue.CONSTANT) or letter in {"C", "c", "K"} - reader.usage.ends
    is_once = sum(x.text == item.text for x in reader.items) <= sum(x.text == item.text for x in ends)
    return CONSTANT if is_meant and is_once and not reader.scope.is_parameter(item.text) else None


def _density(use: Use) -> Node | None:
    """The f of log f, with its arguments left off."""
    reader, letter = use.reader, use.symbol.letter
    is_spare = use.symbol.name == letter and not use.symbol.all_indices and not reader.scope.is_parameter(letter)
    if (
        is_spare
        and letter in reader.usage.logged
        and objectives.has_likelihood(reader)
        and letter not in reader.scope.letters_of_laws
    ):
        reader.guess(f"{letter} alone is the density", [0])
        return objectives.quantity(reader, objectives.ONE_FACTOR)
    return None


def _class_size(use: Use) -> Node | None:
    """Nₖ or N₁, the number of data with that label."""
    reader, below = use.reader, use.item.lower
    labels = [x for x in LABEL_LETTERS if reader.scope.is_data(x)]
    is_a_class = spelled(below) in ("0", "1") or (forms.only(below) and below[0].text in reader.usage.indices)
    if not (labels and is_a_class) or below[0].text in reader.usage.rows or reader.family:
        return None
    if not reader.supposing(f"{use.item.text} with an index counts a class"):
        return None
    label, row = arithmetic.expression(reader, below), n.Name(reader.fresh("row~i"))
    has_it = n.Compare("==", variables.datum(reader, labels[0], labels[0], row), label)
    return n.Sum((n.Binder(row.text, reader.rows),), has_it)


def _sample_mean(use: Use) -> Node | None:
    """x̄, T̄, or ȳ where the page has defined yᵢ by a formula in the data."""
    reader, letter = use.reader, use.symbol.letter
    if use.item.accent != "bar" or use.symbol.label:
        return None
    is_statistic = reader.family is not None and letter == reader.family.notation.statistic
    if (is_statistic or (letter, 1) in reader.scope.definitions) and not use.symbol.all_indices:
        plain = [replace(use.item, accent="", upper=[])]
        mean = variables.sample_mean(reader, lambda: arithmetic.expression(reader, plain))
        return n.Shorthand(n.Name(use.symbol.name), mean)
    is_data = reader.scope.is_data(letter) or reader.scope.variable(letter)
    return variables.mean_of_data(reader, use.item, use.symbol) if is_data else None


SYMBOLS: dict[str, tuple[Meaning, ...]] = {
    "e": (_euler,),
    "gamma": (_eulers_constant,),
    "pi": (_pi,),
    "E": (_energy,),
    "H": (_bare_entropy,),
    "I": (_identity,),
    "delta": (_delta,),
    **dict.fromkeys("fp", (_density,)),
    **dict.fromkeys(("n", "N"), (_class_size,)),
    **dict.fromkeys(objectives.LETTERS, (_objective,)),
}

# The domain of a letter that has none declared, where it has no indices, and where it has.
DOMAINS: dict[str, tuple[Node | None, Node | None]] = {
    **dict.fromkeys(("Sigma", "Lambda", "Omega", "Psi"), (COVARIANCE, COVARIANCE)),
    **dict.fromkeys(("sigma", "tau"), (build.POSITIVE, build.POSITIVE)),
    **dict.fromkeys(("n", "N"), (COUNTING, None)),
}
# Letters that a page may take for granted to be 0 or 1, whole, or the length of its vectors. That is never assumed. A
# step that holds only so is left unchecked.
CODE_LETTERS, WHOLE_LETTERS, LENGTH_LETTERS = frozenset("xyztvhXYZ"), frozenset("jkmr"), frozenset("npkmKM")


def applied(reader: Reader, item: Item, symbol: Symbol, arguments: forms.Arguments) -> Node | None:
    use = Use(reader, item, symbol, arguments)
    is_said = reader.usage.has(symbol.letter, Cue.SIGMOID)
    meanings = (*FUNCTIONS.get(symbol.letter, ()), _law, *[_call("sigmoid")] * is_said)
    return next((node for meaning in meanings if (node := meaning(use)) is not None), None)


def value(reader: Reader, item: Item, symbol: Symbol) -> Node | None:
    use, meanings = Use(reader, item, symbol), (*SYMBOLS.get(symbol.letter, ()), _sample_mean, _constant)
    return next((node for meaning in meanings if (node := meaning(use)) is not None), None)


def domain(reader: Reader, symbol: Symbol) -> Node | None:
    if reader.usage.has(symbol.letter, Cue.COVARIANCE):
        return COVARIANCE
    return DOMAINS.get(symbol.letter, (None, None))[bool(symbol.all_indices)]


def _distributions_in(item: Item, inside: Items) -> list[list[Item]]:
    """The two of KL(q ‖ p), D_KL(q ‖ p) or D(q ‖ p). There are none if it is no divergence."""
    inside = forms.doubled_bars(inside)
    is_named = forms.is_word(item, "KL") or (item.text == "D" and spelled(item.lower).upper() == "KL")
    if not is_named and item.spelling != "D":
        return []
    parts = split(inside, "||") if find(inside, "||") or not is_named else split(inside, ",", "|")
    return parts if len(parts) == 2 and all(parts) else []


def is_divergence(item: Item, inside: Items) -> bool:
    return bool(_distributions_in(item, inside))


def divergence(reader: Reader, item: Item, inside: Items) -> Node:
    return information.divergence(reader, *_distributions_in(item, inside))
