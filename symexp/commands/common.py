"""What the commands share: models from the options, JSON, and the exit status."""

import json
import os
import re
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from symexp.api import load
from symexp.errors import SymexpError
from symexp.family import catalog
from symexp.family.family import ROLES
from symexp.files import refuse_to_overwrite
from symexp.model import Model
from symexp.tasks.loading import may_be_set, model_keys, with_settings

# A parameter's name with its indices and condition, before an equals sign that is no part of a comparison.
NAMED_STATISTIC = re.compile(r"(.*?)(?<![=!<>])=(?!=)(.*)", re.DOTALL)


def constants(options: Namespace) -> dict[str, int | float]:
    values: dict[str, int | float] = {}
    for setting in options.set:
        name, _, text = setting.partition("=")
        try:
            values[name.strip()] = int(text) if text.strip().lstrip("-").isdigit() else float(text)
        except ValueError:
            raise SymexpError(f"--set takes NAME=NUMBER, such as D=7, not '{setting}'.") from None
    return values


def models(options: Namespace, sources: str | list[str] | None, default: Iterable[str] = ()) -> dict[str, Model]:
    """The models that the options name or declare, by a name fit for a file."""
    sources = [sources] if isinstance(sources, str) else sources or []
    laws = [source for source in sources if catalog.is_laws(source)]
    if keys := _declared(options):
        if sources != laws or len(laws) > 1:
            raise SymexpError("Give a model by its name or by --observed and the like, but not both.")
        model = Model(**with_settings(keys | ({"laws": laws[0]} if laws else {}), {}, options.notation))
        model._pinned = frozenset(keys["constants"])
        return {file_name(laws[0]) if laws else "model": model}
    sources, values, loaded = sources or list(default), constants(options), dict[str, Model]()
    for source in sources:
        name, keys = file_name(source), model_keys(source)
        own = {key: value for key, value in values.items() if len(sources) == 1 or may_be_set(key, keys)}
        loaded[name + str(len(loaded)) * (name in loaded)] = load(source, own, options.notation)
    if unused := [name for name in values if not any(name in model.constants for model in loaded.values())]:
        raise SymexpError(f"No model here has a constant '{unused[0]}' to set.")
    return loaded


def file_name(source: str) -> str:
    """For a model's output: its file's name, or the names of its laws."""
    names = dict.fromkeys(re.findall(r"[~∼]\s*(\w+)", source.lower()))
    return "-".join(names)[:60] if catalog.is_laws(source) else Path(source).stem


def one_model(options: Namespace, source: str | None) -> Model:
    if not (found := models(options, source)):
        raise SymexpError("Name a model, or declare one with --observed. `symexp models` lists the built-in ones.")
    return next(iter(found.values()))


def _declared(options: Namespace) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for role in (*ROLES, "parameters"):
        for text in getattr(options, role) or []:
            name, *domain = re.split(r"\s+in\s+|\s*∈\s*", text.strip(), maxsplit=1)
            if name in keys.setdefault(role, {}):
                raise SymexpError(f"--{role.removesuffix('s')}: '{name}' is declared twice.")
            keys[role][name] = domain[0] if domain else "any"
    if options.stat:
        named = [NAMED_STATISTIC.fullmatch(text) for text in options.stat]
        heads = [found[1].strip() if found else f"theta_{count}" for count, found in enumerate(named, 1)]
        if len(set(heads)) < len(heads):
            raise SymexpError("--stat: two statistics have the same parameter.")
        bodies = [found[2].strip() if found else text for found, text in zip(named, options.stat, strict=True)]
        keys["statistics"] = dict(zip(heads, bodies, strict=True)) if any(named) else bodies
    if options.density:
        keys["density"] = options.density
    if options.base:
        keys["base"] = options.base[0] if len(options.base) == 1 else "*".join(f"({text})" for text in options.base)
    return keys and {**keys, "constants": constants(options)}


def spare_inputs(options: Namespace, outputs: Iterable[str | Path]) -> None:
    """Refuses an output that is the command's model, notation or data file."""
    models = options.models if isinstance(options.models, list) else [options.models]
    sources = [Path(x) for x in (*models, options.notation, getattr(options, "data", None)) if x and os.path.exists(x)]
    for output in outputs:
        refuse_to_overwrite(output, sources)


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def status(verdicts: Iterable[str]) -> int:
    found = set(verdicts)
    return 1 if "wrong" in found else 3 if "unchecked" in found else 0
