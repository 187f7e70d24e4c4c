"""What words may call the quantity that a goal is about. Each is a pattern."""

from symexp.homework.grade.routes import shapes as s
from symexp.homework.grade.routes.links import Link
from symexp.homework.grade.routes.pending import is_moment
from symexp.homework.grade.routes.posteriors import posterior_in
from symexp.language import nodes as n


def names_of(goal: Link) -> str:
    """Its result, in particular."""
    left = goal.left.spelled_out
    if goal.step.kind == "optimum":
        return r"mle|(?:maximum.likelihood )?estimat(?:e|or)" if isinstance(left, n.Name | n.Pow) else "result"
    if goal.left.is_derivative:
        return "gradient" if goal.left.order == 1 else "hessian"
    if goal.left.is_information:
        return r"(?:fisher )?information"
    if has_a_log_in_a_mean(goal) and goal.left.sums and not all(map(is_moment, goal.left.sums)):
        return r"kl|(?:kl )?divergence" if len(goal.left.probabilities) > 1 else r"(?:differential )?entropy"
    is_plain = isinstance(left, n.Expectation | n.Covariance) and not posterior_in(goal)
    is_plain = is_plain and all(isinstance(x, n.Name) for x in left.args[2:3])
    return ("variance" if isinstance(left, n.Covariance) else "mean") if is_plain else "result"


def names_of_the_left(goal: Link) -> str:
    """Also by the kind of thing that it is, as any mean is "the expectation"."""
    left, names = goal.left.spelled_out, [names_of(goal), "answer"]
    if isinstance(left, n.Expectation | n.Covariance):
        names += ["mean|expectation|expected value|moment" if isinstance(left, n.Expectation) else "(?:co)?variance"]
    if isinstance(left, n.LogPartition):
        names += ["log.(?:partition|normali[sz]er)(?: function)?"]
    return "|".join(names + ["derivative"] * goal.left.is_derivative)


def has_a_log_in_a_mean(goal: Link) -> bool:
    return any(x.kind == "log" for side in goal.sides for mean in side.sums for x in s.atoms(mean.parts[0]))
