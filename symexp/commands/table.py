"""symexp table"""

from argparse import Namespace
from pathlib import Path

from symexp.api import table
from symexp.commands import common
from symexp.family.catalog import STANDARD
from symexp.render.formats import ending_of


def run(options: Namespace) -> int:
    ending_of(path := Path(options.output))
    common.spare_inputs(options, [path])
    page = table(*common.models(options, options.models, STANDARD).values(), paper=options.paper)
    page.save(path, options.engine)
    print(page.summary, f"Wrote {path}.", sep="\n")
    return 0 if page.ok else 3
