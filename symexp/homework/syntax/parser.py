"""From tokens to items: do what TeX would do, and drop whatever changes only the look."""

import re
from collections.abc import Collection
from dataclasses import replace

from symexp import limits
from symexp.homework.document.tokens import REFUSED, Stream, Token, spelling
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.items import Item
from symexp.homework.syntax.nesting import nest

PAIRS = {(":", "="): ":=", ("=", ":"): "=:", ("<", "="): "<=", (">", "="): ">=", ("=", "="): "="}


def parse(tokens: list[Token], names: Collection[str], plain: bool = False) -> list[Item]:
    """`names` are runs of letters to keep whole. `plain` is for mathematics that was typed without TeX."""
    return nest(_Parser(names, plain).flat(tokens, 0))


class _Parser:
    def __init__(self, names: Collection[str], plain: bool) -> None:
        self.names, self.plain = names, plain

    def flat(self, tokens: list[Token], depth: int, font: str = "") -> list[Item]:
        if depth > limits.NESTING and tokens:
            return [Item("bad", f"it is nested deeper than the limit of {limits.NESTING}", tokens[0], tokens[-1])]
        stream, items = Stream(tokens), list[Item]()
        while stream:
            if stream.peek() in v.FONT_SWITCHES:
                font = v.FONT_SWITCHES[stream.take().text]
            elif stream.peek() in (r"\over", r"\choose"):
                token = stream.take()
                parts = [nest(items), nest(self.flat(stream.pending[::-1], depth + 1, font))]
                return [Item("frac" if token.text == r"\over" else "binom", "", tokens[0], tokens[-1], parts)]
            elif stream.peek() == "{" and _takes_an_operand(items):
                items += self.operand(stream, depth, font)
            else:
                items += self.next(stream, depth, font)
        return items

    def operand(self, stream: Stream, depth: int, font: str) -> list[Item]:
        r"""Braces do not show, but whoever types \log{a + b} or \E{X + Y} means them as brackets."""
        opening = stream.take()
        inside = self.flat(stream.until("}"), depth + 1, font)
        nested = nest(inside)
        if len(nested) < 2 or _takes_an_operand(inside) or any(x.kind in ("relation", "bad") for x in nested[:1]):
            return inside
        if any(x.kind == "bad" or x.is_symbol("break", "&") for x in nested):
            return inside
        return [Item("fence", "(", opening, inside[-1].last, [nested])]

    def argument(self, stream: Stream, depth: int, font: str = "") -> list[Item]:
        """One token is an argument too, and if it is a font or an accent it brings its own argument along."""
        stream.next_is(" ")
        if depth <= limits.NESTING and (
            stream.peek() in v.FONTS or stream.peek() in v.ACCENTS or stream.peek() in v.TEXTS | v.FRACTIONS
        ):
            return self.next(stream, depth + 1, font)
        return self.flat(stream.argument(), depth + 1, font)

    def next(self, stream: Stream, depth: int, font: str) -> list[Item]:
        token = stream.take()
        text = token.text

        def item(kind: str, content: str = "", parts: list[list[Item]] | None = None) -> list[Item]:
            last = next((part[-1].last for part in reversed(parts or []) if part), token)
            return [Item(kind, content, token, last, parts or [], font)]

        def argument(own_font: str = font) -> list[Item]:
            return self.argument(stream, depth, own_font)

        if text in v.IGNORED:
            for _ in range(v.IGNORED[text]):
                stream.next_is("*")
                stream.optional()
                stream.argument()
            return []
        if text.isalpha() and text.isascii():
            return self.letters(token, font)
        if (text.isdigit() and text.isascii()) or (text == "." and stream.peek().isdigit()):
            while stream.peek().isdecimal() or (
                stream.peek() == "." and "." not in text and stream.pending[-2:][0].text.isdecimal()
            ):
                text += stream.take().text
            return item("number", text)
        text = "_" if text == r"\_" else text  # As people escape it in Markdown.
        if text in ("^", "_") or (text == "*" and stream.peek() == "*" and stream.take()):
            return item("_" if text == "_" else "^", parts=[nest(self.script(stream, depth))])
        if text in v.LETTERS or text in self.names:
            return item("letter", v.LETTERS.get(text, text))
        if text == "{":
            return self.grouped(self.flat(stream.until("}"), depth + 1, font), stream, token)
        if pair := PAIRS.get((text, stream.peek())) or (text == "!" and self.plain and stream.peek() == "=" and "!="):
            stream.take()
            return item("relation", pair)
        if text == "=" and stream.peek() == ">" and stream.take():
            return item("symbol", "implies")
        if text == r"\not":
            return item("relation", "!=" if spelling(stream.argument()) == "=" else "approx")
        if text in v.SIZES:
            return self.sized(token, stream)
        if text in (r"\\", r"\hspace"):
            stream.next_is("*")
            if text == r"\hspace":
                stream.argument()
            elif stream.peek() == "[" and re.match(r"\[-?[\d.]+ ?[a-z]", spelling(stream.pending[:-8:-1])):
                stream.optional()
        for kind, table in (
            ("relation", v.RELATIONS),
            ("relation", v.DESCRIPTIONS),
            ("open", v.OPENERS),
            ("close", v.CLOSERS),
            ("symbol", v.SYMBOLS),
        ):
            if text in table:
                return item(kind, table[text])
        if text in "+-*/,;.:|!'&" or text in v.IMPLICATIONS:
            return item("symbol", "implies" if text in v.IMPLICATIONS else text)
        if text in v.FONTS:
            stream.next_is("*")
            own = v.FONTS[text]
            return argument(font if own == "upright" and font == "board" else own)
        if text in v.TEXTS:
            return self.text(token, stream.argument(), depth)
        if text in v.ACCENTS:
            inside = nest(argument())
            if (
                len(inside) == 1
                and inside[0].kind == "letter"
                and not inside[0].accent
                and not (inside[0].upper and v.ACCENTS[text] == "bar")
            ):
                return [replace(inside[0], accent=v.ACCENTS[text], first=token)]
            return item("accent", v.ACCENTS[text], [inside])
        if text in v.FRACTIONS or text in v.BINOMIALS:
            return item("frac" if text in v.FRACTIONS else "binom", parts=[nest(argument()), nest(argument())])
        if text == r"\sqrt":
            degree = nest(self.flat(stream.optional() or [], depth + 1))
            if stream.peek() == "(" and self.plain:
                return item("word", "sqrt")
            return item("sqrt", parts=[nest(argument()), degree])
        return self.decorated(token, stream, depth, font) if text[0] == "\\" else item("bad", _complaint(token))

    def decorated(self, token: Token, stream: Stream, depth: int, font: str) -> list[Item]:
        text = token.text
        if text in v.WRAPPERS:
            stream.optional()
            for _ in range(v.WRAPPERS[text]):
                stream.argument()
            return self.flat([x for x in stream.argument() if x.text != "$"], depth + 1, font)
        if text in v.BRACES:
            inside = self.argument(stream, depth, font)
            while stream.next_is("_") or stream.next_is("^"):
                self.argument(stream, depth)
            if not inside or inside[0].is_symbol("+", "-") or any(x.kind == "relation" for x in nest(inside)):
                return inside
            return [Item("group", "", token, inside[-1].last, [nest(inside)])]
        if text in (r"\overset", r"\underset", r"\stackrel", r"\xlongequal"):
            script = self.argument(stream, depth)
            base = (
                [Item("relation", "=", token, token)] if text == r"\xlongequal" else self.argument(stream, depth, font)
            )
            if len(base) == 1 and (base[0].kind == "relation" or base[0].is_symbol("implies")):
                words = "".join(x.shown for x in script).lower()
                sign = ":=" if base[0].text == "=" and re.search("def|triangle|delta", words) else base[0].text
                mark = re.sub(r"\W*(?:math|text)\w*|[{} ]", "", words)
                # Equal in distribution, or up to a constant.
                sign = {"d": "approx", "c": "propto", "+": "propto"}.get(mark, sign) if sign == "=" else sign
                return [replace(base[0], text=sign, font="set" * bool(re.search("!|set", words)))]
            return [*base, Item("_" if text == r"\underset" else "^", "", token, token, [nest(script)])]
        if text in (r"\kern", r"\mkern", r"\mskip", r"\hskip"):
            while stream.peek() in ("-", ".", " ") or stream.peek().isdigit():
                stream.take()
            if (unit := stream.take() if stream else token).text[2:] and unit.text.isalpha():
                stream.push([unit._replace(text=unit.text[2:])])
            return []
        if text == r"\qty":
            inside = nest(self.argument(stream, depth, font)) if stream.peek() == "{" else []
            return [Item("fence", "{", token, inside[-1].last, [inside])] if inside else []
        if text in (r"\pdv", r"\dv"):
            return self.physics_derivative(token, stream, depth)
        if text == r"\substack":
            return [replace(x, text=",") if x.is_symbol("break") else x for x in self.argument(stream, depth, font)]
        if text.startswith(r"\begin{"):
            return self.environment(token, stream, depth)
        if v.is_known_word(text[1:]):
            return [Item("word", text[1:], token, token)]
        for pattern, (look, accent) in v.GUESSES.items():
            if found := re.fullmatch(pattern, text):
                letter = next(filter(None, found.groups()))
                return [
                    Item(
                        "letter", letter.upper() if look == "board" else letter, token, token, font=look, accent=accent
                    )
                ]
        return [Item("bad", _complaint(token), token, token)]

    def physics_derivative(self, command: Token, stream: Stream, depth: int) -> list[Item]:
        r"""\pdv{x}, \pdv[2]{f}{x} and \pdv{f}{x}{y}, of the physics package."""
        stream.next_is("*")
        order, parts = self.flat(stream.optional() or [], depth + 1), [self.argument(stream, depth)]
        while stream.peek() == "{" and len(parts) < 3:
            parts.append(self.argument(stream, depth))
        body, *targets = parts if parts[1:] else [[], *parts]
        d = Item("symbol", "partial", command, command)
        order = [Item("number", "2", command, command)] if targets[1:] else order
        below = [x for target in targets for x in (replace(d, upper=[] if targets[1:] else order), *nest(target))]
        return [Item("frac", "", command, below[-1].last, [[replace(d, upper=order), *nest(body)], below])]

    def letters(self, token: Token, font: str) -> list[Item]:
        word = token.text

        def part(kind: str, text: str, offset: int = 0) -> Item:
            own = (
                token
                if token.end - token.start != len(word)
                else token._replace(start=token.start + offset, end=token.start + offset + len(text))
            )
            return Item(kind, text, own, own, font=font)

        if len(word) == 1 or word in self.names or (word in v.GREEK and (self.plain or len(word) > 3)):
            return [part("letter", word)]
        if self.plain and word in v.SPELLED_SYMBOLS:
            return [replace(part("symbol", word), text=v.SPELLED_SYMBOLS[word])]
        is_product = word in ("kl", "PR") or (
            word in ("pr", "ind", "sig", "lse", "cte", "Be", "Po", "NB", "IG") and not self.plain
        )
        if is_product and not font:
            return [part("letter", letter, offset) for offset, letter in enumerate(word)]
        if (font == "upright" and not (word[0] == "d" and len(word) == 2)) or (
            v.is_known_word(word) and word not in v.GREEK
        ):
            return [part("word", word)]
        known = "|".join(["log", "exp", "ln", *(name for name in v.GREEK if self.plain or len(name) > 4)])
        found = re.finditer(f"{known}|.", word)
        if re.fullmatch("d?(?:LL|NLL)", word):
            return [part("letter", "d"), part("word", word[1:], 1)]
        if len(word) > 4 and not re.search(known, word):
            return [part("word", word)]
        return [part("word" if x[0] in v.FUNCTIONS else "letter", x[0], x.start()) for x in found]

    def script(self, stream: Stream, depth: int) -> list[Item]:
        """TeX takes one character. Somebody who types x^10, e^(a+b) or x^-1 means more."""
        stream.next_is(" ")
        if stream.peek() == "(":
            opening = stream.take()
            return self.flat([opening, *stream.until(")", "("), opening._replace(text=")")], depth + 1)
        if depth < limits.NESTING and stream.peek() == "-" and stream.pending[-2:][0].text.isalnum():
            return [*self.next(stream, depth, ""), *self.script(stream, depth + 1)]
        if stream.peek().isdigit() or (
            self.plain
            and (
                stream.peek() in v.GREEK
                or stream.peek().lower() in v.LABELS
                or (len(stream.peek()) == 2 and stream.peek().islower())
            )
        ):
            return self.next(stream, depth + 1, "")
        return self.argument(stream, depth)

    def grouped(self, inside: list[Item], stream: Stream, opening: Token) -> list[Item]:
        """Braces do not show, so they group only what a script is put on."""
        stream.next_is(" ")
        if stream.peek() in ("^", "_") and (len(inside) != 1 or not inside[0].is_bare):
            nested = nest(inside)
            if (
                len(nested) == 1
                and nested[0].kind == "letter"
                and not (nested[0].upper and not nested[0].upper[0].is_fence("("))
            ):
                return nested
            return [Item("group", "", opening, inside[-1].last if inside else opening, [nested])]
        return inside

    def sized(self, size: Token, stream: Stream) -> list[Item]:
        delimiter = stream.argument()
        text = spelling(delimiter)
        side = "open" if size.text.endswith(("left", "l")) else "close" if size.text.endswith(("right", "r")) else ""
        bar = {"|": "|", r"\vert": "|", r"\|": "||", r"\Vert": "||", "<": "<", ">": "<"}.get(text)
        if bar and (side or text in "<>"):
            return [Item(side or ("open" if text == "<" else "close"), bar, size, delimiter[0])]
        stream.push([] if text == "." else delimiter)
        return []

    def text(self, command: Token, tokens: list[Token], depth: int) -> list[Item]:
        """One word may be a name or a function. More than that is prose, with any mathematics in it set apart."""
        words = spelling(
            [
                token
                for token in tokens
                if token.text not in ("{", "}", *v.TEXTS, *v.FONT_SWITCHES, r"\tiny", r"\scriptsize")
            ]
        )
        last = tokens[-1] if tokens else command
        if "intertext" in command.text:
            return [
                Item("symbol", "break", command, command),
                Item("text", words, command, last),
                Item("symbol", "break", last, last),
            ]
        if not words.strip(".,;~ ") or words.isdigit():
            return self.flat(tokens, depth + 1)
        name, spaced = words.rstrip("."), tokens[0].text == " " or last.text == " "
        if name.isalpha() and (
            v.is_known_word(name) or not (spaced or name.lower() in v.SHORT_WORDS or name == "otherwise")
        ):
            return [
                Item("letter" if len(name) == 1 or name in self.names else "word", name, command, last, font="upright")
            ]
        if words[0] == "(" or "$" not in words or not re.match("(if|for|when|where|with) ", words):
            return [Item("text", words, command, last)]
        runs: list[list[Token]] = [[]]
        for token in tokens:
            if token.text == "$":
                runs.append([])
            else:
                runs[-1].append(token)
        return [
            x
            for place, run in enumerate(runs)
            if spelling(run)
            for x in (self.flat(run, depth + 1) if place % 2 else [Item("text", spelling(run), run[0], run[-1])])
        ]

    def environment(self, begin: Token, stream: Stream, depth: int) -> list[Item]:
        name = begin.text[7:-1].rstrip("*")
        if name in ("array", "alignedat", "aligned") and stream.peek() == "[":
            stream.optional()
        if name in ("array", "alignedat", "subarray"):
            stream.argument()
        body, end, level = list[Token](), begin.text.replace("begin", "end"), 0
        while stream and ((token := stream.take()).text != end or level):
            level += (token.text == begin.text) - (token.text == end)
            body.append(token)
        inside = self.flat(body, depth + 1)
        if name in v.ALIGNED:
            return inside
        if not name.endswith(("matrix", "cases", "array")):
            return [Item("bad", f"the environment {name[:40]} is not known", begin, begin)]
        return [Item("array", name, begin, body[-1] if body else begin, [inside])]


def _takes_an_operand(items: list[Item]) -> bool:
    """Whether they end with a function's name or a big operator, and its scripts."""
    last = next((item for item in reversed(items) if item.kind not in ("_", "^")), None)
    if last is None:
        return False
    is_named = last.kind == "letter" and (last.font == "board" or last.first.text == "P")
    return is_named or (last.kind == "word" and v.is_known_word(last.text)) or last.is_symbol("sum", "prod", "nabla")


def _complaint(token: Token) -> str:
    if token.text.startswith(REFUSED):
        return token.text.removeprefix(REFUSED)
    return (
        f"the command {token.text[:40]} is not known"
        if token.text[0] == "\\"
        else f"the character '{token.text[:1]}' was not understood"
    )
