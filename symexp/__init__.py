"""Derive, verify, typeset and fit exponential families, and check derivations about them.

Start with `symexp.load("poisson")`, or declare a model of your own with `symexp.Model`. `symexp.sheet`
makes a handout, `symexp.check` marks a derivation, and `symexp.grade` marks a class.
`symexp.exercise` plants a mistake for students to find, and `symexp.plot` has the pictures.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symexp.errors import NotExponentialFamily, SymexpError

if TYPE_CHECKING:
    from symexp.api import check, exercise, grade, load, sheet, table
    from symexp.model import Model

__all__ = ["Model", "NotExponentialFamily", "SymexpError", "check", "exercise", "grade", "load", "sheet", "table"]


def __getattr__(name: str) -> Any:
    """SymPy is imported at first use, so that `import symexp` and `symexp --help` are quick."""
    if name in __all__:
        return getattr(import_module("symexp.api"), name)
    if name == "plot":
        return import_module("symexp.plot")
    raise AttributeError(f"module 'symexp' has no attribute '{name}'")


def __dir__() -> list[str]:
    from importlib.util import find_spec

    return [*__all__, *["plot"] * bool(find_spec("matplotlib"))]


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext symexp` adds the cell magic `%%symexp_check MODEL`."""
    from symexp.magic import register

    register(shell)
