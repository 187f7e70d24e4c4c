"""From a model's text to its log-partition function, beside SymPy's `summation` or `integrate`, then `simplify`.

The models have one scalar variable and a list of statistics: all such in the catalogue, and some that are in no
catalogue. symexp gets the model's keys, and its time includes finding the parameter space, checking the result by brute
force, and checking a built-in's law against its statistics. SymPy gets the same statistics and base as text, and is
told more: each constant's value, and the sign of each parameter that has only one.

Each attempt runs in a process of its own, after a warm-up on models that are not measured. So imports cost nothing,
and no cache holds anything of the model in hand. The times are CPU times, the least of two.
A model counts if SymPy finishes within the patience with a formula that has the right value at one point. Leaving out
the models on which it is slowest favours SymPy. The figures are geometric means over the models that count.

The last row is the same work from a shell, as whole processes, imports included, on three of the models.
"""

import multiprocessing
import re
import sys
import time
from collections.abc import Callable, Iterator
from itertools import product
from statistics import geometric_mean
from typing import Any

import scipy.special  # noqa: F401  symexp would import it at first use.
import sympy as sp

import symexp
from benchmarks.timing import SYMEXP, Comparison, process
from symexp.family import catalog

Keys = dict[str, Any]

PATIENCE = 3.0  # Seconds.
ENDS = {"binary": "0..1", "naturals": "0..oo", "integers": "-oo..oo", "real": "(-oo, oo)", "positive": "(0, oo)"}
WARM_UP = [
    {"observed": {"x": "(1, oo)"}, "statistics": ["x/3"], "base": "x + 2"},
    {"observed": {"x": "2..oo"}, "statistics": ["3*x"], "base": "1/(x - 2)!"},
]
OTHERS = [  # A domain, a base and the statistics.
    ("positive", "x^2", "x^2"),
    ("positive", "x^3", "x"),
    ("positive", "1 + x", "x"),
    ("positive", "1", "x^2"),
    ("positive", "1/sqrt(x)", "x"),
    ("positive", "x^(-3/2)", "1/x"),
    ("positive", "1", "sqrt(x)"),
    ("positive", "exp(-x)", "log(x)"),
    ("(2, oo)", "1", "x"),
    ("(3, oo)", "1/x", "log(x)"),
    ("(0, 1)", "1", "log(x)"),
    ("(0, 1)", "x", "log(1 - x)"),
    ("(0, 5)", "1", "x"),
    ("(-1, 1)", "1", "x"),
    ("real", "1", "x^2"),
    ("real", "1", "x^4"),
    ("real", "exp(-x^2)", "x"),
    ("real", "x^2", "x^2"),
    ("1..oo", "1", "x"),
    ("naturals", "x + 1", "x"),
    ("naturals", "2^x/x!", "x"),
    ("naturals", "1/(2*x)!", "x"),
    ("1..6", "1", "x"),
    ("0..4", "binomial(4, x)", "x"),
    ("positive", "x^4", "x^2"),
    ("positive", "x^2", "x^3"),
    ("positive", "x*(2 + x)", "x"),
    ("positive", "1/x^3", "1/x"),
    ("positive", "sqrt(x)", "x"),
    ("positive", "exp(-2*x)", "x"),
    ("(1, oo)", "x", "log(x)"),
    ("(1, oo)", "x", "x^2"),
    ("(0, 2)", "1", "log(x)"),
    ("(0, 1)", "1 - x", "log(x)"),
    ("(2, 7)", "1", "x"),
    ("real", "1", "(x - 3)^2"),
    ("real", "exp(-x^2/8)", "x"),
    ("real", "1", "x^6"),
    ("3..oo", "1", "x"),
    ("naturals", "1/(x + 1)!", "x"),
    ("0..3", "1", "x^2"),
    ("0..9", "1", "x"),
]
SCRIPT = """import sympy as sp
x, theta_1, theta_2 = sp.Symbol("x", {kind}), sp.Symbol("theta_1", real=True), sp.Symbol("theta_2", negative=True)
print(sp.simplify(sp.log({total})))"""
FROM_A_SHELL = {
    "poisson": ("integer=True", "sp.summation(sp.exp(theta_1 * x) / sp.factorial(x), (x, 0, sp.oo))"),
    "gaussian": ("real=True", "sp.integrate(sp.exp(theta_1 * x + theta_2 * x**2), (x, -sp.oo, sp.oo))"),
    "gamma": ("positive=True", "sp.integrate(x**theta_1 * sp.exp(theta_2 * x), (x, 0, sp.oo))"),
}


def by_symexp(keys: Keys, _: dict[str, int]) -> Any:
    return symexp.Model(**keys).log_partition()


