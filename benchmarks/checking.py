"""Checking steps, beside math-verify.

Both tools get the same steps in the same process, after a warm-up on another step. Each repeat uses fresh letters and
numbers, so that neither tool's cache helps. math-verify parses the two sides and compares them. symexp reads each step
as a document of its own, and for a wrong one also looks for the cause and a counterexample. A third of the steps are
wrong. Both tools must mark all the algebra correctly. Of the steps about exponential families, math-verify gives up on
most, and only its time counts. The command is timed beside a script that gives math-verify the same steps.
All times are CPU times.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from math_verify import parse, verify

import symexp
from benchmarks.timing import SYMEXP, Comparison, process

Step = tuple[str, str, bool]  # The two sides, and whether they are equal. @ is a letter, and # is a number.

MODEL = symexp.load("hidden")
ALGEBRA: list[Step] = [
    (r"(@ + #)^2", r"@^2 + 2 \cdot # @ + #^2", True),
    (r"\frac{1}{1 + e^{-#@}}", r"\frac{e^{#@}}{1 + e^{#@}}", True),
    (r"\frac{@^2 - #^2}{@ - #}", r"@ + #", True),
    (r"e^{#@} e^{b}", r"e^{#@ + b}", True),
    (r"\frac{#}{@} - \frac{#}{1 - @}", r"\frac{# - 2 \cdot # @}{@ - @^2}", True),
    (r"1 - \frac{e^{@}}{# + e^{@}}", r"\frac{#}{# + e^{@}}", True),
    (r"-\frac{(@ - b)^2}{2 \cdot #}", r"\frac{@ b}{#} - \frac{@^2 + b^2}{2 \cdot #}", True),
    (r"\sin^2(#@) + \cos^2(#@)", r"1", True),
    (r"(@ - #)^2", r"@^2 - #^2", False),
    (r"\ln(# + e^{@})", r"\ln # + @", False),
    (r"\frac{1}{@} + \frac{1}{#}", r"\frac{1}{@ + #}", False),
    (r"e^{@ - #}", r"e^{@} - e^{#}", False),
]
# The kinds of step in the paper, for the model with hidden variables. Here @ names a summed variable or an index.
FAMILIES: list[Step] = [
    (r"p_\theta(x)", r"\sum_{u} h(x,u) \exp\left(\theta^\top T(x,u) - A(\theta)\right)", True),
    (r"\log p_\theta(x)", r"A(x,\theta) - A(\theta)", True),
    (r"\frac{dA(x,\theta)}{d\theta}", r"\frac{d}{d\theta} \log \sum_{u} h(x,u) \exp(\theta^\top T(x,u))", True),
    (
        r"\frac{\frac{d}{d\theta} \sum_u h(x,u) \exp(\theta^\top T(x,u))}{\sum_u h(x,u) \exp(\theta^\top T(x,u))}",
        r"\frac{\sum_u h(x,u) \exp(\theta^\top T(x,u)) T(x,u)}{\exp(A(x,\theta))}",
        True,
    ),
    (r"\sum_u p_\theta(u|x) T(x,u)", r"\mathbb{E}_{p_\theta(u|x)}[T(x,u)]", True),
    (r"L(\theta)", r"\frac{1}{n} \sum_{@=1}^n \left(A(x^{(@)},\theta) - A(\theta)\right)", True),
    (r"0", r"\frac{dL(\theta)}{d\theta}", True),
    (r"\hat{\mathbb{E}}_x \mathbb{E}_{p_\theta(u|x)}[T(x,u)]", r"\mathbb{E}_{p_\theta(x,u)}[T(x,u)]", True),
    (r"\log p_\theta(x,u)", r"h(x,u) + \theta^\top T(x,u) - A(\theta)", False),
    (r"\frac{dA(x,\theta)}{d\theta}", r"\sum_u p_\theta(u) T(x,u)", False),
    (r"L(\theta)", r"\frac{1}{n} \sum_{@=1}^n \left(A(x^{(@)},\theta) + A(\theta)\right)", False),
    (r"A(\theta)", r"\log \sum_u h(x,u) \exp(\theta^\top T(x,u))", False),
]
PEER_SCRIPT = """
import json, sys
from math_verify import parse, verify
for left, right, _ in json.load(open(sys.argv[1])):
    print(verify(parse(f"${left}$"), parse(f"${right}$")))
"""


def filled(steps: list[Step], letter: str, number: int) -> list[Step]:
    """The steps with their blanks filled in, and with spacing of their own so that no text comes twice."""

    def side(text: str) -> str:
        return text.replace("@", letter).replace("#", str(number)) + " " * number

    return [(side(left), side(right), equal) for left, right, equal in steps]


def document(steps: list[Step]) -> str:
    return "".join(f"$${left} = {right}$$\n\n" for left, right, _ in steps)


def ours(step: Step) -> bool:
    return symexp.check(document([step]), model=MODEL).ok


def theirs(step: Step) -> bool:
    return verify(parse(f"${step[0]}$"), parse(f"${step[1]}$"))


def milliseconds_a_step(tool: Callable[[Step], bool], steps: list[Step], letters: str, must_be_right: bool) -> float:
    tool((r"\frac{z}{2} + \log z", r"\log(z) - z", False))
    times = []
    for number, letter in enumerate(letters, 3):
        fresh, start = filled(steps, letter, number), time.process_time()
        marks = [tool(step) for step in fresh]
        times.append(time.process_time() - start)
        if must_be_right and marks != [equal for *_, equal in fresh]:
            raise RuntimeError(f"{tool.__name__} marked a step wrongly: {marks}")
    return 1000 * min(times) / len(steps)


def seconds_for(rounds: int) -> float:
    steps = [step for number in range(rounds) for step in filled(ALGEBRA, "a", 3 + number) + filled(FAMILIES, "i", 0)]
    start = time.process_time()
    symexp.check(document(steps), model=MODEL)
    return time.process_time() - start


def measure() -> Iterator[Comparison]:
    for work, steps, letters, target in (
        ("algebra", ALGEBRA, "atz", 1 / 20),
        ("the paper's kind", FAMILIES, "ijk", 1 / 8),
    ):
        mine = milliseconds_a_step(ours, steps, letters, must_be_right=True)
        peer = milliseconds_a_step(theirs, steps, letters, must_be_right=steps is ALGEBRA)
        yield Comparison(f"`symexp.check`, a step of {work}", mine, "math-verify", peer, target, "ms")
    long, short = (min(seconds_for(rounds) for _ in range(2)) for rounds in (20, 2))
    yield Comparison("`symexp.check`, 480 steps", long, "48 steps", short, 12)

    with TemporaryDirectory() as name:
        folder, steps = Path(name), filled(ALGEBRA, "a", 3) + filled(FAMILIES, "i", 3)
        (folder / "work.tex").write_text(document(steps))
        (folder / "work.json").write_text(json.dumps(steps))
        command = process([SYMEXP, "check", "work.tex", "--model", "hidden"], 2, folder, accept=(1,))
        script = process([sys.executable, "-c", PEER_SCRIPT, "work.json"], 1, folder)
    yield Comparison("`symexp check`, 24 steps", command.cpu, "a math-verify script", script.cpu, 1 / 3)
