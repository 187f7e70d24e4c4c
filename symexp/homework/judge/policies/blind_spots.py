"""Reasons why a failure may be ours: something was not declared, or could not be computed."""

from __future__ import annotations

from symexp.errors import Meaningless, Misshapen
from symexp.homework.judge.links import names_in, one_and_all, one_sided
from symexp.homework.judge.policies.case import Case, undefined
from symexp.homework.judge.statements import MODEL_NODES, has_data, has_idle_derivative
from symexp.homework.resolve.expectations import NOTHING_RANDOM
from symexp.homework.resolve.laws import named_in
from symexp.homework.scope import cues
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.usage import PROBABILITIES, RANDOM_LETTERS
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import letters_in, spelled, split, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import root_name, split_name


def not_computed(case: Case) -> str | None:
    if case.finding.holds is not None:
        return None
    functions = [x for x in case.undeclared if x.endswith("()")]
    if not (case.finding.fault or case.statement.relation.free or case.statement.relation.has(n.Binder, *MODEL_NODES)):
        return "its numbers could not be computed: they are undefined, or past the limit of floating point"
    return str(
        case.finding.fault
        or (undefined(case, functions[0]) if functions else "its sides could not be computed accurately")
    ).rstrip(".")


def doubtful_reading(case: Case) -> str | None:
    return next(iter(case.reading.reader.doubts), None)


def unknown_range(case: Case) -> str | None:
    name = case.reading.reader.undeclared.get("range")
    return name and f"the density of {name} was not found to sum to 1. A line such as ${name} > 0$ would give its range"


def nothing_random(case: Case) -> str | None:
    is_certain = case.left.has(n.Compare) and not case.left.has(n.Binder, *MODEL_NODES)
    if NOTHING_RANDOM in case.reading.reader.undeclared or (is_certain and case.link.sides[0][0].text in PROBABILITIES):
        return "it is not clear what is random. A line such as $X \\sim N(\\mu, \\sigma^2)$ would say"
    return None


def misread_shapes(case: Case) -> str | None:
    """A complaint about shapes is first a sign of misreading, as when an index is taken for a label."""
    fault = case.finding.fault
    has_origin = any(isinstance(x, n.Slot) and x.value == build.ZERO for x in case.statement.relation.walk())
    has_label = any(isinstance(x, n.Datum) and isinstance(x.row, n.Number) for x in case.statement.relation.walk())
    # "At x = 5" gives a vector one entry.
    is_a_numbers_case = case.left.has(n.Shorthand) and not (case.right.free or case.right.has(n.Datum, n.Rows))
    is_in_doubt = (
        case.undeclared
        or has_origin
        or is_a_numbers_case
        or any(split_name(name)[2] for name in case.reading.reader.like)
    )
    is_often_ours = isinstance(fault, Misshapen) and fault.mistake != "sides"
    is_sure = case.is_given and not (is_in_doubt or is_often_ours)
    if ((not case.finding.fits or (fault and not case.is_given)) and not is_sure) or (fault and has_label):
        return str(fault or "the shapes of its parts do not fit together").rstrip(".").replace("This", "it", 1)
    return None


def lost_subscript(case: Case) -> str | None:
    """p₁(x) and p₂(x) are two distributions, though we may know only one."""
    for ways in case.reading.reader.symbols.values():
        below = [x[0].lower for x in ways if x[0].text in PROBABILITIES and x[1:]]
        marks = {spelled(x) for x in below if x}
        if len(marks) > 1 or (any(map(forms.is_number, below)) and not all(below)):
            return "it is not clear which distributions its subscripts name"
    return None


def law_in_words(case: Case) -> str | None:
    """Beside a q, a p may be the standard normal, and not the model. And "its mgf" may be that of Y = log X."""
    scope, letters = case.link.scope, case.reading.reader.letters
    laws = filter(None, (named_in(split(x, "=", "sim")[-1]) for x in scope.usage.formulas.values()))
    is_named = "standard normal" in scope.usage.prose or any(all(map(forms.is_number, x.arguments)) for x, _ in laws)
    if case.is_given and is_named and ({"p", "q"} <= letters or {"f", "g"} <= letters):
        return "words give its densities laws that symexp cannot follow"
    others = (x for x in scope.definitions.values() if x.head.item.text in RANDOM_LETTERS and not x.head.fence)
    if case.link.restated and Cue.SUMMARY.search(case.link.chain.sentence) and any(others):
        return "it is not clear which variable the words before it are about"
    return None


