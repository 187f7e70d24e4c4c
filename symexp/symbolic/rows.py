"""The rows that a sheet can have. To add one, write a function that yields its parts and list it in ROWS."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

from symexp.errors import require_known
from symexp.symbolic import figure_rows as first
from symexp.symbolic.figure import Figure
from symexp.symbolic.parts import Part, concluded


class Row(NamedTuple):
    title: str
    parts: Callable[[Figure], Iterable[Part]]
    default: bool = False  # Whether a sheet has it unasked.
    needs: str = ""  # What a model must have, if the row can be empty.


def further(name: str) -> Callable[[Figure], Iterable[Part]]:
    """A function of further_rows.py, which is imported only for a sheet that has one of its rows."""
    return lambda figure: getattr(import_module("symexp.symbolic.further_rows"), name)(figure)


ROWS = {
    "standard_form": Row("Standard form", first.standard_form, True, "a model that is given by its density"),
    "definition": Row("Definition", first.definition, True),
    "log_partition": Row("Log-partition function", first.log_partition, True),
    "gradient": Row("Gradient of log-partition", first.gradient, True),
    "datum_objective": Row("Objective for one datum", lambda figure: concluded(figure.datum_objective), True),
    "objective": Row("Learning objective", lambda figure: concluded(figure.objectives[0]), True),
    "objective_sum": Row("As a sum over the data", lambda figure: concluded(figure.objectives[1]), True),
    "objective_expectation": Row("As an expectation", lambda figure: concluded(figure.objectives[2]), True),
    "condition": Row("Condition at the optimum", first.condition, True),
    "note": Row("Note", first.note, True, "a hidden or a conditioned variable"),
    "mean": Row("Mean parameters", further("mean")),
    "inverse": Row("Inverse map", further("inverse"), needs="means that can be solved for the parameters"),
    "hessian": Row("Hessian", further("hessian")),
    "fisher": Row("Fisher information", further("fisher")),
    "estimate": Row("Maximum likelihood", further("estimate")),
    "posterior": Row("Posterior", further("posterior"), needs="a hidden variable"),
    "em": Row("EM step", further("em"), needs="a hidden variable"),
    "scoring": Row("Fisher scoring", further("scoring"), needs="to be a regression, given by its law or its density"),
    "entropy": Row("Entropy", further("entropy")),
    "kl": Row("KL divergence", further("kl")),
    "conjugate": Row("Conjugate prior", further("conjugate"), needs="every variable to be observed"),
}


def choose_rows(wanted: str | Iterable[str] | None) -> list[str]:
    """Rows from a list or from comma-separated text, in the order given. `all` and `default` stand for several."""
    names = ["default"] if wanted is None else wanted.split(",") if isinstance(wanted, str) else wanted
    groups = {"all": list(ROWS), "default": [name for name, row in ROWS.items() if row.default]}
    chosen = []
    for name in (name.strip().replace("-", "_") for name in names):
        require_known("row", name, [*ROWS, *groups])
        chosen += groups.get(name, [name])
    return list(dict.fromkeys(chosen))
