"""The cell magic that `%load_ext symexp` adds to a notebook."""

import shlex
from typing import Any

from symexp.api import check
from symexp.errors import SymexpError
from symexp.homework.report import Report
from symexp.model import Model

USAGE = "%%symexp_check [MODEL] [--notation FILE] [--macros FILE]"


def register(shell: Any) -> None:
    def symexp_check(line: str, cell: str) -> Report:
        """Mark the LaTeX in this cell. MODEL is a variable that holds a Model, a built-in's name or a file.

        %%symexp_check [MODEL] [--notation FILE] [--macros FILE]
        """
        try:
            words = [word.strip("\"'") for word in shlex.split(line, posix=False)]
        except ValueError:
            raise SymexpError(f"A quotation mark is not closed. Write: {USAGE}") from None
        name = words.pop(0) if words and not words[0].startswith("--") else None
        if len(words) % 2 or not set(words[::2]) <= {"--notation", "--macros"}:
            raise SymexpError(f"Write: {USAGE}")
        files, variable = dict(zip(words[::2], words[1::2], strict=True)), shell.user_ns.get(name)
        return check(
            cell, variable if isinstance(variable, Model) else name, files.get("--macros"), files.get("--notation")
        )

    shell.register_magic_function(symexp_check, "cell")
