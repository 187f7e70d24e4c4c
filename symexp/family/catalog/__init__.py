"""The built-in models and laws: a file each, here and in laws/. Listing them imports nothing heavy."""

import os
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from symexp.errors import SymexpError, did_you_mean

FIGURE_1 = ("plain", "conditional", "hidden", "conditional-hidden")
STANDARD = (  # The families of the reference table.
    *("bernoulli", "binomial", "categorical", "multinomial", "poisson", "zero-truncated-poisson", "geometric"),
    *("negative-binomial", "logarithmic-series", "zeta", "gaussian-known-variance", "gaussian", "log-normal"),
    *("laplace-known-centre", "exponential", "gamma", "chi-squared", "inverse-gamma", "inverse-gaussian", "rayleigh"),
    *("weibull-known-shape", "pareto", "beta", "dirichlet", "von-mises", "multivariate-gaussian"),
)
ALIASES = {
    "gmm": "gaussian-mixture",
    "hmm": "hidden-markov-model",
    "lda": "discriminant-analysis",
    "mvn": "multivariate-gaussian",
    "multivariate-normal": "multivariate-gaussian",
    "ppca": "pca",
    "crf": "chain-crf",
    "vmf": "von-mises-fisher",
}
_FOLDER = Path(__file__).parent


@cache
def names() -> tuple[str, ...]:
    return *FIGURE_1, *sorted(path.stem for path in _FOLDER.glob("*.toml") if path.stem not in FIGURE_1)


def is_path(source: str) -> bool:
    """Anything with a dot or a slash is a file's path, and never a built-in's name."""
    return bool(set(source) & set("./\\"))


def is_laws(source: str) -> bool:
    """A path may have a tilde too, but none between a name and a law."""
    return re.search(r"[\w\]'\"`.]\s*[~∼]\s*(\w+\s*(\(|;|$)|$)|\s[~∼]\s", source) is not None and not os.path.isfile(
        source
    )


def full_name(name: str) -> str:
    """The built-in that a name stands for, in any letter case, or the name itself."""
    tidy = re.sub(r"[\s_]+", "-", name.strip().lower())
    return tidy if tidy in names() else ALIASES.get(tidy, name)


def text(name: str) -> str:
    if (name := full_name(name)) not in names():
        hint = did_you_mean(name, [*names(), *ALIASES]) or " `symexp models` lists the built-in ones."
        raise SymexpError(f"There is no model file or built-in model '{name}'.{hint}")
    return (_FOLDER / f"{name}.toml").read_text(encoding="utf-8")


def keys(name: str) -> dict[str, Any]:
    return tomllib.loads(text(name))


@cache
def law_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("laws/*.toml")))


@cache
def law(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / "laws" / f"{name}.toml").read_text(encoding="utf-8"))
