"""What a reading of a step asserts: plainly, up to a constant, or in a case that the page names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from symexp.homework.judge import statements
from symexp.homework.judge.links import Link, read
from symexp.homework.judge.statements import Statement, has_data
from symexp.homework.resolve import arithmetic
from symexp.homework.resolve.reader import CONSTANT
from symexp.homework.resolve.readings import Reading
from symexp.homework.scope import cues
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Unread, spelled
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import split_name

USUAL_UNKNOWNS = (
    "theta",
    "lambda",
    "mu",
    "w",
    "p",
    "pi",
    "phi",
    "eta",
    "omega",
    "tau",
    "sigma",
    "beta",
    "x",
    "y",
    "z",
    "t",
)


def is_antiderivative(link: Link, reading: Reading) -> bool:
    """Whether it is an integral with no limits, whose variable goes on to the other side."""
    (left, right), first = reading.nodes[:2], link.sides[0][0]
    is_open = first.is_symbol("int") and not first.lower and isinstance(left, n.Sum) and link.sign == "="
    return is_open and len(left.binders) == 1 and left.binders[0].name in right.free


def statements_of(link: Link, reading: Reading) -> Iterator[Statement]:
    """What the step may assert. It is right if any of them holds."""
    (left, right), reader = reading.nodes[:2], reading.reader
    plain = Statement.of(n.Relation(left, right, "=" if link.sign == "propto" else link.sign), reader)
    if is_antiderivative(link, reading):
        slope = n.Derivative(statements.without_constant(right), n.Name(left.binders[0].name))
        yield replace(
            plain.about(n.Relation(left.body, slope)), free={left.binders[0].name: left.binders[0].domain, **plain.free}
        )
    elif link.sign == "propto":
        is_logarithm = any(forms.is_word(x, "log") for x in link.chain.sides[0][:2])
        for varying in varying_names(link, reading):
            yield statements.proportional(plain, varying, reader)
            if is_logarithm or not (reader.family or left.has(n.Probability)):
                yield statements.up_to_a_constant(plain, varying, reader)
    elif CONSTANT.text in plain.relation.free:
        if link.sign != "=" or any(CONSTANT.text in statements.without_constant(x).free for x in (left, right)):
            raise Unread("a constant can only be added to a side of an equation")
        for varying in varying_names(link, reading):
            yield statements.up_to_a_constant(plain, varying, reader)
    else:
        yield plain


def varying_names(link: Link, reading: Reading) -> list[frozenset[str]]:
    """What a ∝ or a constant may be about: what words say, what is left of the bar, or else the parameters."""
    scope, present = link.scope, reading.nodes[0].free | reading.nodes[1].free | link.scope.model_parameters

    def named(letters: set[str]) -> frozenset[str]:
        letters = {scope.aliases.get(x, x) for x in letters}
        own = {
            x
            for x in present
            if x in letters or (split_name(x)[1] in letters and not x.startswith(("data~", "anchor~")))
        }
        return frozenset(own - {x for x in own if x in reading.reader.like and not scope.variable(split_name(x)[1])})

    if said := named(set(cues.varying_in(f"{link.chain.sentence} {link.chain.after} {link.chain.next_sentence}"))):
        return [said]
    head = forms.head_of(link.chain.sides[0])
    written = {x[0].text for x in head.arguments.of if x[0].is_name} if head and head.fence else set()
    values = {x[-1].text for x in head.arguments.of if x[1:] and x[-1].is_name} if head and head.fence else set()
    is_density = head is not None and head.item.text in scope.density_letters | {"q", "Q", "f", "pi", "g"}
    parameters = named(set(scope.parameters))
    if is_density and link.sign == "propto":
        options = [named(written | values), *([parameters] if not scope.family or has_data(reading.nodes[0]) else [])]
    elif is_density:
        options = [parameters, named(written | values)]
    else:
        indices = named({x.text for x in head.item.lower[-1:]}) if head and link.sign == "propto" else frozenset()
        options = [
            named(written) & parameters or indices or parameters,
            named(set(scope.variables)) if not head else frozenset(),
        ]
    if (
        not scope.family and not head
    ):  # Nothing says which symbol is meant, so it is the likeliest that both sides have.
        shared = reading.nodes[0].free & reading.nodes[1].free
        options += [frozenset([x]) for x in USUAL_UNKNOWNS if x in shared][:1]
    if not (options := [x for x in dict.fromkeys(options) if x]):
        raise Unread("it is not clear what may vary. Words such as 'as a function of $\\theta$' would say")
    return options


def in_named_case(statement: Statement, link: Link) -> Statement | None:
    """The statement in the cases that the page names, such as "for y = 1". None if none bears on it."""
    relation, condition, free = statement.relation, statement.condition, dict(statement.free)
    for case in {spelled(case.sides[0]): case for case in link.conditions}.values():
        for position, sign in enumerate(case.signs):
            found = next(read(Link(case, position, link.scope)), None) if sign.text in arithmetic.COMPARISONS else None
            if not isinstance(found, Reading) or not all(case.sides):
                continue
            left, right = found.nodes
            if (left.free | right.free) & (relation.free | link.scope.model_parameters) or (
                has_data(left) and has_data(relation)
            ):
                free = {**Statement.of(relation, found.reader).free, **free}
                if sign.text == "=" and isinstance(left, n.Name) and left.text not in right.free:
                    relation = relation.map(partial(n.Let, (n.Slot(left.text, right),)))
                else:
                    condition = build.both(condition, n.Compare(arithmetic.COMPARISONS[sign.text], left, right))
    is_same = (relation, condition) == (statement.relation, statement.condition)
    return None if is_same else replace(statement, relation=relation, free=free, condition=condition)
