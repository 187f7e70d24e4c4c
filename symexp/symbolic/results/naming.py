"""From a formula in totals over the data to one that a book would print, with a name for each part that recurs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import sympy as sp

from symexp.errors import OutOfReach
from symexp.family import definitions as define
from symexp.family.family import Parameter, Variable
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import array_of, element_of, unit_of
from symexp.language.from_sympy import ROWS
from symexp.language.nodes import Node
from symexp.symbolic.closed.context import Context, Expr
from symexp.symbolic.closed.matrix_notation import MatrixNotation
from symexp.symbolic.closed.splitting import split
from symexp.symbolic.closed.sums import canonical, entries_of, free_letter, in_own_letters, opaquely, total
from symexp.symbolic.closed.textbook import plain_brackets, textbook
from symexp.symbolic.derivation import Claim
from symexp.symbolic.results.design import in_design_matrix, is_over_data
from symexp.symbolic.usual.maximising import Totals
from symexp.symbolic.usual.slopes import Typical

HAT, BAR, TILDE = "hat~", "bar~", "tilde~"


class Named(NamedTuple):
    """An array with a name of its own. Its body has the binders' names for indices."""

    name: str
    binders: tuple[n.Binder, ...]
    body: Expr
    by_row: bool  # Whether each datum has its own, which is the body's mean under that datum's posterior.


class OverData(sp.Function):
    """The sum over the data, while like sums are being merged."""

    is_real = True


def hat(name: str) -> Node:
    return n.Shorthand(n.Name(HAT + name), n.Name(name))


