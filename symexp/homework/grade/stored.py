"""Strict reading of the tables in an assignment or an overrides file."""

import math
from collections.abc import Mapping
from typing import Any

from symexp.errors import SymexpError, require_known

TEXT, NUMBER, WHOLE, TABLES = (str,), (int, float), (int,), (list,)
NAME, TEXTS, SWITCH = (str, int), (str, list), (bool,)
DESCRIPTIONS: dict[tuple[type, ...], str] = {
    TEXT: "text in quotes",
    NAME: "text in quotes",
    TEXTS: "text in quotes, or a list of texts",
    SWITCH: "true or false",
    NUMBER: "a number",
    WHOLE: "a whole number",
    TABLES: "tables, each under a header in double brackets",
}


def checked(table: object, types: Mapping[str, tuple[type, ...]], required: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise SymexpError(f"It must be a table with the keys {', '.join(types)}.")
    for key, value in table.items():
        require_known("key", key, types)
        if type(value) not in types[key] or (isinstance(value, float) and not math.isfinite(value)):
            raise SymexpError(f"'{key}' must be {DESCRIPTIONS[types[key]]}.")
    if missing := [key for key in required if key not in table]:
        raise SymexpError(f"'{missing[0]}' is missing.")
    return table
