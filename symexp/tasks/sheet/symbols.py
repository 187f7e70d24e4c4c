"""The symbols on a sheet that a student may not know, each explained once."""

from collections.abc import Iterable, Iterator

from symexp.language import nodes as n
from symexp.language.functions import FUNCTIONS
from symexp.language.latex import function_letter
from symexp.language.nodes import Node
from symexp.language.notation import Notation
from symexp.render import document as d

OPERATORS = {
    n.DataExpectation: (r"\hat{\mathbb{E}}", "the mean over the data"),
    n.Compare: (r"\mathbb{I}[\cdot]", "1 where the statement holds and 0 elsewhere"),
    n.Simplex: (r"\Delta", "the set of shares that sum to 1"),
    n.PosDef: (r"\mathbb{S}_{++}", "the set of positive-definite matrices"),
}
MEANINGS = {
    "sigmoid": "the logistic function",
    "Phi": "the standard normal distribution function",
    "gamma": "the gamma function",
    "loggamma": "the logarithm of the gamma function",
    "multigamma": "the multivariate gamma function",
    "uppergamma": "the upper incomplete gamma function",
    "beta": "the beta function",
    "digamma": "the digamma function",
    "polygamma": "a derivative of the digamma function",
    "zeta": "the zeta function",
    "polylog": "the polylogarithm",
    "besseli": "the modified Bessel function of the first kind",
    "besselk": "the modified Bessel function of the second kind",
}


def explained(formulas: Iterable[tuple[Node, Notation]]) -> Iterator[d.Block]:
    """A paragraph, unless there is nothing to explain."""
    meanings = dict(pair for formula, notation in formulas for pair in _in(formula, notation))
    if runs := [run for symbol, meaning in meanings.items() for run in ("; ", d.Math(symbol), f" is {meaning}")]:
        yield d.words("Symbols: ", *runs[1:], ".", tone="quiet")


def _in(node: Node, notation: Notation) -> Iterator[tuple[str, str]]:
    """Of what is printed: a named part shows only its name, and a condition is no indicator."""
    if type(node) in OPERATORS and not (isinstance(node, n.DataExpectation) and notation.expectation == "sum"):
        yield OPERATORS[type(node)]
    if isinstance(node, n.Call) and node.function in MEANINGS:
        yield function_letter(FUNCTIONS[node.function], notation).format("m") + r"(\cdot)", MEANINGS[node.function]
    for part in node.args[:1] if isinstance(node, n.Shorthand) else node.args:
        if part is not getattr(node, "condition", None):
            yield from _in(part, notation)
