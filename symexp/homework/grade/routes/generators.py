"""E[X] = M′(0) is right for many an M that is no generating function, so M itself is tested."""

from symexp.homework.grade.routes.links import Link
from symexp.homework.grade.routes.values import Values
from symexp.language import build
from symexp.language import nodes as n


def misnames_a_generator(link: Link, values: Values) -> bool:
    """Whether a mean is the first slope at a point of the student's own function, which is no mgf, cgf or pgf."""
    for mean, side in ((a.spelled_out, b) for a, b in link.both_ways):
        slope = next((x for x in side.written if isinstance(x, n.Derivative)), None)
        is_read_off = link.is_right and side.order == 1 and side.node.has(n.Let)
        if not (is_read_off and slope and isinstance(mean, n.Expectation)) or side.is_of_a(values.family):
            continue
        if isinstance(mean.body, n.Name) and slope.body.free & link.page.scope.model_parameters:
            bodies = build.exp(n.Mul((slope.target, mean.body))), n.Pow(slope.target, mean.body)
            mgf, pgf = (n.Expectation(mean.binders, mean.distribution, body) for body in bodies)
            near_0 = side.statement.with_free(dict.fromkeys(slope.target.free, n.Interval(build.ZERO, build.ONE)))
            return all(values.holds(n.Relation(slope.body, x), near_0) is False for x in (mgf, build.log(mgf), pgf))
    return False
