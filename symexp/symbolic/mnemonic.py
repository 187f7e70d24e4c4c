"""The moment-matching condition by the fill-in mnemonic of Domke (2020, section 6), with no calculus."""

from dataclasses import replace
from typing import NamedTuple

from symexp.family import definitions as define
from symexp.family.family import Family
from symexp.language import nodes as n
from symexp.language.nodes import Node


class Mnemonic(NamedTuple):
    before: n.Relation  # Ill-formed, unless there is nothing to fill in.
    after: n.Relation
    fills: tuple[str, ...]  # What was missing from each side, in words.

    @property
    def ill_formed(self) -> bool:
        return bool(self.fills)


def mnemonic(family: Family, statistic: Node | None = None) -> Mnemonic:
    """The condition for T, or for one given statistic."""
    body = define.matched(family) if statistic is None else statistic
    everything = family.variables
    before = n.Relation(
        define.data_expectation(everything, body), define.model_expectation(family, everything, (), body)
    )

    # Each side keeps the variables that it knows about, and the other side fills in the rest.
    from_model = define.model_expectation(family, family.hidden, family.recorded, body, filled_in=True)
    data_side = define.data_expectation(family.recorded, from_model)
    under_model = define.model_expectation(family, family.modelled, family.conditioned, body)
    model_side = define.data_expectation(family.conditioned, under_model, filled_in=True)

    gaps = {
        "The data hold no {}, so the model fills in the left side.": family.hidden,
        "The model has no distribution over {}, so the data fill in the right side.": family.conditioned,
    }
    fills = tuple(text.format(", ".join(v.name for v in missing)) for text, missing in gaps.items() if missing)
    return Mnemonic(before, n.Relation(data_side, model_side), fills)


def unmarked(node: Node) -> Node:
    """The same formula with no record of what was filled in."""
    node = node.map(unmarked)
    return replace(node, filled_in=False) if isinstance(node, n.Expectation | n.DataExpectation) else node
