"""Closed forms as users get them: plain SymPy, whose symbols are the ones that a user would make."""

from collections.abc import Iterable

import sympy as sp

from symexp.family.family import Family
from symexp.language.build import as_printed
from symexp.language.functions import Phi, sigmoid
from symexp.language.nodes import Node
from symexp.language.sympy_nodes import Determinant, Indicator, InverseEntry, LogDet, SumOver, Table
from symexp.symbolic.closed.context import Expr
from symexp.symbolic.closed.sums import BINDING, named


def public(expr: Expr, taken: Iterable[str] = ()) -> Expr:
    return _plain(named(expr, frozenset(taken)))


def _plain(expr: Expr, bound: bool = False) -> Expr:
    """`bound` says that it stands inside a sum, a product or an integral."""
    if isinstance(expr, sp.IndexedBase):
        return sp.IndexedBase(_spelling(expr.name))
    if expr.is_Symbol and not expr.is_Indexed:
        return sp.Integer(expr.name) if expr.name.isdigit() else sp.Symbol(_spelling(expr.name))
    if not expr.args:
        return expr
    bound |= isinstance(expr, (*BINDING, sp.Integral, SumOver))
    arguments = [_plain(argument, bound) for argument in expr.args]
    match expr:
        case Indicator():
            return _step(arguments[0]) if bound else sp.Piecewise((1, arguments[0]), (0, True))
        case sp.loggamma():
            return sp.loggamma(arguments[0], evaluate=False)
        case sp.Add(args=(2, other)) if isinstance(-other, sp.erfc):  # SymPy's form of it cancels in the tail.
            return sp.erfc(-(-arguments[1]).args[0], evaluate=False)
        case sp.log() | sp.exp() | sp.besselk() | sp.besseli() | sp.zeta() | sp.polylog() if arguments[-1].free_symbols:
            return expr.func(*arguments, evaluate=False)  # Symbols that know less cannot simplify more.
        case sigmoid() | Phi():
            return expr.func(*arguments).spelled_out()
        case Table():
            return _matrix(*arguments)
        case LogDet():
            return sp.log(Determinant(arguments[0]))
        case InverseEntry():
            return sp.matrices.expressions.matexpr.MatrixElement(sp.Inverse(arguments[0]), *arguments[1:])
    return expr.func(*arguments)


def _step(condition: Expr) -> Expr:
    """An indicator without Piecewise, which SymPy would lift out of the sum that binds its index."""
    match condition:
        case sp.And():
            return sp.Mul(*map(_step, condition.args))
        case sp.Or():
            return 1 - sp.Mul(*(1 - _step(part) for part in condition.args))
        case sp.Eq():
            return sp.KroneckerDelta(*condition.args)
        case sp.Ne():
            return 1 - sp.KroneckerDelta(*condition.args)
        case sp.Rel():
            return sp.Heaviside(condition.gts - condition.lts, int(isinstance(condition, sp.Le | sp.Ge)))
    return sp.Integer(bool(condition))


def _spelling(name: str) -> str:
    """SymPy draws the hat of `thetahat_1`."""
    accent, _, rest = name.rpartition("~")
    stem, mark, subscript = rest.partition("_")
    return stem + accent + mark + subscript


def _matrix(entry: Expr, rows: Expr, columns: Expr) -> Expr:
    """A combination of matrix symbols and their transposes if it is one, else the matrix of that entry."""
    (i, _, size), j, terms = rows, columns[0], []
    for term in sp.Add.make_args(entry):
        scale, moving = term.as_independent(i, j, as_Add=False)
        if not (moving.is_Indexed and moving.indices in ((i, j), (j, i))):
            return sp.FunctionMatrix(size, size, sp.Lambda((i, j), entry.xreplace({i: i + 1, j: j + 1})))
        symbol = sp.MatrixSymbol(moving.base.name, size, size)
        terms.append(scale * (symbol if moving.indices == (i, j) else symbol.T))
    return sp.MatAdd(*terms)


def spelled_out(node: Node, family: Family) -> Node:
    """Entry by entry, and with each defined symbol as itself, for SymPy's sake."""
    return family.arrays.entry(as_printed(node))
