"""symexp fit"""

from argparse import Namespace
from pathlib import Path

from symexp.commands import common
from symexp.render.formats import PICTURE_ENDINGS, ending_of


def run(options: Namespace) -> int:
    if options.plot:
        ending_of(Path(options.plot), PICTURE_ENDINGS)
        common.spare_inputs(options, [options.plot])
    model = common.one_model(options, options.models)
    fit = model.fit(options.data, options.weights, options.method, options.seed, options.restarts, options.iterations)
    if options.json:
        common.print_json(fit.as_json())
    else:
        print(repr(fit))
    if options.plot:  # Last, so that a failure here does not lose the fit.
        from symexp import plot

        plot.save(plot.fit(fit), options.plot)
    return 0 if fit.converged else 1
