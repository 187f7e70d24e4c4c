"""Text as TeX-like tokens that remember their place. Comments and listings are left out, and Unicode becomes LaTeX."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from symexp.homework.document.source import Source
from symexp.language.names import GREEK_NAMES
from symexp.render.mathtree import SYMBOLS


class Token(NamedTuple):
    text: str
    source: Source
    start: int
    end: int
    final: bool = False  # Never to be expanded as a macro.


# Tokens that no text can hold, since # is a token of its own. What follows the mark is their content.
MODEL, HEADING, REFUSED, PARAGRAPH = "#model ", "#heading ", "#refused ", "#paragraph"

UNICODE = {symbol: command for command, symbol in SYMBOLS.items() if not symbol.isascii()} | {
    "–": "-", "—": "-", "‐": "-", "‑": "-", "·": r"\cdot", "∙": r"\cdot", "•": r"\cdot", "∗": "*", "⁄": "/", "∕": "/",
    "÷": "/", "′": "'", "″": "''", "’": "'", "‘": "'", "∣": "|", "∥": r"\|", "√": r"\sqrt", "≡": r"\equiv",
    "≜": r"\triangleq", "≔": ":=", "≝": ":=", "⩽": r"\le", "⩾": r"\ge", "≦": r"\le", "≧": r"\ge", "⇒": r"\implies",
    "⟹": r"\implies", "⇔": r"\iff", "⟺": r"\iff", "→": r"\to", "∴": r"\therefore", "∀": r"\forall", "∼": r"\sim",
    "⟨": r"\langle", "⟩": r"\rangle", "〈": r"\langle", "〉": r"\rangle", "⟦": "[", "⟧": "]",
    "∎": r"\qed", "□": r"\qed",
    "■": r"\qed", "✓": r"\qed", "ϵ": r"\epsilon", "ϕ": r"\phi", "ϑ": r"\theta", "µ": r"\mu", "⊺": r"\top", "±": r"\pm",
    "⊗": r"\otimes", "≽": r"\succeq", "≼": r"\preceq", "⋯": r"\dots", "＝": "=", "\u200b": "", "\ufeff": "", "\xad": "",
}  # fmt: skip
MARKS = {"\u0302": r"\hat", "\u0304": r"\bar", "\u0305": r"\bar", "\u0303": r"\tilde"}
STYLES = {"DOUBLE-STRUCK": r"\mathbb", "SCRIPT": r"\mathcal", "BOLD": r"\mathbf"}  # By a word in a letter's name.
RAISED, LOWERED = "⁰¹²³⁴-⁹⁺⁻⁽⁾ⁱⁿᵀᵗᵏᵐˣʸᶿʲᵃᵇ", "₀-₎ₐₑₕ-ₜᵢⱼᵣᵤᵥₓ"

PATTERN = re.compile(
    rf"""(?P<address>https?://[^\s$}}]+)|(?P<word>[A-Za-z]+(?![\u0302-\u0305]))|(?P<space>\s+)
    |(?P<model>(?:%+|<!--)\s*symexp:\s*model\s*=\s*(?P<name>[^\n]{{1,300}}?)[ \t]*(?:-->|$))
    |(?P<skip>\\begin\{{(?P<code>[Vv]erbatim|lstlisting|minted|comment|tikzpicture|algorithmic)\*?\}}
            (?s:.*?)(?:\\end\{{(?P=code)\*?\}}|\Z)
        |\\(?:verb\*?|lstinline(?:\[[^]\n]*\])?|mintinline\{{\w+\}})
            (?:\{{.{{0,500}}?\}}|(?P<edge>[^a-zA-Z\s]).{{0,500}}?(?P=edge))
        |\\(?:url|href)\{{[^}}\n]{{0,500}}\}})
    |(?P<comment>%.*\n?)|(?P<heading>^\#{{1,6}}[ ]+(?=\S))
    |(?P<entity>&(?:amp|lt|gt|nbsp);)|(?P<doubled>\\\\(?=[()\[\]])(?!\[[-.\d]+\w\w\]))
    |(?P<script>[{RAISED}]+|[{LOWERED}]+)
    |(?P<plain>\\[A-Za-z]+|\\(?s:.)|\$\$|[0-9]+|[\x00-\x7f](?![\u0302-\u0305]))|(?P<other>.[\u0302-\u0305]?)""",
    re.VERBOSE | re.MULTILINE,
)


def tokenize(source: Source) -> Iterator[Token]:
    text, position = source.shown, 0
    while found := PATTERN.match(text, position):
        first, position = position, found.end()
        texts: tuple[str, ...] = (found[0],)
        match found.lastgroup:
            case "space":
                is_blank = found[0].count("\n") > (text[first - 1 : first] != "\n")  # A comment takes its line's end.
                texts = (PARAGRAPH if is_blank else "\n" if "\n" in found[0] else " ",)
            case "entity":
                texts = (html.unescape(found[0]).strip() or " ",)
            case "doubled" if source.doubles_backslashes:
                position, texts = first + 1, ()
            case "model":
                texts = (MODEL + found["name"].strip("\"'"),)
            case "heading":
                position, texts = (
                    (first + 1, ("#",)) if source.is_tex else (position, (f"{HEADING}{found[0].count('#')}",))
                )
            case "skip" | "address":
                texts = ()
            case "comment":
                texts = () if source.is_tex else ("\n",)
            case "script" | "other":
                texts = _spelled(found[0])
        for part in texts:
            yield Token(part, source, first, position)


@lru_cache(maxsize=1024)
def _spelled(text: str) -> tuple[str, ...]:
    """The LaTeX tokens for a character, with its accent, or for a run of raised or lowered ones."""
    if re.match(f"[{RAISED}{LOWERED}]", text):
        inner = (token for character in unicodedata.normalize("NFKC", text) for token in _spelled(character))
        return ("^" if re.match(f"[{RAISED}]", text) else "_", "{", *inner, "}")
    if text in UNICODE:
        return (UNICODE[text],) if UNICODE[text][:1] == "\\" else tuple(UNICODE[text])
    base, *marks = list(unicodedata.normalize("NFD", text))
    if marks and marks[0] in MARKS:
        return (MARKS[marks[0]], "{", *_spelled(base), "}")
    name, plain = unicodedata.name(base, ""), unicodedata.normalize("NFKC", text)
    if "⁄" in plain:
        return (r"\frac", "{", plain[0], "}", "{", plain[2:], "}")
    if plain not in (text, "$") and (plain.isascii() or plain in GREEK_NAMES or plain in UNICODE):
        font = next((command for style, command in STYLES.items() if style in name), "")
        return (font, "{", *_spelled(plain), "}") if font else _spelled(plain)
    return (text,)


class Stream:
    """Tokens to be taken one at a time, or an argument at a time, and put back."""

    def __init__(self, tokens: list[Token]) -> None:
        self.pending = tokens[::-1]
        self._has_unclosed = False

    def __bool__(self) -> bool:
        return bool(self.pending)

    def peek(self) -> str:
        return self.pending[-1].text if self.pending else ""

    def take(self) -> Token:
        return self.pending.pop()

    def push(self, tokens: list[Token]) -> None:
        self.pending += reversed(tokens)

    def next_is(self, text: str) -> bool:
        """Whether it comes next, after any spaces. If so it is taken."""
        ahead = 1
        while ahead <= len(self.pending) and self.pending[-ahead].text in (" ", "\n"):
            ahead += 1
        if found := ahead <= len(self.pending) and self.pending[-ahead].text == text:
            del self.pending[-ahead:]
        return found

    def until(self, closing: str, opening: str = "{") -> list[Token]:
        """Up to the closing token outside any braces, which is dropped. An unclosed group ends with its paragraph."""
        taken: list[Token] = []
        depth, is_long = 0, closing == "}" and not self._has_unclosed
        while self.pending and (is_long or self.peek() != PARAGRAPH):
            token = self.take()
            if token.text == closing and depth <= 0:
                return taken
            depth += (token.text in ("{", opening)) - (token.text in ("}", closing))
            taken.append(token)
        if is_long:
            self._has_unclosed = True
            self.push(taken)
            return self.until(closing, opening)
        return [*taken, taken[-1]._replace(text=f"{REFUSED}a '{closing}' is missing")] if taken else []

    def argument(self) -> list[Token]:
        """A braced group without its braces, or else one character or command."""
        while self.peek() in (" ", "\n"):
            self.take()
        if not self.pending or self.peek() == PARAGRAPH:
            return []
        token = self.take()
        if token.text == "{":
            return self.until("}")
        if len(token.text) > 1 and token.text.isalnum():
            self.push([token._replace(text=token.text[1:], start=min(token.start + 1, token.end))])
            return [token._replace(text=token.text[0], end=min(token.start + 1, token.end))]
        return [token]

    def optional(self) -> list[Token] | None:
        return self.until("]", "[") if self.next_is("[") else None


def spelling(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens).strip()
