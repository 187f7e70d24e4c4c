"""How a name is spelled, and how it looks in LaTeX.

A name's text is `stem`, then optionally `_subscript`, then primes: `theta_1`, `x'`. Names that only a
reader or a derivation makes may start with an accent and a tilde: `hat~theta`, `bar~x`.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi
psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"""
GREEK = dict(zip(_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩℓ", strict=True))
GREEK_NAMES = {letter: name for name, letter in GREEK.items()}
ACCENTS = ("hat", "bar", "tilde", "check", "dot", "mathcal")


def split_name(text: str) -> tuple[str, str, str, str]:
    """The accent, stem, subscript and primes. Trailing digits on a letter are a subscript: `x1` is x₁."""
    accent, _, rest = text.rpartition("~")
    rest = rest.replace("@", "_")
    plain = rest.rstrip("'*")
    stem, _, subscript = plain.partition("_")
    if not stem or plain.endswith("_"):
        stem, subscript = plain, ""
    numbered = re.fullmatch(r"([^\W\d]+)([0-9]+)", stem)
    if numbered and not subscript and (len(numbered[1]) == 1 or numbered[1] in GREEK):
        stem, subscript = numbered.groups()
    return accent, stem, subscript, rest[len(plain) :]


def root_name(text: str) -> str:
    """`sigma` for `sigma2`, and `sigma_x` for `sigma2_x`. Any other name is its own."""
    return re.sub(r"^((?:\w+~)?(?:sigma|σ|tau|τ|s))2(?=$|_|')", r"\1", text)


def squares_among(names: Collection[str]) -> frozenset[str]:
    """The names that stand for squares, as `sigma2` does unless there is a `sigma` or a `sigma1` beside it."""
    stems = Counter(stem.rstrip("0123456789") for stem in {name.partition("_")[0] for name in names})
    found = (name for name in names if root_name(name) != name and stems[root_name(name).partition("_")[0]] <= 1)
    return frozenset(form for name in found for form in (name, f"hat~{name}", f"{name}'"))


def flat_name(name: str, place: Iterable[int]) -> str:
    """`W[1,2]` for the entry that NumPy has at (0, 1), and the bare name for a scalar."""
    subscripts = ",".join(str(index + 1) for index in place)
    return f"{name}[{subscripts}]" if subscripts else name


def word_latex(word: str, font: str = "") -> str:
    """One letter or some words. Only letters, digits, dots, spaces and _ get through, so a name is never TeX code."""
    word = re.sub(r"[^\w. ]", "", GREEK_NAMES.get(word, word)).strip()
    if word in GREEK or not word:
        return f"\\{word or 'dots'}"
    escaped = word.replace("_", r"\_")
    if not word.isascii() or " " in word or "." in word:
        return rf"\text{{{escaped}}}"
    if word.isdigit() or (word.isalpha() and len(word) == 1 and not font):
        return word
    return rf"\{font or 'mathrm'}{{{escaped}}}"


@lru_cache(maxsize=1024)
def name_latex(text: str, font: str = "", indices: str = "") -> str:
    """A whole name, with any indices joined to its own subscript."""
    accent, stem, subscript, marks = split_name(text)
    body = word_latex(stem, font)
    if accent in ACCENTS:
        body = rf"\{accent}{{{body}}}"
    lower = ",".join(part for part in (subscript and word_latex(subscript), indices) if part)
    upper = "^{*}" if "*" in marks else marks
    return body + upper + (f"_{{{lower}}}" if lower else "")
