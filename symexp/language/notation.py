"""A course's letters and habits, which both the printer and the reader follow."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from symexp.errors import SymexpError, require_known
from symexp.language.build import unused
from symexp.language.names import GREEK_NAMES, root_name, split_name, squares_among

# What each letter stands for, and the letters to fall back on when a model has taken it.
LETTERS = {
    "parameter": ("the parameter", ["eta", "phi", "omega"]),
    "statistic": ("the statistic", ["phi", "F", "t"]),
    "base": ("the base measure", ["g", "nu", "rho"]),
    "log_partition": ("the log-partition function", ["Psi", "Phi", "F"]),
    "partition": ("the partition function", ["Omega", "Xi", "Q"]),
    "objective": ("the objective", ["ell", "J", "Lambda"]),
    "count": ("the number of data", ["N", "m", "M"]),
    "density": ("the distribution", ["P", "f", "q"]),
}
# The first choice of each is the paper's.
STYLES = {
    "gradient": ("d", "nabla"),
    "probability": ("subscript", "semicolon", "bar"),
    "datum": ("superscript", "subscript"),
    "normaliser": ("A", "Z"),
    "expectation": ("E", "sum"),
}


@dataclass(frozen=True)
class Notation:
    parameter: str = "theta"
    statistic: str = "T"
    base: str = "h"
    log_partition: str = "A"
    partition: str = "Z"
    objective: str = "L"
    count: str = "n"
    density: str = "p"
    total: bool = False
    negated: bool = False
    gradient: str = "d"
    probability: str = "subscript"
    datum: str = "superscript"
    normaliser: str = "A"
    expectation: str = "E"
    row: str = "i"  # The index of a datum. It is ours to pick, so that it clashes with nothing.
    lone: str = ""  # The model's only parameter, if it is one that was numbered. It is printed with no number.
    squares: frozenset[str] = frozenset()  # The model's names that are printed as squares, as sigma2 is.
    stems: frozenset[str] = frozenset()  # The letters of the model's names, which no function may be printed as.

    @property
    def letters(self) -> set[str]:
        return {getattr(self, key) for key in LETTERS}

    def avoiding(self, taken: Collection[str], chosen: Collection[str]) -> tuple["Notation", list[str]]:
        """Give way to the model's names, and to the letters that the user chose. Also says what moved."""
        letters: dict[str, Any] = {}
        notes = []
        for key in sorted(LETTERS, key=lambda key: key not in chosen):
            letter = wanted = getattr(self, key)
            if wanted in taken or wanted in letters.values():
                meaning, spares = LETTERS[key]
                busy = {*taken, *letters.values(), *(getattr(self, other) for other in LETTERS)}
                letter = next((spare for spare in spares if spare not in busy), unused(wanted, busy))
                notes.append(f"The name {wanted} is taken, so {meaning} is written {letter}.")
            letters[key] = letter
        busy = {*taken, *letters.values()}
        row = next((letter for letter in "inmsrqt" if letter not in busy), unused("i", busy))
        stems = frozenset(GREEK_NAMES.get(stem, stem) for stem in (split_name(root_name(name))[1] for name in taken))
        return replace(self, row=row, squares=squares_among(taken), stems=stems, **letters), notes


def read_notation(table: Any) -> Notation:
    if not isinstance(table, Mapping):
        raise SymexpError('notation must be a table, such as { parameter = "eta" }.')
    keys = [field.name for field in fields(Notation) if field.name not in ("row", "lone", "squares", "stems")]
    settings: dict[str, Any] = {}
    for key, value in table.items():
        require_known("notation key", key, keys)
        if key in LETTERS:
            value = GREEK_NAMES.get(value, value).removeprefix("\\") if isinstance(value, str) else ""
            if not value.isidentifier():
                raise SymexpError(f'notation.{key} must be a name, such as "b" or "eta".')
            if twin := next((other for other in LETTERS if settings.get(other) == value), None):
                raise SymexpError(f"notation gives the letter {value} to both {twin} and {key}.")
        elif key in STYLES and value not in STYLES[key]:
            raise SymexpError(f"notation.{key} must be one of: {', '.join(STYLES[key])}.")
        elif key not in STYLES and not isinstance(value, bool):
            raise SymexpError(f"notation.{key} must be true or false.")
        settings[key] = value
    return Notation(**settings)
