"""Items as LaTeX, so that a report can show a symbol as its author wrote it. Only our own commands are printed."""

from symexp.homework.syntax.items import Item, Items
from symexp.language.latex import SIGNS
from symexp.language.names import word_latex

SYMBOLS = {
    **SIGNS, **{name: rf"\{name}" for name in ("cdot", "top", "dots", "sum", "prod", "int", "nabla", "partial", "in")},
    **{name: rf"\{name}" for name in ("sim", "odot", "setminus", "pm", "approx")}, **{x: x for x in "+-*/,;:!'"},
    "|": r"\mid", "||": r"\|", "oo": r"\infty", "to": r"\to",
}  # fmt: skip
FENCES = {"(": "({})", "[": "[{}]", "{": r"\{{{}\}}", "<": "< {} >", "|": "|{}|", "||": r"\|{}\|", "(]": "({}]"}
FONTS = {"script": "mathcal", "board": "mathbb"}
TEMPLATES = {"frac": r"\frac{{{}}}{{{}}}", "binom": r"\binom{{{}}}{{{}}}", "sqrt": r"\sqrt{{{}}}", "group": "({})"}


def written(items: Items) -> str:
    texts = [_item(item) for item in items]
    return "".join(text if not k or text[:1] in ("(", "[", ",", ";") else f" {text}" for k, text in enumerate(texts))


def _item(item: Item) -> str:
    text = _nucleus(item)
    if item.accent:
        text = rf"\{item.accent}{{{text}}}"
    primes = "'" * item.primes
    text = f"{{{text}{primes}}}" if primes and item.upper else text
    upper = f"^{{{written(item.upper)}}}" if item.upper else primes
    return text + upper + (f"_{{{written(item.lower)}}}" if item.lower else "")


def _nucleus(item: Item) -> str:
    parts = [written(part) for part in item.parts]
    match item.kind:
        case "letter":
            return word_latex(item.text, FONTS.get(item.font, "") if item.text.isupper() else "")
        case "word" | "text" | "number":
            return item.text if item.kind == "number" else word_latex(item.text, "mathrm")
        case "fence":
            return FENCES[item.text].format(*parts)
        case "accent":
            return rf"\{item.text}{{{parts[0]}}}"
        case "grid":
            rows = (" & ".join(written(cell.inside) for cell in row) for row in item.parts)
            return r"\begin{pmatrix}" + r" \\ ".join(rows) + r"\end{pmatrix}"
    return TEMPLATES[item.kind].format(*parts) if item.kind in TEMPLATES else SYMBOLS.get(item.text, r"\dots")