def unfamiliar_words(case: Case) -> str | None:
    """Where words that we do not know set the scene or name the left side, it takes a small repair to show a slip."""
    link, head = case.link, forms.head_of(case.link.chain.sides[0])
    sentence, scope = link.chain.sentence, link.scope
    words = cues.unfamiliar_scene(sentence)
    is_the_engines = head and head.item.text in scope.model_letters - scope.density_letters and scope.family
    if is_the_engines and scope.family and scope.family.usual and (named := Cue.SUMMARY.search(sentence)):
        words = words or named[0].strip() * (not Cue.NAMING_A_PART.search(sentence))
    if words and not link.position and not (case.has_repair and case.diagnosis.mistake not in ("factor", "off-by-one")):
        return f"it may rest on the words '{words}', which symexp cannot follow"
    return None


def second_meaning(case: Case) -> str | None:
    """A line that introduces a letter which has a meaning already, or a θ that words call something else."""
    link, scope, family = case.link, case.link.scope, case.judge.family
    if contested := sorted(case.reading.reader.letters.intersection(case.contested)):
        return f"an earlier line seems to give {contested[0]} a second meaning"
    spare = {family.theta.text} - {x.name for x in family.usual} - scope.defined_letters if family.usual else set()
    described = spare & scope.usage.roles.keys() | ({family.theta.text} & _arguments_of_laws(case))
    if scope.family and described & case.reading.reader.letters and not Cue.NATURAL.search(scope.usage.prose):
        return f"symexp takes {family.theta.text} for the natural parameter. A formula for it would say otherwise"
    is_introduced = link.chain.inline and Cue.DEFINING.search(link.chain.sentence) and forms.only(link.sides[0])
    return "it seems to define a letter that has a meaning already" if is_introduced and case.finding.fault else None


def _arguments_of_laws(case: Case) -> set[str]:
    """The θ of y ~ Bin(n, θ)."""
    sides = (x for formula in case.link.scope.usage.formulas.values() for x in split(formula, "sim")[1:])
    return {spelled(x) for side in sides if (named := named_in(side[:2])) for x in named[0].arguments}


def off_the_simplex(case: Case) -> str | None:
    """The slope of a probability in one weight depends on what is done about the others, which must sum to 1."""
    weights = {x.name for x in case.judge.family.usual if x.domain.has(n.Simplex)}
    slopes = (x for x in case.statement.relation.walk() if isinstance(x, n.Derivative)) if weights else ()
    if any(x.target.free & weights and x.body.has(n.Probability, n.Objective) for x in slopes):
        return "the model's weights sum to 1, so symexp cannot move one alone. Write the density out"
    return None


def other_notation(case: Case) -> str | None:
    """We take dX for a product, log Σ entry by entry, and |A| for an absolute value unless A is seen to be a matrix."""
    reader, values = case.reading.reader, case.finding.scope or {}
    pairs = [pair for side in reader.sides for pair in forms.successive(side) if pair[0].spelling == "d"]
    if "d" in case.undeclared and len(pairs) > 1 and all(x.is_name or x.is_fence() for _, x in pairs):
        return "symexp follows differentials only in a substitution, such as du = 2x dx after u = x²"
    for call in (x for x in case.statement.relation.walk() if isinstance(x, n.Call)):
        ranks = {name: values[name].rank for name in call.free & values.keys()}
        if call.function in ("log", "exp") and isinstance(call.arguments[0], n.Name) and 2 in ranks.values():
            return f"it is not clear whether {call.function} is taken of the matrix or of each entry"
        if call.function == "bars" and any(x in "ABCMW" and x in case.undeclared for x in ranks if not ranks[x]):
            return "it is not clear whether its bars are a determinant. \\det would say"
    return None


def complex_numbers(case: Case) -> str | None:
    """An i that stands in an exponent and never in a subscript may be the root of -1."""
    items = case.reading.reader.items
    is_raised = any("i" in letters_in(x.upper) for x in items if x.text == "e") or any(
        forms.is_word(x, "exp") and "i" in letters_in([y]) for x, y in forms.successive(items)
    )
    is_an_index = any("i" in letters_in(x.lower) or spelled(x.upper) == "((i)" for x in items)
    return "symexp does not work with complex numbers" if is_raised and not is_an_index else None


def described_in_words(case: Case) -> str | None:
    """An orthogonal matrix, or the largest of some draws, is not the arbitrary one that we tried."""
    scope, reader = case.link.scope, case.reading.reader
    found = Cue.CONSTRAINING.search(f"{case.link.chain.before[-200:]} {case.link.words}")
    if found and not (case.is_given and Cue.OF_A_MODEL.search(found[0])):
        return f"it may rest on the words '{found[0].strip()}'. A formula in their place would be checked"
    letters = {x.text for x in reader.items if x.is_name} - scope.model_names - scope.defined_letters
    derived = sorted(x for x in letters if reader.usage.has(x, Cue.DERIVED))
    return f"words say more about {derived[0]} than symexp can follow. A formula for it would do" if derived else None


