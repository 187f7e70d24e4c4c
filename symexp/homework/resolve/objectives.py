"""The likelihood and its kin, which have a meaning once there is a model, whatever letter they go by."""

from __future__ import annotations

from symexp.homework.resolve import arithmetic, definitions, derivatives, expectations, joint, model, variables
from symexp.homework.resolve.joint import Values
from symexp.homework.resolve.reader import Reader
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.symbols import OLD, Symbol
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.language.notation import Notation

TOTAL, MEAN, LIKELIHOOD = "the log-likelihood", "the mean log-likelihood", "the likelihood"
LOSS, MEAN_LOSS = "minus the log-likelihood", "minus the mean log-likelihood"
ONE_TERM, ONE_FACTOR = "the log-likelihood of one datum", "the likelihood of one datum"
ONE_LOSS = "minus the log-likelihood of one datum"
COMPLETE = "the complete-data log-likelihood"
MISNAMED = "not the likelihood that it was called"
FORMS = (TOTAL, LIKELIHOOD, MEAN, LOSS, MEAN_LOSS, ONE_TERM, ONE_FACTOR, ONE_LOSS)
LOSSES, MEANS = (LOSS, MEAN_LOSS, ONE_LOSS), (MEAN, MEAN_LOSS)
OF_ONE_DATUM, PRODUCTS = (ONE_TERM, ONE_FACTOR, ONE_LOSS), (LIKELIHOOD, ONE_FACTOR)
# A given model's objective, by whether its notation makes it a total, and a loss.
OBJECTIVE_OF = {(False, False): MEAN, (True, False): TOTAL, (False, True): MEAN_LOSS, (True, True): LOSS}
INFORMATION_LETTERS = ("I", "F")
# What each letter may mean if the page does not say, the likeliest first.
LETTERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("ell", "l", "LL", "ll"), (TOTAL, ONE_TERM, MEAN, LOSS)),
    "L": (LIKELIHOOD, TOTAL, ONE_FACTOR, MEAN),
    "NLL": (LOSS, MEAN_LOSS),
    "J": (MEAN_LOSS, LOSS, TOTAL),
}


def has_likelihood(reader: Reader) -> bool:
    return bool(reader.family or observed(reader))


def observed(reader: Reader, with_hidden: bool = False) -> list[str]:
    """The variables whose values the data give."""
    if reader.family:
        return [x.name for x in (reader.family.modelled if with_hidden else reader.family.observed)]
    known = joint.factors(reader)
    outcomes = [name for name in known if not reader.scope.is_global(name)] or list(known)[:1]
    outcomes = [name for name in outcomes if reader.scope.is_data(name) or is_hidden(reader, name)] or outcomes
    return outcomes if with_hidden else [name for name in outcomes if not is_hidden(reader, name)]


def is_hidden(reader: Reader, name: str) -> bool:
    if reader.family:
        return any(variable.name == name for variable in reader.family.hidden)
    is_said = any(reader.usage.has(letter, Cue.HIDDEN) for letter in (name, name.upper()))
    return is_said or (name in ("z", "h", "u") and len(reader.scope.variables) > 1)


def by_letter(reader: Reader, symbol: Symbol, arguments: list[Items]) -> Node:
    """L(θ), ℓ or J, where the page has not defined it."""
    data = [x for x in arguments if _is_an_outcome(reader, x)]
    if reader.family and arguments and all(x in data and x[0].text in reader.scope.unknowns for x in arguments):
        return _given_the_hidden(reader, symbol, arguments)
    options = _forms_of(reader, symbol, is_indexed=any(reader.symbol(x[0]).all_indices for x in data))
    is_settled = reader.family and len(options) == 1
    form = options[0] if is_settled else reader.guess(f"what {symbol.name} stands for", options)
    reader.quantities[symbol.name] = form
    rest = [x for x in arguments if x not in data and not variables.is_sample(reader, x)]
    values, stage = joint.parameters_passed(reader, rest)
    if form in OF_ONE_DATUM:
        values |= definitions.passed_to(reader, [], data)[0]
    row = arithmetic.expression(reader, symbol.all_indices[0]) if symbol.all_indices else reader.context.datum
    with reader.within(values, stage=stage or reader.context.stage, datum=row):
        return quantity(reader, form)


