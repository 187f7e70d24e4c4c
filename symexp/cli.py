"""The command line: arguments and exit status only. Each command's work is in commands/."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from symexp.errors import SymexpError

MODEL = "a model file, a built-in's name, or laws such as 'x ~ Gamma(a, b)', with ; between them"
EPILOG = "Exit status: 0 all is well, 1 something is wrong, 2 the input cannot be used, 3 something is unchecked."


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="symexp", description="Derive, verify, typeset and fit exponential families.", epilog=EPILOG
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, models: str = "", json: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary.capitalize() + ".", epilog=EPILOG)
        if models:
            sub.add_argument("models", nargs=models, metavar="MODEL", help=MODEL)
        if json:
            sub.add_argument("--json", action="store_true", help="print the results as JSON")
        if name != "models":
            _add_model_options(sub, inline=name not in ("grade", "autograder"))
        return sub

    rows = "the rows to show, in order and separated by commas, or 'all'"
    sheet = command("sheet", "write the verified summary table, one column a model", "*")
    sheet.add_argument("-o", "--output", metavar="FILE", help="a .pdf, .tex, .html, .md, .png or .svg file")
    sheet.add_argument("--steps", action="store_true", help="add the derivations")
    sheet.add_argument("--engine", choices=["typst", "latex"], default="typst", help="what makes the PDF")
    sheet.add_argument("--rows", help=rows)
    sheet.add_argument("--title", type=_text, help="the title of the page")
    sheet.add_argument("--course", type=_text, default="", help="a line to set beside the title")
    sheet.add_argument("--paper", type=str.lower, choices=["a4", "letter"], default="a4")
    sheet.add_argument("--portrait", action="store_true", help="an upright page, which suits one model")
    sheet.add_argument("--graphs", action="store_true", help="draw each model as a graph over its column")
    sheet.add_argument("--fragment", action="store_true", help=r"write a .tex file to \input into notes or slides")
    sheet.add_argument("--blank", action="append", default=[], metavar="ROW", help="leave a row, or 'steps', empty")

    table = command("table", "write the reference table, one line a family", "*")
    table.add_argument("-o", "--output", metavar="FILE", default="output/table.pdf", help="as for sheet")
    table.add_argument("--engine", choices=["typst", "latex"], default="typst", help="what makes the PDF")
    table.add_argument("--paper", type=str.lower, choices=["a4", "letter"], default="a4")

    derive = command("derive", "print a model's results", "?", json=True)
    derive.add_argument("--rows", help=rows)
    derive.add_argument("--steps", action="store_true", help="add the derivations")
    derive.add_argument("--latex", action="store_true", help="print each cell as a line of LaTeX")

    exercise = command("exercise", "write a find-the-mistake derivation, and its solution beside it", "?")
    exercise.add_argument("-o", "--output", metavar="FILE", help="a .pdf, .tex, .html, .md, .png or .svg file")
    exercise.add_argument("--engine", choices=["typst", "latex"], default="typst", help="what makes the PDF")
    exercise.add_argument("--rows", help="the rows whose derivations to choose from, separated by commas")

    verify = command("verify", "check every cell and step numerically", "*", json=True)
    verify.add_argument("--rows", help="the rows to check, separated by commas, or 'all'")

    check = command("check", "mark each step of a derivation", json=True)
    check.add_argument("file", metavar="FILE", help="a .tex, .md, .ipynb or .txt file, or - for standard input")
    check.add_argument("--model", help=MODEL)
    check.add_argument("--macros", metavar="FILE", help="a course's macros")
    check.add_argument("--assignment", metavar="FILE", help="give the marks that this assignment would")
    check.add_argument("-o", "--output", metavar="FILE", help="also write a report, such as report.html or .pdf")

    grade = command("grade", "mark a class's submissions")
    grade.add_argument("assignment", metavar="ASSIGNMENT", help="a TOML file of questions")
    grade.add_argument("submissions", metavar="FOLDER", help="a folder or a zip, plain or from a course system")
    grade.add_argument("-o", "--output", metavar="DIR", default="marks", help="where the results go (default: marks)")
    grade.add_argument("--worksheet", metavar="FILE", help="Moodle's offline grading worksheet, to fill in")

    autograder = command("autograder", "write an autograder for Gradescope")
    autograder.add_argument("assignment", metavar="ASSIGNMENT", help="a TOML file of questions")
    autograder.add_argument("-o", "--output", metavar="FILE", help="the zip to upload (default: autograder.zip)")
    autograder.add_argument("--mark", metavar="WORK", help="write one student's results.json instead, as the zip does")

    fit = command("fit", "maximise the likelihood, and show the moments matching", "?", json=True)
    fit.add_argument("data", metavar="DATA.csv", help="columns named as the variables: x1, x2, ... for an array")
    fit.add_argument("--weights", metavar="COLUMN", help="a column of frequencies")
    fit.add_argument("--method", choices=["newton", "em", "gradient"], default="newton")
    fit.add_argument("--restarts", type=int, default=12, metavar="N", help="starting points, if anything is hidden")
    fit.add_argument("--iterations", type=int, metavar="N", help="the most steps to take")
    fit.add_argument("--plot", metavar="FILE", help="write the fit's pictures to a .png, .pdf or .svg file")

    models = command("models", "list the built-in models, or print one's file")
    models.add_argument("name", nargs="?", metavar="NAME")
    return parser


def _text(argument: str) -> str:
    """Under an ASCII locale, Python leaves the other bytes of an argument undecoded."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def _add_model_options(parser: argparse.ArgumentParser, inline: bool) -> None:
    group = parser.add_argument_group("the model")
    if inline:
        for role in ("observed", "conditioned", "hidden"):
            group.add_argument(
                f"--{role}", action="append", metavar='"NAME in DOMAIN"', help=f"a variable that is {role}"
            )
        group.add_argument("--stat", action="append", metavar="FORMULA", help='a statistic: "x^2", or "w[i] = y*x[i]"')
        group.add_argument("--base", action="append", metavar="FORMULA", help="the base measure, or a factor of it")
        group.add_argument("--density", metavar="FORMULA", help="a density, in place of --stat and --base")
        group.add_argument(
            "--parameter",
            dest="parameters",
            action="append",
            metavar='"NAME in DOMAIN"',
            help="a parameter of a density or a law",
        )
        group.add_argument("--set", action="append", default=[], metavar="NAME=NUMBER", help="give a constant a value")
    group.add_argument("--notation", metavar="FILE", help="a course's notation file")
    group.add_argument("--seed", type=int, default=0, help="pick other random instances")


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        status = import_module(f"symexp.commands.{options.command}").run(options)
        sys.stdout.flush()
    except SymexpError as error:
        from symexp.render.terminal import printable

        print(f"symexp: {printable(str(error))}", file=sys.stderr)
        return error.exit_status
    except MemoryError:
        print("symexp: The input needs more memory than this machine has.", file=sys.stderr)
        return 2
    return status


def run() -> None:
    """The program. These start-up measures suit one short process, so the library never takes them."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that temporary files are cleared away.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115  It is None if it was closed.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = main()
    except KeyboardInterrupt:
        status = 130
    except OSError as error:  # Files have their own messages, so this is the output: a closed pipe, a full disk.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141 if isinstance(error, BrokenPipeError) else 2
        if status == 2:
            print(f"symexp: {error}", file=sys.stderr)
    gc.freeze()
    sys.exit(status)
