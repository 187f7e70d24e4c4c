"""The way in: the best exact method for each of a model's log-partition functions."""

import numpy as np

from symexp.errors import OutOfReach, SymexpError
from symexp.family import definitions as define
from symexp.family.family import Variables
from symexp.inference.formula import Direct
from symexp.inference.graph import Graph
from symexp.inference.terms import Entangled, Exponent
from symexp.symbolic.figure import Figure


class Engine:
    def __init__(self, figure: Figure) -> None:
        if not figure.family.is_concrete:
            raise SymexpError("This needs a concrete model: give the statistics, and a domain for each variable.")
        self.figure, self.family, self.sizes = figure, figure.family, figure.bench.declared
        self._solvers: dict[Variables, Graph | Direct] = {}

    @np.errstate(all="ignore")
    def solver(self, held: Variables) -> Graph | Direct:
        if held not in self._solvers:
            summed = define.others(self.family, define.slots(held))
            forms = self.figure.moments.forms
            try:
                # The graph's leaves use the same table of integrals as a closed form, and so share its doubts.
                self._solvers[held] = Graph(Exponent(self.sizes, forms.context, summed), held not in forms.withheld)
            except OutOfReach as refusal:
                form = forms.log_partition(held)
                if form.left and not isinstance(refusal, Entangled):
                    raise
                self._solvers[held] = Direct(self.sizes, form)
        return self._solvers[held]