def _given_the_hidden(reader: Reader, symbol: Symbol, arguments: list[Items]) -> Node:
    """L(λ) is p(x | λ), where the model gives λ a prior."""
    known = {x[0].text: arithmetic.expression(reader, x) for x in arguments}
    seen = {name: model.at_hand(reader, name) for name in observed(reader) if name not in known}
    density = joint.density(reader, Values(seen), Values(known))
    return density if LETTERS.get(symbol.letter, FORMS)[0] == LIKELIHOOD else build.log(density)


def _is_an_outcome(reader: Reader, argument: Items) -> bool:
    item = forms.only(argument)
    return bool(item and reader.scope.variable(item.text) and not reader.scope.is_global(reader.symbol(item).letter))


def _forms_of(reader: Reader, symbol: Symbol, is_indexed: bool) -> list[str]:
    """What the letter may stand for here, the likeliest first."""
    options, purpose = _usual_forms(reader, symbol.letter), reader.purpose
    if is_indexed or symbol.all_indices:
        options = [ONE_FACTOR if options[0] == LIKELIHOOD else ONE_TERM]
    elif not (reader.family or symbol.label == reader.usage.count or any(map(reader.scope.is_data, observed(reader)))):
        options.sort(key=lambda form: form not in OF_ONE_DATUM)
    if reader.family and Cue.COMPLETE.search(reader.usage.prose) and purpose.likelihood:
        options.append(COMPLETE)
    if purpose.likelihood or purpose.score:
        is_the_models = symbol.letter in reader.scope.model_letters and not (reader.family and reader.family.parameters)
        has_a_sample = reader.usage.data or reader.usage.barred or is_the_models
        options += (
            [x for x in FORMS if not (has_a_sample and x in OF_ONE_DATUM)] if reader.family else [*FORMS, COMPLETE]
        )
    return list(dict.fromkeys([form for form in options if form not in purpose.ruled_out] or options))


def _usual_forms(reader: Reader, letter: str) -> list[str]:
    family, options = reader.family, list(LETTERS.get(letter, FORMS))
    prose = reader.usage.prose
    if options[0] == TOTAL and not (Cue.NEGATED.search(prose) or Cue.LOSS.search(prose)):
        options = [form for form in options if form not in LOSSES]  # Or else any wrong sign would pass.
    if family and letter == family.notation.objective:
        own = OBJECTIVE_OF[family.notation.total, family.notation.negated]
        is_a_product = bool(family.parameters) and any(x.is_symbol("prod") for x in reader.items)
        options = [own, TOTAL, LIKELIHOOD] if family.usual else [own, *[LIKELIHOOD] * is_a_product]
    if reader.purpose.is_proportional and LETTERS.get(letter, FORMS)[0] == LIKELIHOOD:
        options.insert(0, LIKELIHOOD)
    if letter in reader.usage.logged:
        options = [LIKELIHOOD, *(options if family else [ONE_FACTOR])]
    return options


def as_called(reader: Reader, item: Item, symbol: Symbol, arguments: forms.Arguments) -> Node | None:
    """A function that words have just called the likelihood or the score, and whose letter would not say so."""
    if symbol.letter in {*LETTERS, *INFORMATION_LETTERS, *reader.scope.model_letters}:
        return None
    if symbol.letter == reader.purpose.score:
        form = reader.choose("the score's data", [TOTAL, ONE_TERM, MEAN])
        targets = [x for x in arguments.all if not reader.scope.variable(x[0].text)]
        written = sorted(reader.scope.parameters & reader.usage.letters)  # s(x) may leave its parameter unsaid.
        options = targets[:1] or [*([forms.made("letter", x, item)] for x in written), *arguments.all[:1]]
        targets = [reader.choose("the score's variable", options)] if options else []
        return derivatives.differentiated(reader, lambda: quantity(reader, form), targets)
    return by_letter(reader, symbol, arguments.all) if symbol.letter == reader.purpose.likelihood else None