class Writer:
    def __init__(self, totals: Totals) -> None:
        self.totals, self.context, self.family = totals, totals.context, totals.context.family
        self.hidden = [self.context.symbols[variable.name] for variable in self.family.hidden]
        self.row = n.Name(self.family.notation.row)
        self.named: dict[Expr, Named] = {}  # By their bodies, in standard indices.
        self._inner: set[Expr] = set()  # The bodies of the sums that stand inside others.
        self._axes: tuple[n.Binder, ...] = ()  # Of the equation that is being written.

    def equation(
        self, typical: Typical, value: Expr, subject: Node, hats: bool = True
    ) -> tuple[Node, Node, tuple[n.Binder, ...]]:
        """The two sides and their indices, as whole vectors and matrices where they can be."""
        axes = self._axes = typical.axes
        is_root = value.is_Mul and any(x.is_Pow and x.exp.is_Rational and x.exp.q == 2 for x in value.args)
        is_root = (
            is_root and not value.could_extract_minus_sign() and not any(x.is_Add or x.is_Indexed for x in value.args)
        )
        entry = self._in_nodes(self._over_data(value**2 if is_root else value, in_means=hats), axes)
        entry = build.call("sqrt", entry) if is_root else entry
        notation = MatrixNotation(self._with_names().family)
        labels = {part.high for v in self.family.variables for part in v.domain.walk() if isinstance(part, n.Range)}
        is_linear = unit_of(typical.binder.domain) == build.REAL or typical.binder.domain.has(n.PosDef, n.Sphere)
        for count in (2, 1) if is_linear else ():
            last = axes[-count:]
            if len(last) == count and labels.isdisjoint(axis.domain.args[1] for axis in last):
                if whole := notation.over(entry, last):
                    entry, axes = whole, axes[:-count]
                    break
        left = n.Index(subject, tuple(n.Name(axis.name) for axis in axes)) if axes else subject
        estimated = {binder.name: hat(binder.name) for binder in self.family.usual if hats}
        return left, self._finished(build.substitute(entry, estimated)), axes

    def definitions(self, equations: Sequence[Node]) -> Iterator[Claim]:
        """Of the names that these use, each after those that it needs."""
        used = {part.text for equation in equations for part in equation.walk() if isinstance(part, n.Name)}
        parts = sorted(self.named.values(), key=lambda part: not part.by_row)
        return (self._definition(part) for part in parts if part.name in used)

    # In SymPy

    def _over_data(self, value: Expr, in_means: bool) -> Expr:
        value, count = self._opened(value).replace(lambda part: part.is_Add, self._merged), self.totals.count
        are_bare = all(x.args[0] in self.totals.variables for x in value.atoms(OverData))
        in_means = (
            in_means
            and (value.has(count) or are_bare)
            and not any(self._is_count(x.args[0]) for x in value.atoms(OverData))
        )
        # An estimate is the same formula in the means, with n = 1. A plain symbol for n stays under a root.
        value = value.xreplace({count: 1}) if in_means else value

        def written(body: Expr, is_inner: bool = False) -> Expr:
            body = body.xreplace({x: written(x.args[0], True) for x in body.atoms(OverData)})
            name = str(body.base if body.is_Indexed else body).removeprefix(TILDE)
            if in_means and name in self.family.by_name and all(x.is_Symbol for x in getattr(body, "indices", ())):
                if is_inner or body.is_Indexed or name not in map(str, self.hidden):
                    return self._name(body, [BAR + name], by_row=False)
            if self._is_count(body := in_own_letters(body, self.context)):
                return self._name(body, ["N", "M", "C"], by_row=False)
            whole = sp.Sum(body, (sp.Symbol(self.row.text, integer=True), 1, ROWS))
            if is_inner or self._key(body) in self._inner:  # What has a name for one equation keeps it in the next.
                self._inner.add(self._key(body))
                whole = self._name(body, ["s", "u", "q", "c"], by_row=False)
            return whole / sp.Symbol(count.name) if in_means else whole

        return value.xreplace({x: written(x.args[0]) for x in _outermost(value)})

    def _opened(self, expr: Expr) -> Expr:
        """With each total as a sum of its body, which may hold other totals."""
        found = {x for symbol in self.totals.bodies for x in entries_of(symbol, expr)}
        sums = {}
        for symbol in found:
            scale, body = self._apart_from_constants(self._plainly(self.totals.body(symbol)))
            sums[symbol] = scale * OverData(self._opened(self._filled_in(body)))
        return self._plainly(expr.xreplace(sums))

    def _apart_from_constants(self, expr: Expr) -> tuple[Expr, Expr]:
        scale = sp.Mul(*(x for x in sp.Mul.make_args(expr) if x.free_symbols <= self.context.values.keys()))
        return scale, expr / scale

    def _plainly(self, expr: Expr) -> Expr:
        expr = plain_brackets(expr, self.context)
        return expr.replace(
            sp.Sum, lambda body, *limits: body.as_coeff_Mul()[0] * sp.Sum(body.as_coeff_Mul()[1], *limits)
        )

    def _merged(self, whole: Expr) -> Expr:
        """Sums over the data that are added, each times a constant, are one sum. Beside a sum of shares, n is one too."""
        shares = [self._symbol(part) for part in self.named.values() if part.name.startswith(TILDE)]
        spelled = whole.xreplace({self.totals.count: OverData(1)}) if whole.has(*shares) else whole
        pairs = [self._apart_from_constants(term) for term in sp.Add.make_args(spelled)]
        if len(pairs) < 2 or not all(isinstance(x, OverData) for _, x in pairs):
            return whole
        scale, body = opaquely(sp.factor_terms, sp.Add(*(scale * x.args[0] for scale, x in pairs))).as_coeff_Mul()
        body = self.totals.summed_out(body)
        if all(isinstance(term, sp.log) for term in body.args) and body.is_Add:
            body = min(body, sp.log(sp.expand_mul(sp.exp(body))), key=sp.count_ops)
        return scale * (
            OverData(body)
            if body.has(*self.totals.variables, *shares, OverData) or body.has(sp.Indexed)
            else self.totals.count * body
        )

    def _is_count(self, body: Expr) -> bool:
        """Whether it counts the data that have some label, or their shares in it, or some step along a chain."""
        kernel = body.function if isinstance(body, sp.Sum) else body
        shares = [self._symbol(x) for x in self.named.values() if _is_indicator(x.body) and len(x.binders) == 1]
        is_at_start = any(index.is_Integer for entry in body.atoms(sp.Indexed) for index in entry.indices)
        has_label = any(x.is_integer for x in body.free_symbols) and not is_at_start
        return has_label and (_is_indicator(kernel) or (kernel.is_Indexed and kernel.base in shares))

    def _filled_in(self, body: Expr) -> Expr:
        """With each function of what is hidden made its mean under the posterior."""
        if not body.has(*self.hidden):
            return body
        subscripts = sp.Tuple(*(index for entry in body.atoms(sp.Indexed) for index in entry.indices))
        for variable in self.family.hidden:
            for entry in entries_of(self.context.symbols[variable.name], subscripts):
                if entry.free_symbols <= body.free_symbols and isinstance(
                    values := element_of(variable.domain), n.Range
                ):
                    k = sp.Dummy("k", integer=True)
                    ends = map(self.context.convert, values.args)
                    return self._filled_in(sp.Sum(sp.KroneckerDelta(entry, k) * body.xreplace({entry: k}), (k, *ends)))
        if isinstance(body, sp.Sum) and body.function.is_Mul and _is_indicator(self._hidden_part(body.function)):
            return sp.Sum(self._filled_in(body.function), *body.limits)
        terms = [(body / self._hidden_part(body), self._hidden_part(body), ())]
        if not _is_indicator(terms[0][1]):
            terms = [(x.coefficient, x.feature, x.limits) for x in split(body, self.hidden, self.context)]
        return sp.Add(*(total(scale * self._posterior_mean(feature), limits) for scale, feature, limits in terms))

    def _hidden_part(self, body: Expr) -> Expr:
        return body.as_independent(*self.hidden, as_Add=False)[1]

    def _posterior_mean(self, feature: Expr) -> Expr:
        if feature == 1:
            return feature
        if feature.has(*self.totals.usual):
            raise OutOfReach("What is hidden does not come apart from the parameters.")
        entries = [x for symbol in self.hidden for x in entries_of(symbol, feature)]
        if _is_indicator(feature):
            letters = ["xi", "zeta"] if entries[1:] else ["gamma", "r"] if entries[0].is_Indexed else ["r", "gamma"]
        else:
            letters = [TILDE + str(getattr(feature, "base", feature))] if feature in entries else ["S", "C", "Q"]
        if len(entries) == 1 and entries[0].is_Indexed:  # One array serves for z[1], z[t] and z[t - 1].
            places = [sp.Dummy(integer=True) for _ in entries[0].indices]
            general = self._name(feature.xreplace({entries[0]: entries[0].base[tuple(places)]}), letters, True)
            return general.xreplace(dict(zip(places, entries[0].indices, strict=True)))
        return self._name(feature, letters, by_row=True)

    def _name(self, body: Expr, letters: Sequence[str], by_row: bool) -> Expr:
        """The entry of the array that has this body. Its axes are along the chain first, and then the values."""
        ranges, key = self._ranges(body), self._key(body)
        if key not in self.named:
            taken = {*self.context.symbols, *self.family.notation.letters, *(x.name for x in self.named.values())}
            name = next((x for x in letters if x not in taken), build.unused(letters[0], taken))
            binders: list[n.Binder] = []
            for domain, first in ranges.values():
                used = frozenset([*taken, name, self.row.text, *(binder.name for binder in binders)])
                binders.append(n.Binder(free_letter(first, used), domain))
            own = {x: sp.Symbol(binder.name, integer=True) for x, binder in zip(ranges, binders, strict=True)}
            self.named[key] = Named(name, tuple(binders), body.xreplace(own), by_row)
        symbol = self._symbol(self.named[key])
        return symbol[tuple(ranges)] if ranges else symbol

    def _key(self, body: Expr) -> Expr:
        standard = {index: sp.Symbol(f"#{place}", integer=True) for place, index in enumerate(self._ranges(body))}
        return canonical(body.xreplace(standard), self.context.symmetric)

    def _ranges(self, body: Expr) -> dict[Expr, tuple[Node, str]]:
        """Each free index, with the range that its use allows and a letter that suits it."""
        found: dict[Expr, tuple[Node, str]] = {}
        sizes = self._with_names().family.arrays.shapes
        entries = sorted(body.atoms(sp.Indexed), key=lambda x: (sp.Add(*x.indices).as_coeff_Add()[0], str(x)))
        letters = {part.name: part.binders[0].name for part in self.named.values() if len(part.binders) == 1}
        is_chain = bool(body.atoms(sp.KroneckerDelta))
        for entry in entries:
            for subscript, size in zip(entry.indices, sizes[str(entry.base)], strict=True):
                shift, index = subscript.as_coeff_Add()
                if index in body.free_symbols and index.is_integer and index not in found:
                    domain = size if isinstance(size, n.Range) else n.Range(build.number(1 - min(0, int(shift))), size)
                    found[index] = domain, letters.get(str(entry.base), "t" if is_chain else "j")
        for variable in self.family.variables:
            own = entries_of(self.context.symbols[variable.name], body)
            for entry in sorted(own, key=lambda x: entries.index(x) if x.is_Indexed else 0):
                for delta in (delta for delta in body.atoms(sp.KroneckerDelta) if entry in delta.args):
                    if (index := sum(delta.args[:2]) - entry) in body.free_symbols and index.is_integer:
                        found.setdefault(index, (element_of(variable.domain), "k"))
        for index, axis in ((sp.Symbol(axis.name, integer=True), axis) for axis in self._axes):
            found |= {index: (axis.domain, axis.name)} if index in body.free_symbols - found.keys() else {}
        if any(x.is_integer and x not in found for x in body.free_symbols):
            raise OutOfReach("An index of a sum over the data has no range that can be told from its use.")
        return found

    @staticmethod
    def _symbol(part: Named) -> Expr:
        return (sp.IndexedBase if part.binders else sp.Symbol)(part.name, real=True)

    # In nodes

    def _with_names(self) -> Context:
        """In which the named arrays have shapes, as variables do."""

        def domain(part: Named) -> Node:
            if part.name.startswith(BAR):
                return self.family.by_name[part.name.removeprefix(BAR)].domain
            ends = [x.domain.args[1] if x.domain.args[0] == build.ONE else x.domain for x in part.binders]
            if len(ends) == 2 and Parameter("", self._body(part), part.binders).is_symmetric(self.family.symmetric):
                return n.PosDef(ends[0])
            return array_of(build.REAL, tuple(ends))

        extra = (Variable(part.name, "conditioned", domain(part)) for part in self.named.values())
        return Context(replace(self.family, variables=(*self.family.variables, *extra)))

    def _body(self, part: Named) -> Node:
        return textbook(part.body, self.context, [self.row.text, *(binder.name for binder in part.binders)])

    def _in_nodes(self, expr: Expr, axes: Sequence[n.Binder]) -> Node:
        return textbook(expr, self._with_names(), [self.row.text, *(axis.name for axis in axes)])

    def _finished(self, node: Node) -> Node:
        """With each variable at the datum, and each name worth what it stands for."""
        parts = {part.name: part for part in self.named.values()}

        def is_weight(factor: Node) -> bool:
            own = parts.get(getattr(factor.array, "text", "")) if isinstance(factor, n.Index) else None
            return isinstance(factor, n.Compare) or bool(own and own.by_row and _is_indicator(own.body))

        def meant(part: Node) -> Node | None:
            match part:
                case n.Shorthand():
                    return part
                case n.Name(name) | n.Index(n.Name(name)) if name in parts:
                    return self._shorthand(parts[name], tuple(map(self._finished, part.args[1:])))
                case n.Name(name) if name in self.family.by_name:
                    return n.Datum(name, self.row)
                case n.Div(above, below) if is_over_data(build.factors_of(above)[-1]) and not below.has(n.Rows):
                    *scale, whole = build.factors_of(above)
                    return n.Mul((n.Div(build.multiply(*scale), below).map(self._finished), self._finished(whole)))
                case n.Mul(factors) if (weights := list(filter(is_weight, factors))) and factors[0] not in weights:
                    return self._finished(n.Mul((*weights, *(x for x in factors if x not in weights))))
                case n.Sum((rows,), n.Mul(factors), None) if (
                    is_over_data(part)
                    and (tests := [x for x in factors if isinstance(x, n.Compare)])
                    and len(tests) < len(factors)
                ):
                    rest = build.multiply(*(x for x in factors if x not in tests))
                    return n.Sum(
                        (rows,), self._finished(rest), self._finished(reduce(partial(n.Compare, "and"), tests))
                    )
                case n.Sum((first, _, *_), body, None) if isinstance(first.domain, n.Rows):
                    return n.Sum((first,), build.transform(n.Sum(part.binders[1:], body), meant))
            return None

        return in_design_matrix(build.transform(node, meant), self.family)

    def _worth(self, part: Named) -> Node:
        family, rows = self.family, n.Binder(self.row.text, n.Rows())
        if part.by_row:
            mean = define.model_expectation(family, family.hidden, family.recorded, self._body(part))
            return build.substitute(mean, define.at_datum(family))
        body = self._finished(self._in_nodes(part.body, part.binders))
        return n.Average(rows, body) if part.name.startswith(BAR) else n.Sum((rows,), body)

    def _shorthand(self, part: Named, indices: tuple[Node, ...]) -> Node:
        subscripts, rest = (self.row,) * part.by_row + indices, part.binders[len(indices) :]
        given = {binder.name: index for binder, index in zip(part.binders, indices, strict=False)}
        worth = build.substitute(n.Tabulated(rest, self._worth(part)) if rest else self._worth(part), given)
        return n.Shorthand(n.Index(n.Name(part.name), subscripts) if subscripts else n.Name(part.name), worth)

    def _definition(self, part: Named) -> Claim:
        family, binders, worth = self.family, part.binders, self._worth(part)
        context = self._with_names()
        whole = MatrixNotation(context.family).over(self._in_nodes(part.body, binders), binders) if binders else None
        if whole and not self._is_count(part.body) and not part.body.has(sp.Sum, sp.KroneckerDelta):
            binders, worth = (), build.transform(worth, lambda x: self._whole_body(x, whole))
        elif isinstance(worth, n.Expectation) and _is_indicator(part.body) and _names_values(part.body):
            slots = (_slot(factor, family.by_name) for factor in build.factors_of(worth.body))
            worth = replace(worth.distribution, of=tuple(slots))  # type: ignore[call-arg]
        left = self._shorthand(part, tuple(n.Name(binder.name) for binder in binders))
        fills = Parameter(part.name, self._body(part), part.binders) if part.by_row else None
        rows = (n.Binder(self.row.text, n.Rows()),) * part.by_row
        return Claim(n.Relation(left, worth, ":="), indices=(*rows, *binders), fills=fills)

    def _whole_body(self, node: Node, whole: Node) -> Node | None:
        if isinstance(node, n.Expectation):
            return replace(node, body=whole)
        return replace(node, body=self._finished(whole)) if isinstance(node, n.Sum | n.Average) else None


def _outermost(expr: Expr) -> list[Expr]:
    return [expr] if isinstance(expr, OverData) else [x for part in expr.args for x in _outermost(part)]


def _is_indicator(expr: Expr) -> bool:
    return all(isinstance(factor, sp.KroneckerDelta) for factor in sp.Mul.make_args(expr))


def _names_values(indicators: Expr) -> bool:
    return not any(side.is_Add for delta in indicators.atoms(sp.KroneckerDelta) for side in delta.args)


def _slot(indicator: Node, variables: dict[str, Variable]) -> n.Slot:
    subject, value = sorted(indicator.args, key=lambda side: side.free.isdisjoint(variables))
    return n.Slot(min(subject.free & variables.keys()), value, subject.args[1:])
