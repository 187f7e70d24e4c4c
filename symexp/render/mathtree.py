"""The printer's small LaTeX vocabulary as a tree, from which the other notations are written."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from symexp.language.names import GREEK

SYMBOLS = {f"\\{name}": letter for name, letter in GREEK.items()} | {
    r"\sum": "∑", r"\prod": "∏", r"\int": "∫", r"\infty": "∞", r"\nabla": "∇", r"\partial": "∂", r"\top": "⊤",
    r"\cdot": "⋅", r"\times": "×", r"\dots": "…", r"\mid": "|", r"\in": "∈", r"\neq": "≠", r"\le": "≤", r"\ge": "≥",
    r"\propto": "∝", r"\succeq": "⪰", r"\preceq": "⪯", r"\succ": "≻", r"\prec": "≺", r"\leftarrow": "←",
    r"\approx": "≈", r"\sim": "∼", r"\odot": "⊙", r"\{": "{", r"\}": "}", r"\|": "‖", r"\_": "_", "-": "−",
}  # fmt: skip
SPACES = (r"\,", r"\quad")
RELATIONS = {
    "=",
    "<",
    ">",
    r"\neq",
    r"\le",
    r"\ge",
    r"\propto",
    r"\succeq",
    r"\preceq",
    r"\succ",
    r"\prec",
    r"\leftarrow",
    r"\sim",
}
ARGUMENTS = {"frac": 2, "binom": 2, "underset": 2} | dict.fromkeys(
    [
        "sqrt",
        "hat",
        "bar",
        "tilde",
        "check",
        "dot",
        "mathbb",
        "mathcal",
        "mathsf",
        "mathrm",
        "operatorname",
        "filledin",
    ],
    1,
)
CLOSERS = {"(": ")", "[": "]", r"\{": r"\}"}
TOKEN = re.compile(r"\\text\{(?:[^{}\\]|\\_)*\}|\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|\\.|[0-9]+(?:\.[0-9]+)?|\S")


@dataclass(eq=False, slots=True)
class Item:
    """A token, or a command, bracket or grid with its parts. Any of them may have scripts."""

    kind: str  # "token", "text", "group", "fence", "big" (a lone bracket), "grid", or the name of a command
    text: str = ""  # The token, the words, the environment, or the opening bracket.
    parts: tuple[Items, ...] = ()  # A grid's parts are rows, whose items are groups.
    closing: str = ""
    grows: bool = False  # Whether a fence is \left ... \right.
    lower: Items | None = None
    upper: Items | None = None
    source: str = ""


Items = tuple[Item, ...]


@lru_cache(maxsize=2048)
def parse(latex: str) -> Items:
    return _Parser(latex).items()


class _Parser:
    def __init__(self, latex: str) -> None:
        self.latex, self.tokens, self.position = latex, list(TOKEN.finditer(latex)), 0
        self.texts = [*(token[0] for token in self.tokens), ""]

    def peek(self) -> str:
        return self.texts[self.position]

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1][0]

    def items(self) -> Items:
        found = []
        while self.peek() not in ("", "}", ")", "]", r"\}", r"\right", "&", "\\\\") and self.peek()[:5] != r"\end{":
            start = self.tokens[self.position].start()
            item = self.item()
            while self.peek() in ("_", "^", "'"):
                match self.take():
                    case "_":
                        item.lower = self.argument()
                    case "^":
                        item.upper = (*(item.upper or ()), *self.argument())
                    case _:
                        item.upper = (*(item.upper or ()), Item("token", "′"))
            item.source = self.latex[start : self.tokens[self.position - 1].end()]
            found.append(item)
        return tuple(found)

    def argument(self) -> Items:
        item = self.item()
        return item.parts[0] if item.kind == "group" else (item,)

    def item(self) -> Item:
        token = self.take()
        if token == "{":
            inside = self.items()
            self.take()
            return Item("group", parts=(inside,))
        if token in (r"\Bigl", r"\Bigr"):
            return Item("big", self.take())
        if token in CLOSERS or token == r"\left":
            opening = self.take() if token == r"\left" else token
            inside = self.items()
            closing = self.take()
            return Item(
                "fence", opening, (inside,), self.take() if closing == r"\right" else closing, token == r"\left"
            )
        if token.startswith(r"\text{"):
            return Item("text", token[6:-1].replace(r"\_", "_"))
        if token.startswith(r"\begin{") or token == r"\substack":
            self.position += token == r"\substack"
            return self.grid(token.removeprefix(r"\begin").strip("\\{}"))
        if token[1:] in ARGUMENTS:
            return Item(token[1:], parts=tuple(self.argument() for _ in range(ARGUMENTS[token[1:]])))
        return Item("token", token)

    def grid(self, environment: str) -> Item:
        rows: list[list[Item]] = [[]]
        while True:
            rows[-1].append(Item("group", parts=(self.items(),)))
            separator = self.take()
            if separator == "\\\\":
                rows.append([])
            elif separator != "&":
                return Item("grid", environment, tuple(map(tuple, rows)))


def letters(items: Items) -> str:
    """The plain text of a font command's argument."""
    return "".join(SYMBOLS.get(item.text, item.text) for item in items)
