"""The grammar of an expression: sums, products and powers. Every item is consumed, or the step is unread."""

import re
from dataclasses import replace
from itertools import pairwise

from symexp.errors import Meaningless, OutOfReach
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.reading import derivatives, ellipses, expectations, functions, integrals, sums, symbols
from symexp.reading.cursor import Cursor
from symexp.reading.extent import checked_extent
from symexp.reading.items import Item, Items, Unread, spelled, split, unexpected
from symexp.reading.scripts import compare_hint, indices, number_of

STARTERS = ("sum", "prod", "int", "iint", "nabla", "partial", "oo", "|", "||", "dots")
WIDE_SPACE = re.compile(r"\\q?quad|\\[;: ]|~")
COMPARISONS = {"=": "==", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}


class Parser(Cursor):
    def expression(self) -> Node:
        start, terms = self.position, list[Node]()
        while not terms or self.at("+", "-"):
            negative = False
            while self.at("+", "-"):
                negative ^= self.take().text == "-"
            terms.append(n.Neg(self.term()) if negative else self.term())
        terms = ellipses.filled(terms, n.Sum, self.glossary.notation.count) if terms[1:] else terms
        return self._placed(n.Add(tuple(terms)), start) if terms[1:] else terms[0]

    def starts_factor(self) -> bool:
        item = self.peek()
        if item is not None and item.is_symbol("|", "||"):
            return not item.lower and self._closing_bar() is not None
        return item is not None and (item.kind not in ("symbol", "relation") or item.is_symbol(*STARTERS))

    def term(self, stop: int | None = None) -> Node:
        start, factors = self.position, [self.factor()]
        while stop is None or self.position < stop:
            if self.at("/") and (slash := self.take()):
                below = [self.signed_factor()]
                # a/bc is (a/b)c, unless only a/(bc) holds.
                while (
                    self.starts_factor()
                    and self.items[self.position].kind in ("letter", "sqrt", "fence")
                    and self.reading.choose(slash)
                ):
                    below.append(self.factor())
                factors = [n.Div(build.multiply(*factors), build.multiply(*below))]
            elif self.at("cdot", "*", "odot", "otimes"):
                sign, right = self.take().text, self.signed_factor()
                if sign == "cdot" and not isinstance(right, n.Transpose):
                    factors = [n.Call("times", (build.multiply(*factors), right))]
                elif sign in ("odot", "otimes"):
                    factors[-1] = n.Call("hadamard" if sign == "odot" else "outer", (factors[-1], right))
                else:
                    factors.append(right)
            elif self.at("|") and self.items[self.position].lower:
                factors = [derivatives.evaluated_at(self, build.multiply(*factors), self.take())]
            elif self.starts_factor():
                factors.append(self.factor())
            else:
                break
        factors = ellipses.filled(factors, n.Product, self.glossary.notation.count) if factors[1:] else factors
        for before, after in pairwise(factors):
            if isinstance(before, n.Transpose) and isinstance(after, n.Name) and after.text in self.reading.loose:
                self.reading.note_use(after.text, "vector")
        return self._placed(n.Mul(tuple(factors)) if factors[1:] else factors[0], start)

    def _placed(self, node: Node, start: int) -> Node:
        checked_extent(node, self.reading.extents)
        self.reading.spans[node] = self.items[start], self.items[self.position - 1]
        return node

    def factor(self) -> Node:
        start = self.position
        with self.deeper():
            node = self._primary((self.peek() and derivatives.slashed(self)) or self.take())
        if self.fence("(") and _may_be_inverse_function(node):
            self.reading.doubts.append("a power of -1 before a bracket may be an inverse function")
        if self.at("!"):
            node = self.scripted(n.Call("factorial", (node,)), self.take())
        return self._placed(node, start)

    def _primary(self, item: Item) -> Node:
        match item.kind:
            case "number":
                return self._number(item)
            case "letter" if self._is_big_letter(item):
                return sums.sum_or_product(self, replace(item, text="sum" if item.text == "Sigma" else "prod"))
            case "word" if item.text.lower() in ("hess", "hessian", "grad") and self.starts_factor():
                order = [Item("number", "2", item.first, item.last)] * (item.text.lower() != "grad")
                return derivatives.nabla(self, replace(item, text="nabla", upper=order))
            case "letter" | "word":
                return symbols.letter(self, item)
            case "text" if item.text.strip() in self.glossary.definitions:
                return symbols.letter(self, replace(item, text=item.text.strip()))
            case "frac" if derivatives.is_derivative(item):
                return derivatives.fraction(self, item)
            case "frac":
                return self.scripted(n.Div(*map(self.read, item.parts)), item)
            case "binom":
                return self.scripted(n.Call("binomial", tuple(map(self.read, item.parts))), item)
            case "sqrt":
                inside, degree = self.read(item.inside), item.parts[1]
                return self.scripted(
                    n.Pow(inside, n.Div(build.ONE, self.read(degree))) if degree else n.Call("sqrt", (inside,)), item
                )
            case "group":
                return self.scripted(self.read(item.inside), item)
            case "fence":
                return self._fence(item)
            case "grid":
                return self.scripted(self._grid(item), item)
            case "accent":
                return self._accent(item)
        if item.is_symbol("sum", "prod"):
            return sums.sum_or_product(self, item)
        if item.is_symbol("int", "iint"):
            return integrals.integral(self, item)
        if item.is_symbol("nabla", "partial"):
            return derivatives.nabla(self, item)
        if item.is_symbol("dots"):
            return ellipses.DOTS
        if item.is_symbol("oo") and item.is_bare:
            return build.INFINITY
        self.position -= 1
        if item.is_symbol("|", "||") and (end := self._closing_bar()) is not None:
            between = self.items[self.position + 1 : end]
            closing = self.items[end]
            self.position = end + 1
            return self._fence(replace(closing, kind="fence", parts=[between]))
        raise unexpected(item)

    def _is_big_letter(self, item: Item) -> bool:
        """Whether a Σ or a Π is typed for the operator."""
        is_free = item.text not in self.glossary.definitions and item.text not in self.glossary.names
        return item.text in ("Sigma", "Pi") and is_free and bool(item.lower) and self.starts_factor()

    def _closing_bar(self) -> int | None:
        text = self.items[self.position].text
        return next(
            (place for place in range(self.position + 2, len(self.items)) if self.items[place].is_symbol(text)), None
        )

    def _number(self, item: Item) -> Node:
        if (node := functions.indicator(self, item)) is not None:
            return node
        if (
            (item.font in ("bold", "board") and item.text != "0")
            or item.lower
            or ((after := self.peek()) and after.kind == "number")
        ):
            raise Unread(f"'{item.shown}' was not understood")
        return self.scripted(number_of(item), item)

    def _fence(self, item: Item) -> Node:
        parts = split(item.inside, ",")
        if item.text == "<":
            if len(parts) != 2:
                return expectations.angled(self, item)
            pair = [self.read(part) for part in parts]
            for name in (x.text for x in pair if isinstance(x, n.Name) and x.text in self.reading.loose):
                self.reading.note_use(name, "vector")
            return self.scripted(n.Dot(*pair), item)
        if item.text == "|":
            if spelled(item.inside) in ("D", "X", "Y") and item.inside[0].text not in self.glossary.names:
                if spelled(item.inside) != "D":
                    raise Unread(f"the size '{item.shown}' is not known")
                return n.Name(self.glossary.notation.count)
            inside = self.read(item.inside)
            return self.scripted(n.Call("det" if self._is_matrix(inside) else "abs", (inside,)), item)
        if item.text == "||" and spelled(item.lower) in ("", "2", "F"):
            return self.scripted(n.Call("norm", (self.read(item.inside),)), replace(item, lower=[]))
        if not item.is_fence():
            raise unexpected(item)
        if any(x.kind == "relation" for x in item.inside):
            if item.text != "[" and len(parts) > 1:
                raise unexpected(item)
            return self.scripted(self.condition(item.inside), item)
        if spelled(item.upper) in ("T", "top") and not parts[1:] and WIDE_SPACE.search(item.shown):
            self.reading.doubts.append("spaces may set the entries of a vector apart")
        between_limits = item.text == "[" and item.lower and item.upper and spelled(item.upper) not in ("T", "top", "2")
        if between_limits or any(x.kind == "relation" for x in item.lower):
            return derivatives.evaluated_at(self, self.read(item.inside), item)
        return self.scripted(n.Vector(tuple(map(self.read, parts))) if parts[1:] else self.read(item.inside), item)

    def _is_matrix(self, node: Node) -> bool:
        try:
            return len(self.family.arrays.shape(node)) == 2
        except (Meaningless, OutOfReach):
            return False

    def _grid(self, item: Item) -> Node:
        rows = [[cell.inside for cell in row] for row in item.parts]
        if not rows:
            raise unexpected(item)
        if "cases" not in item.text:
            vectors = [n.Vector(tuple(map(self.read, row))) for row in rows]
            matrix = (
                n.Transpose(vectors[0])
                if len(rows) == 1
                else n.Vector(tuple(x.entries[0] if len(x.entries) == 1 else x for x in vectors))
            )
            return n.Call("det", (matrix,)) if item.text == "vmatrix" else matrix
        values, conditions = [], []
        for row in rows:
            flat = [x for cell in row for x in cell]
            cut = (
                len(row[0])
                if row[1:]
                else next((place for place, x in enumerate(flat) if x.kind == "text" or x.is_symbol(",")), len(flat))
            )
            value, test = (
                [x for x in part if x.kind != "text" and x.text not in ("otherwise", "else", "if")]
                for part in (flat[:cut], flat[cut:])
            )
            value, test = _unpunctuated(value), _unpunctuated(test)
            if not test and not any(word in spelled(flat[cut:]).lower() for word in ("other", "else", "o.w", "o/w")):
                raise Unread("a case has no condition")
            values.append(self.read(value))
            conditions.append(self.condition(test) if test else build.ONE)
        return n.Cases(tuple(values), tuple(conditions))

    def _accent(self, item: Item) -> Node:
        first, *rest = item.inside or [item]
        if item.text == "bar" and item.inside:
            body = self.read(item.inside)
            used = tuple(variable.slot for variable in self.family.recorded if variable.name in body.free)
            if used:
                return self.scripted(n.DataExpectation(used, body), item)
        if first is item or not (first.text == "E" or first.kind == "word" or (first.kind == "letter" and not rest)):
            raise unexpected(item)
        self.items[self.position : self.position] = rest
        return symbols.letter(
            self, replace(first, accent=item.text, lower=first.lower or item.lower, upper=first.upper or item.upper)
        )

    def scripted(self, node: Node, item: Item) -> Node:
        if item.lower:
            found = indices(self, item.lower, 2)
            axes = self.glossary.axes(self.glossary.theta)
            for index in found:
                self.reading.hint(index, axes[0] if axes else n.Rows(), firm=False)
            node = n.Index(node, tuple(found))
        if item.primes > 1:
            raise unexpected(item)
        if item.primes:
            if isinstance(node, n.Vector | n.Datum | n.Name | n.Statistic | n.Index) or self.reading.choose(
                (item, "prime")
            ) == bool(self.glossary.uses_parameter(node) and not self.glossary.axes(self.glossary.theta)):
                node = n.Transpose(node)
            else:
                node = n.Derivative(node, n.Name(min(self.glossary.usual, default=self.glossary.theta)))
        text = spelled(item.upper)
        if text in ("T", "top") and not (
            text == "T" and "T" in self.family.constants and not isinstance(node, n.Index | n.Name | n.Datum)
        ):
            return n.Transpose(node)
        if (
            text == "t"
            and "t" not in self.reading.bound
            and not isinstance(node, n.Constant | n.Number)
            and "t" not in self.glossary.names
            and self.reading.choose("t transposes")
        ):
            return n.Transpose(node)
        return n.Pow(node, self.read(item.upper)) if item.upper else node

    def condition(self, items: Items) -> Node:
        items = [
            replace(x, kind="symbol", text=x.text.strip())
            if x.kind in ("text", "word") and x.text.strip() in ("and", "or")
            else x
            for x in items
        ]
        if len(options := split(items, "or")) > 1:
            return n.Compare(
                "or", self.condition(options[0]), self.condition([x for option in options[1:] for x in option])
            )
        result = None
        for part in split(items, ",", "and"):
            signs = [x for x in part if x.kind == "relation"]
            if not signs or any(x.text not in COMPARISONS for x in signs):
                raise unexpected(next(iter(signs or part or items)))
            sides = [self.read(side) for side in split(part, *COMPARISONS)]
            for sign, left, right in zip(signs, sides, sides[1:], strict=False):
                compare_hint(self, left, right)
                result = build.both(result, n.Compare(COMPARISONS[sign.text], left, right))
        assert result is not None
        return result


def _may_be_inverse_function(node: Node) -> bool:
    return (
        isinstance(node, n.Pow)
        and node.exponent == n.Neg(build.ONE)
        and isinstance(node.base, n.Derivative | n.Shorthand)
    )


def _unpunctuated(items: list[Item]) -> list[Item]:
    kept = [place for place, item in enumerate(items) if not item.is_symbol(",", ".", ";", ":")]
    return items[kept[0] : kept[-1] + 1] if kept else []
