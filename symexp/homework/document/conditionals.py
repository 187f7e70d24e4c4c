"""TeX's conditionals. Where a test cannot be decided, both branches are kept, so that no step is lost."""

import operator
import re
from collections.abc import Container

from symexp.homework.document.tokens import Stream, Token, spelling

PRIMITIVES = r"\if \ifx \ifnum \ifdim \ifodd \ifcase \ifcat \ifdefined \ifcsname \ifvmode \ifhmode \ifpdf"
NUMBER_TESTS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}


class Conditionals:
    def __init__(self) -> None:
        self.switches: dict[str, bool | None] = dict.fromkeys(PRIMITIVES.split())
        self.switches |= {r"\iftrue": True, r"\iffalse": False, r"\ifmmode": True}
        self._open: list[bool | None] = []  # Whether each test that we are inside came out true.

    def follow(self, token: Token, stream: Stream, macros: Container[str]) -> bool:
        """Act on the token if it has to do with a conditional, and say whether it had."""
        name = token.text
        if name == r"\newif":
            self.switches[spelling(stream.argument())] = False
        elif (setting := re.fullmatch(r"\\(\w+)(true|false)", name)) and rf"\if{setting[1]}" in self.switches:
            self.switches[rf"\if{setting[1]}"] = setting[2] == "true"
        elif name in self.switches:
            holds = self._test(name, stream, macros)
            if holds is not False or self._skip_branch(stream) == r"\else":
                self._open.append(holds)
        elif name == r"\else":
            if self._open and self._open[-1]:
                self._open.pop()
                self._skip_branch(stream)
        elif name == r"\fi":
            del self._open[-1:]
        else:
            return False
        return True

    def _test(self, name: str, stream: Stream, macros: Container[str]) -> bool | None:
        if name == r"\ifdefined":
            return spelling(stream.argument()) in macros
        ahead = [token.text for token in stream.pending[:-8:-1] if token.text != " "]
        if name == r"\ifnum" and re.fullmatch(r"[0-9]{1,9}[<=>][0-9]{1,9}", "".join(ahead[:3])):
            left, sign, right = (stream.next_is(text) and text for text in ahead[:3])
            return NUMBER_TESTS[str(sign)](int(left), int(right))
        if name == r"\if" and all(re.fullmatch(r"\w", text) for text in "".join(ahead[:2])[:2]):
            return spelling(stream.argument()) == spelling(stream.argument())
        return self.switches[name]

    def _skip_branch(self, stream: Stream) -> str:
        r"""Drop tokens up to the \else or \fi that goes with the last test, and give that."""
        depth = 0
        while stream:
            name = stream.take().text
            if not depth and name in (r"\else", r"\fi"):
                return name
            depth += (name in self.switches) - (name == r"\fi")
        return ""