def mean_over_data(case: Case) -> str | None:
    anchors = case.reading.reader.anchors
    for side in (side for side in (case.left, case.right) if side.free & anchors):
        slots = tuple(n.Slot(name, n.Name(f"{name}_other")) for name in anchors)
        free = {**case.statement.free, **{f"{name}_other": n.Name(name) for name in anchors}}
        if not case.holds(relation=n.Relation(n.Add((side, side)), n.Add((side, n.Let(slots, side)))), free=free):
            return "symexp can take a mean over whole data sets only of sums over the data, and of products of two"
    return None


def other_variable(case: Case) -> str | None:
    """As x = μ + σz is, where the model has x and the page has a law for z."""
    scope = case.link.scope
    own = [side.free - other.free for side, other in ((case.left, case.right), (case.right, case.left))]
    pages = {name for law in scope.laws for name in law.variables if not scope.is_global(name)} - scope.model_names
    if scope.family and any(x & scope.family.by_name.keys() and y & pages for x, y in (own, own[::-1])):
        return "it seems to rest on a change of variable. A formula for the new variable would be followed"
    return None


def beyond_the_sample(case: Case) -> str | None:
    rows = {spelled(x.lower) for side in case.link.sides for x in walk(side)}
    if f"{case.link.scope.usage.count}+1" in rows and case.is_given and has_data(case.statement.relation):
        return "it seems to have a draw beyond the sample, which symexp takes for one of the data"
    return None


def own_parameter(case: Case) -> str | None:
    """The page has none of the model's parameters, and a letter of its own where one would stand."""
    scope = case.link.scope
    parameters = {root_name(x) for x in scope.model_parameters} | scope.model_parameters
    own = sorted(x for x in case.undeclared if x in case.right.free and x.isalpha())
    is_a_moment = case.is_given and case.judge.family.usual and case.left.has(n.Expectation, n.Covariance)
    if is_a_moment and own and not parameters & scope.usage.letters:
        return f"{own[0]} may be your letter for a parameter of the model. A formula for it would say so"
    return None


def second_draw(case: Case) -> str | None:
    """The x′ of E[x x′] is drawn too. And the chance that a total has an arbitrary value is 0 to us."""
    relation, scope = case.statement.relation, case.link.scope
    lone = (name for name in case.left.free - case.right.free if name.endswith("'") and scope.variable(name[:-1]))
    if case.left.has(n.Probability) and any(f"={name}" in spelled(case.link.sides[0]) for name in lone):
        return "the primed variable may be a second draw, and not a value"
    for mean in (x for x in relation.walk() if isinstance(x, n.Expectation | n.Covariance)):
        primed = (name for name in mean.free & relation.free if name.endswith("'"))
        if any(scope.variable(name.rstrip("'")) for name in primed):
            return "it is not clear whether the primed variable is averaged over too"
        own = {x for x in mean.free & case.undeclared.keys() if x in scope.usage.sole_means}
        own |= {
            x
            for x in mean.free & case.left.free - case.right.free
            if split_name(x)[1] in RANDOM_LETTERS and x not in scope.variables and "~" not in x
        }
        if own and not case.is_given:
            return f"{min(own)} may be random too. A line such as ${min(own)} \\sim N(0, 1)$ would give its law"
        if any(isinstance(x, n.Compare) and x.operator == "==" and x.has(n.Sum) for x in mean.walk()):
            return "symexp cannot take the probability that a total has a given value"
    return None


def undeclared_symbol(case: Case) -> str | None:
    """A symbol that nothing explains may mean just what the step needs, above all if it stands on one side only."""
    usage = case.reading.reader.usage
    for name, letter in case.undeclared.items():
        is_distribution = case.is_given and "~" in name and (usage.has(letter, Cue.DISTRIBUTION) or letter == "q")
        is_distribution &= not any(
            named_in(split(x, "sim")[-1]) for x in usage.formulas.values()
        )  # It may be that law.
        is_arbitrary = usage.has(letter, Cue.ARBITRARY) or is_distribution
        is_a_mean = split_name(name)[0] == "bar" and name in one_sided(case.reading)
        if is_a_mean or (not is_arbitrary and _may_explain_the_failure(case, name, letter)):
            return undefined(case, name)
    return None


