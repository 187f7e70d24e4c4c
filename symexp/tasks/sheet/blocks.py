"""Derived things as blocks of a page."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from symexp.family import definitions as define
from symexp.family.family import ROLES, Family
from symexp.language import nodes as n
from symexp.language.build import exp, multiply
from symexp.language.domains import is_abstract
from symexp.language.latex import condition_latex, latex
from symexp.language.names import name_latex
from symexp.render import document as d
from symexp.render.breaking import width
from symexp.symbolic.column import Column
from symexp.symbolic.derivation import Claim, Derivation, Step
from symexp.symbolic.mnemonic import Mnemonic
from symexp.symbolic.parts import Note
from symexp.symbolic.rows import ROWS

CHAIN_SHARES = [9, 33, 28]  # The left side, the steps, and their reasons.


def declaration(family: Family) -> d.Paragraph:
    """Each variable with its role and domain, and any usual parameters."""
    runs: list[str | d.Math] = []
    for role in sorted(ROLES, key=lambda role: role != "observed"):
        for position, variable in enumerate(family.having(role)):
            domain = "" if is_abstract(variable.domain) else rf" \in {latex(variable.domain)}"
            runs += [", " if position else f"{'; ' if runs else ''}{role} ", d.Math(name_latex(variable.name) + domain)]
    for position, binder in enumerate(family.usual):
        domain = rf"{latex(n.Name(binder.name), family.notation)} \in {latex(binder.domain)}"
        runs += [", " if position else f"; parameter{'s' * (len(family.usual) > 1)} ", d.Math(domain)]
    return d.Paragraph(runs, "quiet")


def statement(family: Family) -> list[d.Block]:
    """A concrete model as it was declared, with nothing derived."""
    density, joint = family.density, define.probability(family, family.modelled, family.conditioned)
    if density and not density.is_beside_statistics:
        stated: Sequence[n.Node] = density.laws or [
            n.Relation(joint, density.formula, "=" if density.normalised else "propto")
        ]
    elif family.is_concrete and family.base:
        weight = multiply(family.base, exp(define.score_spelled_out(family)))
        stated = [n.Relation(joint, weight, "propto"), *(density.laws if density else ())]
    else:
        stated = []
    return [d.Formula(latex(node, family.notation)) for node in stated]


def cell_latex(cell: Claim, family: Family, marked: bool = False) -> str:
    text = latex(cell.relation, family.notation, marked)
    if cell.condition is None:
        return text
    return rf"{text} \quad \text{{for }} {condition_latex(cell.condition, family.notation)}"


def note_text(note: Note, family: Family) -> d.Text:
    def shown(node: n.Node) -> d.Math:
        return d.Math((condition_latex if isinstance(node, n.Compare) else latex)(node, family.notation))

    return [part if isinstance(part, str) else shown(part) for part in note.parts]


def cell_blocks(column: Column, row: str, blank: bool = False) -> list[d.Block]:
    parts, blocks = column.cells.get(row, []), list[d.Block]()
    if blank and parts:  # Handwriting takes more room than print.
        return [d.Blank(min(16, 1.5 + 3 * sum(isinstance(part, Claim) for part in parts)))]
    for before, part in zip([None, *parts], parts, strict=False):
        if isinstance(part, Note):
            blocks.append(d.Paragraph(note_text(part, column.family), "quiet" if part.aside else ""))
        else:
            text = cell_latex(part, column.family, marked=True)
            if _continues(part, before):
                text = r"\quad" + text.removeprefix(latex(part.relation.lhs, column.family.notation))
            blocks.append(d.Formula(text))
    return blocks


def _continues(cell: Claim, before: Claim | Note | None) -> bool:
    """A model's own formula goes on from the general one above it, with no need for the left side again."""
    return isinstance(before, Claim) and before.relation.lhs == cell.relation.lhs and not before.condition


def reason(step: Step, family: Family) -> d.Text:
    return (
        [step.reason]
        if step.formula is None
        else [f"{step.reason} ", d.Math(latex(step.formula, family.notation)), "."]
    )


def chains(derivations: Sequence[Derivation], family: Family, blank: Collection[str] = ()) -> Iterator[d.Block]:
    """Those that follow one another under the same title share their heading, and a lone line joins the one above."""
    for title, group in groupby(derivations, lambda derivation: derivation.title):
        tables: list[d.Table] = []
        for derivation in group:
            table = chain(derivation, family, "steps" in blank or derivation.row in blank)
            if tables and len(table.rows) == 1 and table.shares == tables[-1].shares:
                table = replace(table, rows=[*tables.pop().rows, *table.rows])
            tables.append(table)
        yield d.Heading(title, 2)
        yield from tables


def chain(derivation: Derivation, family: Family, blank: bool = False) -> d.Table:
    """The steps, one a line. Left blank, each keeps its reason as a hint, and the last keeps its result."""
    start = before = latex(derivation.start, family.notation)
    rows: list[list[list[d.Block]]] = []
    for step in derivation.steps:
        result = latex(step.result, family.notation)
        if result != before:  # A style can make two forms look the same.
            hidden = blank and (step is not derivation.steps[-1] or not rows)
            shown = d.Blank() if hidden else d.Formula(f"= {result}")
            rows.append([[] if rows else [d.Formula(start)], [shown], [d.Paragraph(reason(step, family), "quiet")]])
        before = result
    if derivation.condition is not None and rows:
        rows[-1][2].append(
            d.words("For ", d.Math(condition_latex(derivation.condition, family.notation)), ".", tone="quiet")
        )
    return d.Table([], rows, CHAIN_SHARES if width(start) < 9 else [16, 30, 24], ruled=False)


def mnemonic_blocks(mnemonic: Mnemonic, family: Family, blank: bool = False) -> list[d.Block]:
    after = d.Blank() if blank else d.Formula(latex(mnemonic.after, family.notation, marked=True))
    if not mnemonic.ill_formed:
        return [after, d.words("Both sides have every variable, so there is nothing to fill in.", tone="quiet")]
    before = d.Formula(latex(mnemonic.before, family.notation))
    rows: list[list[list[d.Block]]] = [
        [[d.words("Before")], [before], [d.words("Ill-formed: this is not an equation yet.", tone="wrong")]],
        [[d.words("After")], [after], [d.words(fill, tone="filled") for fill in mnemonic.fills]],
    ]
    return [d.Table([], rows, CHAIN_SHARES, ruled=False)]


def by_mnemonic(column: Column, blank: bool = False) -> Iterator[d.Block]:
    if "condition" in column.cells:
        yield d.Heading("The same condition, by the mnemonic", 2)
        yield from mnemonic_blocks(column.mnemonic, column.family, blank)


def listing(column: Column) -> Iterator[d.Block]:
    """One column, a row under another, as the terminal and a notebook show it."""
    yield declaration(column.family)
    for row, cells in column.cells.items():
        if cells:
            yield d.Heading(ROWS[row].title, 2)
            yield from cell_blocks(column, row)


def as_records(column: Column) -> Iterator[dict[str, str]]:
    for row, parts in column.cells.items():
        for part in parts:
            if isinstance(part, Claim):
                yield {"row": row, "latex": cell_latex(part, column.family)}
            else:
                runs = note_text(part, column.family)
                yield {
                    "row": "note",
                    "latex": "".join(run if isinstance(run, str) else f"${run.latex}$" for run in runs),
                }
