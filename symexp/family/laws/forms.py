"""The catalogue's laws. A law has one or more forms, such as by its rate and by its scale."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from symexp.errors import SymexpError, did_you_mean
from symexp.family import catalog
from symexp.family.formulas import Vocabulary
from symexp.language import nodes as n
from symexp.language.model_text import parse_domain
from symexp.language.nodes import Node

VALUE = "x"  # What a law's file calls its variable.


class Form(NamedTuple):
    law: str
    arguments: Mapping[str, Node]  # The domain of each.
    support: Node
    density: Node
    sizes: tuple[str, ...]  # The names that it leaves to the shapes of the arguments, such as D.

    def __str__(self) -> str:
        return f"{self.law}({', '.join(self.arguments)})"

    def matched(self, given: tuple[n.Slot, ...]) -> dict[str, Node] | None:
        """What is given for each argument, in the form's own order, if the numbers and the keywords agree."""
        names = [slot.variable or name for slot, name in zip(given, self.arguments, strict=False)]
        if len(given) != len(self.arguments) or set(names) != self.arguments.keys():
            return None
        return {name: given[names.index(name)].value for name in self.arguments}


@cache
def forms_of(name: str) -> tuple[Form, ...]:
    """By a law's name or alias, in any letter case."""
    laws = catalog.law_names()
    spellings = {name: name} if name in laws else {x: law for law in laws for x in (law, *_aliases(law))}
    law = next((law for spelling, law in spellings.items() if spelling.lower() == name.lower().replace("_", "")), None)
    if law is None:
        raise SymexpError(f"There is no law '{name}'.{did_you_mean(name, laws)} The laws are: {', '.join(laws)}.")
    return tuple(_read(law, entry) for entry in catalog.law(law)["form"])


def _aliases(law: str) -> list[str]:
    return catalog.law(law).get("aliases", [])


def _read(law: str, entry: Mapping[str, Any]) -> Form:
    domains = {name: parse_domain(text, name) for name, text in {**entry["arguments"], VALUE: entry["support"]}.items()}
    sizes = tuple(sorted({name for domain in domains.values() for name in domain.free} - domains.keys()))
    density = Vocabulary(dict.fromkeys(sizes, 1), dict(domains)).formula(entry["density"])
    return Form(law, {name: domains[name] for name in entry["arguments"]}, domains[VALUE], density, sizes)
