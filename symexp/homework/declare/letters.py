"""The letters that a page has for others: X for x, η for the model's θ, n for its N, or θ for its chance."""

from collections.abc import Iterator, Sequence

from symexp.family.family import Family
from symexp.homework.resolve.integrals import UNIT
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.usage import Usage
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import letters_in, spelled, walk
from symexp.language.names import GREEK_NAMES, split_name

# Letters that a page may have for a part of the given model that it never writes by its own letter.
OTHER_LETTERS = {"parameter": ("theta", "eta"), "observed": ("x", "y"), "hidden": ("z", "u")}


def aliases(chains: Sequence[Chain], usage: Usage, family: Family | None) -> dict[str, str]:
    heads = {chain.sides[0][0].text for chain in chains if _gives_a_formula(chain)}
    totals = {chain.sides[0][0].text for chain in chains if _gives_a_total(chain)}
    own = {x: y for x, y in _aliases(usage, family, heads) if x not in totals}
    is_spare = family and any(_gives_theta_of_a_part(chain, usage, family) for chain in chains)
    return own | {family.theta.text: "eta"} if family and is_spare and "eta" not in usage.letters else own


def _unwritten_chance(usage: Usage, family: Family) -> str:
    """The name of the model's one parameter, if it is a chance and the page never writes it."""
    is_a_chance = [x.domain for x in family.usual] == [UNIT]
    return family.usual[0].name if is_a_chance and family.usual[0].name not in usage.letters else ""


def holds_a_parameter_fixed(usage: Usage, family: Family) -> bool:
    return len(family.usual) > 1 and bool(Cue.KNOWN.search(usage.prose))


def _gives_theta_of_a_part(chain: Chain, usage: Usage, family: Family) -> bool:
    """That of a regression's response, θ = wᵀx, or of the family that is left when a parameter is held fixed."""
    if not (chain.equated and spelled(chain.sides[0]) == family.theta.text and family.parameters[1:]):
        return False
    letters, is_a_list = letters_in(chain.sides[1]), any(x.is_symbol(",", "&", "break") for x in walk(chain.sides[1]))
    is_a_link = not letters.isdisjoint(x.name for x in family.conditioned) and "sum" not in spelled(chain.sides[1])
    return not is_a_list and (is_a_link or (holds_a_parameter_fixed(usage, family) and bool(letters)))


def has_theta_for_a_chance(usage: Usage, family: Family) -> bool:
    """A natural parameter is not seen as 1 - θ or θˣ, so a page with those has that letter for the model's chance."""
    has_a_chance = bool(_unwritten_chance(usage, family))
    is_natural = Cue.NATURAL.search(usage.prose) or family.notation.log_partition in usage.letters
    is_a_base = not usage.raised.get(family.theta.text, {}).keys().isdisjoint("xyk")
    return (
        has_a_chance
        and (family.theta.text in usage.complemented or is_a_base)
        and ("eta" in usage.letters or not is_natural)
    )


def _gives_a_formula(chain: Chain) -> bool:
    """In a sentence, Y = y only gives a value."""
    is_introduced = Cue.DEFINING.search(chain.sentence) and len(walk(chain.sides[-1])) > 1
    return bool(chain.equated and not chain.equated.under and (is_introduced or not chain.inline))


def _gives_a_total(chain: Chain) -> bool:
    """Whether it is Y = Σ yᵢ, after which Y is not the variable y."""
    head = chain.equated
    if not head or head.fence or not head.item.is_bare or not head.item.text.isupper() or not chain.sides[1]:
        return False
    return chain.sides[1][0].is_symbol("sum") and head.item.text.lower() in letters_in(chain.sides[1])


def _aliases(usage: Usage, family: Family | None, heads: set[str]) -> Iterator[tuple[str, str]]:
    taken = {*family.arrays.shapes, *family.notation.letters} if family else set()
    own = dict(_other_letters(usage, family, taken)) if family else {}
    yield from own.items()
    arguments = [x.name for x in family.modelled if x.name.lower() in usage.passed] if family else []
    unwritten = {*(x.name for x in family.parameters), *arguments} - usage.letters if family else set()
    defined = heads - usage.data - {"X"}
    for letter in sorted(usage.letters - taken):
        lower = own.get(letter.lower(), letter.lower())
        if letter in GREEK_NAMES:
            yield letter, GREEK_NAMES[letter]
        elif letter.islower() and letter.upper() in unwritten:
            yield letter, letter.upper()
        elif len(letter) == 1 and letter.isupper() and letter not in defined and _is_pair(letter, lower, usage, family):
            yield letter, lower


def _is_pair(capital: str, lower: str, usage: Usage, family: Family | None) -> bool:
    """Whether one is a random variable, or all of its data, and the other is its value."""
    if (family and lower in family.by_name) or (capital in "XY" and lower in usage.data):
        return True
    random = usage.data | usage.random.keys() | usage.averaged
    values = random | (usage.passed - usage.indices) | (usage.letters & set("xyz"))
    return capital in random and capital not in "NDPQ" and lower in values


def _other_letters(usage: Usage, family: Family, taken: set[str]) -> Iterator[tuple[str, str]]:
    present = {letter.lower() if len(letter) == 1 else letter for letter in usage.letters}
    stems = {split_name(x.name)[1] for x in family.parameters}
    has_members = len(family.usual) == 1 and len(usage.numbered.get("eta", ())) > 1
    parts = {
        "parameter": [family.theta.text] * ((has_members or not family.usual) and not present & stems),
        "observed": [x.name for x in family.observed],
        "hidden": [x.name for x in family.hidden],
    }
    count = family.notation.count
    if count in usage.letters and count.upper() in family.constants.keys() - usage.letters and not has_a_sample(usage):
        yield count, count.upper()
    # For a waiting time, books differ on which outcome's chance it is.
    chances = (usage.complemented & {"pi"} - taken) | (usage.alone & {"p"} - usage.valued) if family.is_finite else ()
    if len(chances) == 1 and (chance := _unwritten_chance(usage, family)):
        yield min(chances), chance
    elif has_theta_for_a_chance(usage, family):
        yield from ((family.theta.text, family.usual[0].name), ("eta", family.theta.text))
        del parts["parameter"]
    is_a_count = ("k" in usage.passed or "K" in usage.sole_means) and not any(
        "k" in x for x in usage.subscripts.values()
    )
    for part, names in parts.items():
        options = [*OTHER_LETTERS[part], *["k"] * (is_a_count and part == "observed")]
        spare = [x for x in options if x in present - taken]
        if len(names) == 1 and names[0] not in present and spare:
            yield spare[0], names[0]


def has_a_sample(usage: Usage) -> bool:
    return bool(usage.data or usage.barred or Cue.SAMPLE.search(usage.prose))