def by_sympy(keys: Keys, signs: dict[str, int]) -> Any:
    ((name, domain),) = keys["observed"].items()
    domain, names = ENDS.get(domain, domain), dict(keys.get("constants", {}))
    discrete = ".." in domain
    low, high = sp.sympify(domain.replace("..", ","), names, rational=True)
    known = {"real": True, "integer": discrete, "nonnegative": low >= 0, "positive": low >= int(discrete)}
    x = names[name] = sp.Symbol(name, **{fact: True for fact, holds in known.items() if holds})
    weight = sp.sympify(keys.get("base", "1"), names, rational=True)
    for (parameter, sign), statistic in zip(signs.items(), keys["statistics"], strict=True):
        theta = sp.Symbol(parameter, **{("real", "positive", "negative")[sign]: True})
        weight *= sp.exp(theta * sp.sympify(statistic, names, rational=True))
    return sp.simplify(sp.log((sp.summation if discrete else sp.integrate)(weight, (x, low, high))))


def in_a_fork(work: Callable[[], Any]) -> Any:
    """What the work returns, or None if it fails or outlasts our patience."""
    ours, theirs = multiprocessing.Pipe()

    def run() -> None:
        try:
            theirs.send(work())
        except Exception:  # SymPy gives up in many ways.
            theirs.send(None)

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    result = ours.recv() if ours.poll(PATIENCE) else None
    child.kill()
    child.join()
    return result


def facts(keys: Keys) -> tuple[dict[str, int], dict[str, float], float]:
    """Each parameter's sign, or 0 if it has both, a point of the parameter space, and A there."""
    model = symexp.Model(**keys)
    grid = (
        dict(zip(model.statistics, values, strict=True))
        for values in product((-2.5, -0.4, 0.7), repeat=len(model.statistics))
    )
    inside = [point for point in grid if model.log_partition_at(point) < float("inf")]
    signs = {name: -int(all(p[name] < 0 for p in inside)) + all(p[name] > 0 for p in inside) for name in inside[0]}
    return signs, inside[0], model.log_partition_at(inside[0])


def cold_seconds(
    derive: Callable[[Keys, dict[str, int]], Any],
    keys: Keys,
    signs: dict[str, int],
    point: dict[str, float],
    expected: float,
) -> float | None:
    """None unless it gives a formula with the expected value."""

    def attempt() -> float | None:
        derive(WARM_UP[0], {"theta_1": -1})  # A fork pays for each page of memory that it first touches.
        start = time.process_time()
        formula = derive(keys, signs)
        spent = time.process_time() - start
        formula = formula.subs({symbol: point[symbol.name] for symbol in formula.free_symbols})
        return None if formula.has(sp.Sum, sp.Integral) or not abs(complex(formula) - expected) < 1e-6 else spent

    first = in_a_fork(attempt)
    return first and min(first, in_a_fork(attempt) or first)


def both_times(keys: Keys) -> tuple[float | None, float | None]:
    signs, point, expected = in_a_fork(lambda: facts(keys))
    point |= keys.get("constants", {})
    ours, theirs = (cold_seconds(side, keys, signs, point, expected) for side in (by_symexp, by_sympy))
    return ours, theirs


def is_scalar(keys: Keys) -> bool:
    alone = not keys.keys() & {"hidden", "conditioned"} and isinstance(keys.get("statistics"), list)
    return alone and len(keys["observed"]) == 1 and not re.search(r"[\^{]|spin", *keys["observed"].values())


def measure() -> Iterator[Comparison]:
    for keys in WARM_UP:
        by_symexp(keys, {})
        by_sympy(keys, {"theta_1": -1})
    built_in = [keys for keys in map(catalog.keys, catalog.names()) if is_scalar(keys)]
    others = [{"observed": {"x": domain}, "base": base, "statistics": rest} for domain, base, *rest in OTHERS]
    for kind, models in (("built-in", built_in), ("other", others)):
        pairs = [(ours, theirs) for ours, theirs in map(both_times, models) if ours and theirs]
        ours, theirs = map(geometric_mean, zip(*pairs, strict=True))
        yield Comparison(f"Model text to A, on {len(pairs)} of {len(models)} {kind} models", ours, "SymPy", theirs, 0.2)

    commands = ([SYMEXP, "derive", name, "--rows", "log_partition"] for name in FROM_A_SHELL)
    scripts = ([sys.executable, "-c", SCRIPT.format(kind=kind, total=total)] for kind, total in FROM_A_SHELL.values())
    ours, theirs = (geometric_mean(process(line, 2).cpu for line in side) for side in (commands, scripts))
    yield Comparison("The same from a shell", ours, "a SymPy script", theirs, 1)
