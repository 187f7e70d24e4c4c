"""Text as TeX that needs only the basic Computer Modern fonts, also where it holds a formula in Unicode."""

import re
import unicodedata

from symexp.render.mathtree import SYMBOLS
from symexp.render.unicode_math import ACCENTS, BLACKBOARD, LOWERED, RAISED

MATHS = (
    {symbol: command for command, symbol in SYMBOLS.items() if not symbol.isascii()}
    | {symbol: rf"\mathbb{{{letter}}}" for letter, symbol in BLACKBOARD.items() if not symbol.isascii()}
    | {"·": r"\cdot", "√": r"\surd", "′": "'", "→": r"\to", "±": r"\pm", "≡": r"\equiv", "ϕ": r"\phi", "ϵ": r"\epsilon"}
    | {character: character for character in "<>|"}
)
SCRIPTS = {
    small: f"{{}}{mark}{{{MATHS.get(large, large)}}}"
    for mark, table in (("_", LOWERED), ("^", RAISED))
    for large, small in table.items()
    if small != large
}
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#%&"}
    | {character: rf"\texttt{{\symbol{{{ord(character)}}}}}" for character in '\\{}_^~"'}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {character: f"${command}$" for character, command in (MATHS | SCRIPTS).items()}
    | {"$": r"\symbol{36}", "`": r"{}`{}", "\N{EM SPACE}": r"\quad{}"}
)
ACCENTED = re.compile(f"(.)([{''.join(ACCENTS.values())}])")
# What LaTeX itself can set in those fonts: these, and a Latin letter with one of these accents.
KNOWN = re.compile("[\x00-\x7fßæÆœŒøØłŁ–—‘’“”…¡¿\xa0]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c]|[CcSsTt]\u0327")


def tex_text(text: str) -> str:
    commands, parts = {mark: name for name, mark in ACCENTS.items()}, ACCENTED.split(text)
    written = parts[0].translate(ESCAPES)
    for base, mark, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        written += rf"$\{commands[mark]}{{\mbox{{{base.translate(ESCAPES)}}}}}$" + rest.translate(ESCAPES)
    return re.sub("-(?=-)", "-{}", written)


def with_stand_ins(source: str) -> str:
    """Has pdflatex print the code point of each character that it lacks, where it would stop. XeTeX is unaffected."""
    lacking = sorted(ord(x) for x in set(source) if not KNOWN.fullmatch(unicodedata.normalize("NFD", x)))
    declared = "".join(rf"\DeclareUnicodeCharacter{{{code:04X}}}{{\mbox{{[U+{code:04X}]}}}}" + "\n" for code in lacking)
    preamble = f"\\ifdefined\\DeclareUnicodeCharacter\n{declared}\\fi\n" if lacking else ""
    return source.replace("\\begin{document}\n", f"{preamble}\\begin{{document}}\n", 1)