def quantity(reader: Reader, form: str) -> Node:
    if form in OF_ONE_DATUM:
        own = {name: model.at_hand(reader, name) for name in observed(reader)}
        density = joint.density(reader, Values(own), Values(joint.parameters_at_hand(reader)))
        return {ONE_FACTOR: density, ONE_TERM: build.log(density), ONE_LOSS: n.Neg(build.log(density))}[form]
    if reader.family and form != COMPLETE:
        return _from_the_objective(reader, reader.family.notation, form)
    total = _total(reader, observed(reader, with_hidden=form == COMPLETE))
    total = n.Div(total, reader.count) if form in MEANS else total
    return n.Neg(total) if form in LOSSES else build.exp(total) if form == LIKELIHOOD else total


def _from_the_objective(reader: Reader, notation: Notation, form: str) -> Node:
    """The given model's own objective, scaled to be that form."""
    scaled = objective = model.at_parameters(reader, n.Objective)
    if (form in MEANS) == notation.total:
        scaled = n.Div(objective, reader.count) if notation.total else n.Mul((reader.count, objective))
    if (form in LOSSES) != notation.negated:
        scaled = n.Neg(scaled)
    if form == LIKELIHOOD:
        scaled = build.exp(scaled)
    return objective if scaled is objective else n.Shorthand(objective, scaled)


def _total(reader: Reader, names: list[str]) -> Node:
    if not names:
        raise Unread(r"the likelihood needs a model. A line such as $X \sim \mathrm{Poisson}(\lambda)$ would give one")
    return build.log(joint.density(reader, Values({}, frozenset(names)), Values(joint.parameters_at_hand(reader))))


def log_posterior(reader: Reader, is_sample: bool) -> Node:
    """But for its normaliser."""
    own = joint.parameters_at_hand(reader)
    return n.Add(
        (
            quantity(reader, TOTAL if is_sample else ONE_TERM),
            build.log(joint.marginal(reader, Values(own), frozenset())),
        )
    )


def expected_complete(reader: Reader) -> Node:
    """EM's Q: the complete-data log-likelihood, with the hidden variables filled in at the old parameters."""
    hidden = [name for name in observed(reader, with_hidden=True) if is_hidden(reader, name)]
    if not hidden:
        raise Unread("an M step needs a model with a hidden variable, or a formula for what it maximises")
    row = n.Name(reader.fresh("row~i"))
    seen = {name: variables.datum(reader, name, name, row) for name in observed(reader)}
    filled = {name: n.Name(reader.fresh(name)) for name in hidden}
    with reader.within(datum=row):
        complete = build.log(joint.density(reader, Values({**seen, **filled}), Values({})))
        with reader.within(stage=OLD):
            weight = joint.density(reader, Values(dict(filled)), Values(seen))
    binders = tuple(n.Binder(filled[name].text, reader.scope.variables[name].domain) for name in hidden)
    return n.Sum((n.Binder(row.text, reader.rows),), n.Expectation(binders, weight, complete))


def _curvature(reader: Reader, form: str, arguments: list[Items]) -> Node:
    target = arguments[0] if len(arguments) == 1 else derivatives.joined(arguments)
    return derivatives.differentiated(reader, lambda: quantity(reader, form), [target, target])


def observed_information(reader: Reader, arguments: list[Items]) -> Node:
    return n.Neg(_curvature(reader, TOTAL, arguments))


def information(reader: Reader, arguments: list[Items], is_total: bool) -> Node:
    """Fisher's, in the parameters that are written as its arguments."""
    bound = {name: n.Name(reader.fresh(name)) for name in observed(reader)}
    with reader.within({(name, ""): value for name, value in bound.items()}):
        curvature = _curvature(reader, ONE_TERM, arguments)
        weight = quantity(reader, ONE_FACTOR)
    single = n.Neg(n.Expectation(expectations.binders_of(reader, bound), weight, curvature))
    if is_total and reader.family and reader.family.conditioned:  # Each input has its own.
        inputs = tuple(n.Slot(x.name, n.Datum(x.name, n.Name("row~i"))) for x in reader.family.conditioned)
        return n.Sum((n.Binder("row~i", n.Rows()),), n.Let(inputs, single))
    return n.Mul((reader.count, single)) if is_total else single