def _may_explain_the_failure(case: Case, name: str, letter: str) -> bool:
    scope, relation, is_lone = case.link.scope, case.statement.relation, name in one_sided(case.reading)
    if relation.sign != "=" and not name.endswith("()") and not relation.has(n.Transpose):
        return True  # A bound depends on its range.
    if letter == "Z" and any(isinstance(x, n.Shorthand) and name in x.free for x in relation.walk()):
        return True  # It is the normaliser in a definition.
    if case.is_given:
        roles = case.reading.reader.usage.roles.get(letter, ())
        is_unexplained = name.endswith("()") and "~" not in name and (bool(roles) or not case.has_repair)
        return is_lone or None in roles or is_unexplained
    if not is_lone or _stands_for_another(case, letter):
        return is_lone
    is_parameter = scope.is_parameter(letter) and (
        scope.laws or scope.objectives or (scope.definitions and letter not in scope.usage.hatted)
    )
    return not (is_parameter or _is_cancelled(case, name) or case.has_repair)


def _stands_for_another(case: Case, letter: str) -> bool:
    """Whether each side has a symbol that the other lacks, and no slip of the pen accounts for that."""
    lone = {*one_sided(case.reading)} - case.reading.reader.usage.indices
    is_written = any(letter in letters_in(side) for side in case.link.chain.sides)
    is_exchange = all(names_in(side) & lone for side in (case.left, case.right))
    return is_exchange and not (is_written and (case.finding.at_optimum or case.has_repair))


def _is_cancelled(case: Case, name: str) -> bool:
    """Whether a line in a chain that we follow has got rid of it."""
    return name in case.left.free and case.link.position > 0 and case.has_support and not case.left.has(n.Shorthand)


def one_observation(case: Case) -> str | None:
    """An estimate from a single x is not the one from the model's sample."""
    family = case.judge.model
    is_to_solve = case.link.is_cued and case.link.has_zero
    about = case.statement.relation if is_to_solve else case.right
    if family and (case.reading.reader.stages or is_to_solve) and about.free & {x.name for x in family.observed}:
        return "symexp finds an estimate from a sample, and this has one value"
    has_angles = any(item.is_fence("<") and item.lower for item in case.reading.reader.items)
    if family and has_angles and any(x.name in case.left.free for x in family.observed):
        return "its mean over the data may be meant for this one value"
    return None


def whole_sample(case: Case) -> str | None:
    """Some write y or yₙ for all n data."""
    if not case.is_given and (single := one_and_all(case.reading)):
        return f"{single[0]} may stand for one value or for all the data"
    written = {letter for side in case.link.chain.sides[: case.link.position + 1] for letter in letters_in(side)}
    unwritten_rows = (case.left.free - case.right.free - written) & case.link.scope.usage.rows
    if unwritten_rows and case.right.has(n.Binder) and not case.is_given:
        return "its left side may stand for one value or for all the data"
    count, head = case.link.scope.usage.count, forms.head_of(case.link.sides[0])
    is_last = head and any(spelled(x[0].lower) == count for x in head.arguments.of if forms.only(x))
    if is_last and count not in case.link.scope.usage.summed and case.right.has(n.Binder):
        return f"symexp takes a subscript {count} for the last datum, and it may mean all of them"
    return None


def other_stationary_points(case: Case) -> str | None:
    if case.reading.reader.stages and case.statement.relation.sign != "=" and case.judge.family.hidden:
        return "symexp cannot tell a maximum from other stationary points"
    return None


def smaller_sizes(case: Case) -> str | None:
    benches, scope, fault = case.judge.benches, case.link.scope, case.finding.fault
    own = sorted(
        scope.usage.ends & case.reading.reader.letters - scope.model_names - {case.judge.family.notation.count}
    )
    if benches and own and isinstance(fault, Meaningless) and fault.mistake == "limits":
        return f"{own[0]} may be your letter for one of the model's sizes"
    if (
        benches
        and benches.main.sizes is not benches.declared
        and any(isinstance(x, n.Number) and x.value > 2 for x in case.statement.relation.walk())
    ):
        return "the model is checked at smaller sizes, which the numbers here may not fit"
    return None


def idle_derivative(case: Case) -> str | None:
    """As in ∂(1)/∂μ, where (1) is an equation's number."""
    slopes = (x for x in case.left.walk() if isinstance(x, n.Derivative) and x.body.has(*MODEL_NODES))
    if case.is_given and (own := [name for x in slopes for name in x.target.free & case.undeclared.keys()]):
        return undefined(case, own[0])
    if not case.is_given and any(map(has_idle_derivative, (case.left, case.right))):
        return "what is differentiated does not show the variable. A formula for it would"
    return None
