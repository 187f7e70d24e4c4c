"""symexp sheet"""

from argparse import Namespace
from pathlib import Path

from symexp.api import sheet
from symexp.commands import common
from symexp.family.catalog import FIGURE_1
from symexp.files import write_files
from symexp.render.formats import ending_of


def run(options: Namespace) -> int:
    models = common.models(options, options.models, FIGURE_1)
    name = "figure1" if tuple(models) == FIGURE_1 else "_".join(models)[:120]
    endings = ["tex"] if options.fragment else ["pdf", "tex"]
    paths = [Path(options.output)] if options.output else [Path("output", f"{name}.{ending}") for ending in endings]
    ending_of(paths[0])
    layout = {
        key: getattr(options, key) for key in ("steps", "title", "course", "paper", "portrait", "graphs", "blank")
    }
    page = sheet(*models.values(), rows=options.rows, seed=options.seed, **layout)
    contents = {
        place: data for path in paths for place, data in page.files(path, options.engine, options.fragment).items()
    }
    common.spare_inputs(options, contents)
    write_files(contents)
    print(*page.notes, page.summary, f"Wrote {' and '.join(map(str, contents))}.", sep="\n")
    return 0 if page.ok else 3
