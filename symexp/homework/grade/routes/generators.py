"""E[X] = M′(0) is right for many an M that is no generating function, so M itself is tested."""

from symexp.homework.grade.routes.links import Link, Side
from symexp.homework.grade.routes.values import Values
from symexp.language import build
from symexp.language import nodes as n


def misnames_a_generator(link: Link, values: Values) -> bool:
    """Whether a mean is the first slope at a point of the student's own function, which is no mgf, cgf or pgf."""
    for mean, side in ((a.spelled_out, b) for a, b in link.both_ways):
        is_read_off = link.is_right and side.order == 1 and not side.is_of_a(values.family)
        is_of_the_model = side.node.free & link.page.scope.model_parameters
        if is_read_off and is_of_the_model and isinstance(mean, n.Expectation) and isinstance(mean.body, n.Name):
            return generates(side, mean, values) is False
    return False


def generates(side: Side, moment: n.Expectation | n.Covariance, values: Values) -> bool | None:
    """Whether the side is a slope at a point of the mgf, cgf or pgf for that moment. None if that cannot be told."""
    slopes = [x for x in side.written if isinstance(x, n.Derivative) and not x.body.has(n.Derivative)]
    if not (slopes and side.order and side.node.has(n.Let)):
        return None
    function, point = slopes[0].body, slopes[0].target
    variable = moment.left if isinstance(moment, n.Covariance) else moment.body
    if isinstance(variable, n.Pow) and variable.exponent == build.number(side.order):
        variable = variable.base
    bodies = build.exp(n.Dot(point, variable)), n.Pow(point, variable)
    mgf, pgf = (n.Expectation(moment.binders, moment.distribution, body) for body in bodies)
    near_0 = side.statement.with_free(dict.fromkeys(point.free, n.Interval(build.ZERO, build.ONE)))
    found = {values.holds(n.Relation(function, x), near_0) for x in (mgf, build.log(mgf), pgf)}
    return True in found or (None if None in found else False)
