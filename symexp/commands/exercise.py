"""symexp exercise"""

from argparse import Namespace
from pathlib import Path

from symexp.api import exercise
from symexp.commands import common
from symexp.files import write_files


def run(options: Namespace) -> int:
    model = common.one_model(options, options.models)
    path = Path(options.output or f"output/{common.file_name(options.models or 'model')}-exercise.pdf")
    contents = exercise(model, options.seed, options.rows).files(path, options.engine)
    common.spare_inputs(options, contents)
    write_files(contents)
    print(f"Wrote {' and '.join(map(str, contents))}.")
    return 0
