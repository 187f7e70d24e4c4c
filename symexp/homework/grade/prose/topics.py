"""What may be said after a result, by the kind of goal. To say the same after another kind is a claim."""

import re
from collections.abc import Callable

from symexp.homework.grade.prose.wording import PLAIN, any_of
from symexp.homework.grade.routes import shapes as s
from symexp.homework.grade.routes.links import Link
from symexp.homework.grade.routes.names import has_a_log_in_a_mean, names_of
from symexp.homework.grade.routes.posteriors import posterior_in, with_a_prior
from symexp.homework.scope.scope import NamedLaw
from symexp.language import nodes as n


def _is_an_estimate(goal: Link) -> bool:
    return goal.step.kind == "optimum"


def _is_of_second_order(goal: Link) -> bool:
    return any(x.order == 2 or x.is_information or x.node.has(n.Covariance) for x in goal.sides)


def _is_of_a_posterior(goal: Link) -> bool:
    return bool(posterior_in(goal) or with_a_prior(goal) or goal.page.family.hidden)


def _is_conjugate(goal: Link) -> bool:
    return _is_of_a_posterior(goal) and bool(goal.page.family.usual) and "Probability" in goal.operations


def _is_of_the_form(goal: Link) -> bool:
    return bool(goal.piece) or "LogPartition" in goal.operations


def _is_a_score(goal: Link) -> bool:
    return goal.left.is_score or (goal.left.is_derivative and goal.left.is_about_data)


def _is_a_bound(goal: Link) -> bool:
    """Or the identity that gives one."""
    return bool(goal.page.family.hidden) and any(x.kind == "Unknown" for side in goal.sides for x in side.atoms)


def _is_a_divergence(goal: Link) -> bool:
    return "kl" in names_of(goal)


def _is_a_slope_of_a(goal: Link) -> bool:
    return any(side.order and "LogPartition" in side.operations for side in goal.sides)


def _is_a_posterior_mean(goal: Link) -> bool:
    return bool(posterior_in(goal) or with_a_prior(goal)) and isinstance(goal.left.spelled_out, n.Expectation)


def _is_a_hessian(goal: Link) -> bool:
    """Of a log-likelihood that is concave."""
    family = goal.page.family
    is_of_the_likelihood = goal.left.probabilities or goal.left.is_about_data
    return goal.left.order == 2 and bool(is_of_the_likelihood and family.conditioned) and not family.hidden


def _is_least_squares(goal: Link) -> bool:
    density = goal.page.family.density
    is_normal = density is not None and density.laws[-1:] and density.laws[-1].name == "Normal"
    return _is_an_estimate(goal) and bool(is_normal) and not _is_a_mean_square(goal)


def _is_a_weighted_mean(goal: Link) -> bool:
    return _is_an_estimate(goal) and bool(goal.page.family.hidden) and not goal.right.node.has(n.Pow)


def _is_free_of_other_parameters(goal: Link) -> bool:
    names = {x.name for x in goal.page.family.usual}
    return _is_an_estimate(goal) and len(names) > 1 and names.isdisjoint(goal.right.node.free)


def _is_a_softmax(goal: Link) -> bool:
    ratios = (x for x in goal.right.written if isinstance(x, n.Div) and isinstance(x.denominator, n.Sum))
    return any(x.numerator.has(n.Call, n.Pow) for x in ratios) and not goal.page.family.hidden


def _is_matched(goal: Link) -> bool:
    """Whether it is an estimate from the sample mean alone."""
    data = (x.parts[0] for x in goal.right.atoms if x.kind == "DataSum")
    is_plain = all([x.kind for x in s.atoms(terms)] == ["Datum"] for terms in data)
    return _is_an_estimate(goal) and is_plain and not (goal.page.family.hidden or goal.page.family.conditioned)


# The remarks that textbooks make, each with the goals that it is true of.
STOCK: dict[re.Pattern[str], Callable[[Link], bool]] = {
    any_of(
        r"(?:is.)?allowed.for.a.(?:differential.entropy|density) unlike.(?:the.|a.)?discrete.entropy"
    ): lambda goal: not goal.page.family.is_finite,
    any_of(
        r"""(?:(?:prediction.)?error|residual).(?:times|multiplied.by).(?:the.)?(?:input|features?)(?:.vector)?
        (?:input|features?)(?:.vector)?.(?:weighted|scaled).by.the.(?:(?:prediction.)?error|residual)
        (?:observed|data|clamped|posterior|label|count).{1,24}minus.(?:the.|its.)?(?:expect|mod|free|joint|pred)\w*(?:.phase)?
        counts? probability features?(?!.vector) times.the.(?:input|features?)(?:.vector)?
        (?:positive|negative).(?:and.negative.)?phases? (?:usual|familiar|standard).(?:glm.)?form
        same.form.as.(?:in|for).(?:linear|logistic).regression"""
    ): _is_a_score,
    any_of(
        r"""second.(?:order|derivative).(?:condition|test) changes?.sign crosses.zero well.defined
        (?:\$\d+\$.)?(?:at.)?both.ends(?:.of.\$\d+\$)?
        (?:decreases.|goes.|passes.)?(?:from.)?(?:positive|plus).to.(?:negative|minus)
        depends.on.the.data.only.through.the.sufficient.statistic (?:but.)?consistent slightly top.and.bottom
        (?:by.)?invarian(?:ce|t) reparametri\w+ (?:has.)?no.other.(?:roots?|solutions?) parameter.space interior
        of.(?:the|its).(?:range|interval|domain) single peak denominator numerator"""
    ): lambda goal: _is_an_estimate(goal) and not goal.page.family.hidden,
    any_of(r"(?:for.(?:every|all|any)|whatever).\$\d+\$(?:.is)?(?=\W*$)"): _is_free_of_other_parameters,
    any_of(
        r"""(?:side|numerator).(?:is.(?:strictly.)?decreasing|decreases)(?:.in.\$\d+\$)?
        (?<=\$.)is.strictly.decreasing$"""
    ): _is_an_estimate,
    any_of(r"(?:fixed|determined).by.its.kernel"): _is_of_a_posterior,
    any_of(r"(?:coincides|same.as|also).{0,12}method.of.moments method.of.moments"): _is_matched,
    any_of(
        r"""(?:weighted.average|convex.combination|compromise|lies|interpolates).(?:of|between)(?=.the.prior.mean)
        (?<=^and.)the.(?:observ\w+|data|mle|sample.mean|count)$ shape.(?:over|divided.by).(?:the.)?rate
        (?:(?:estimate|observation).is.)?(?:shrunk|shrinks|pulled).(?:\w+.){0,2}towards?.(?:the.prior.mean|zero)"""
    ): _is_a_posterior_mean,
    any_of(r"negative.semi.?definite (?:the.)?(?:problem|(?:log.)?likelihood).is.concave"): _is_a_hessian,
    any_of(r"(?:so.)?newton.{0,12}and.fisher.scoring.(?:coincide|agree|are.the.same)"): lambda goal: (
        _is_a_hessian(goal) and goal.right.node.free.isdisjoint(x.name for x in goal.page.family.modelled)
    ),
    any_of(
        r"""(?:need.not.be|is.not.(?:necessarily|always)).concave is.not.concave.in.general
        difference.of.two.{1,32}(?:can|may).be.indefinite"""
    ): lambda goal: bool(goal.page.family.hidden and goal.left.probabilities),
    any_of(
        r"""downward(?:.facing|.opening)?.parabola (?:ordinary.)?least.squares through.the.origin
        decreasing.function.of.the.(?:residual.)?sum.of.square\w+"""
    ): _is_least_squares,
    any_of(r"(?:responsibility.)?weighted.(?:mean|average)(?:.of.the.(?:data|counts|points))?"): _is_a_weighted_mean,
    any_of(r"(?:\$\d+\$.)?(?:density|pmf|pdf)(?:.(?:on|for.(?:each|every|all)).\$\d+\$)?"): _is_of_the_form,
    any_of(r"responsibilit\w+ e.step"): lambda goal: bool(posterior_in(goal) and goal.page.family.hidden),
    any_of(r"softmax probability"): _is_a_softmax,
    any_of(r"(?:the.prior.)?acts?.(?:like|as).{1,12}pseudo.?(?:counts|observations)"): _is_conjugate,
    any_of(
        r"conjugate.(?:to|for).the.(?:\w+.)?likelihood (?:in|of|to).the.same.(?:family|form)(?:.as.the.prior)?"
    ): _is_conjugate,
    any_of(
        r"""(?:is.)?also.called (?:generates.the.)?(?:first.|second.)?cumulants?(?:.generating)? moment.property
        (?:log.)?likelihood.is.(?:strictly.)?concave(?:.in.\$\d+\$)? is.(?:also.)?the.fisher.information
        (?:strictly.)?positive.definite.(?:when|if).the.family.is.minimal"""
    ): lambda goal: _is_a_slope_of_a(goal) and not goal.page.family.hidden,
    any_of(
        r"""gap.between.normaliser.and.its.tangent(?:.plane|.line)? generated.by not.symmetric(?:.in.general)?
        base.measure.(?:plays.no.role|cancels|drops.out)"""
    ): lambda goal: _is_a_divergence(goal) and not goal.page.family.parameters,
    any_of(
        r"""gap.is.(?:exactly.)?the.(?:kl.)?divergence.(?:to|from(?=.\$)|between)
        bound.that.em.(?:maximi[sz]es|optimi[sz]es) free.energy first.term.is.a.lower.bound
        (?:the.)?e.step(?:.closes.the.gap)? (?:choosing|setting|sets).\$\d+\$.(?:to.be|to|equal.to).the.posterior"""
    ): _is_a_bound,
    any_of(r"(?:in|for|of|per).(?:a.single.|one.)?observation both.definitions cram\w+.{1,2}rao"): lambda goal: (
        goal.left.is_information
    ),
}
# What a result may be said to be about.
TOPICS: dict[re.Pattern[str], Callable[[Link], bool]] = {
    any_of(
        r"""mle estimat\w+ max(?:im\w+)? minim\w+ optimum local unique\w* only stationary positive negative signs?
        definite above below always(?=.negative) (?:log.)?likelihood nll loss point root critical boundary still
        everywhere rate normaliser"""
    ): _is_an_estimate,
    any_of(r"global\w*"): lambda goal: _is_an_estimate(goal) and not goal.page.family.hidden,
    any_of(r"to.zero (?<!second.)(?:derivative|gradient|score).(?:is.zero|vanishes)"): _is_an_estimate,
    any_of(r"zero vanish\w*"): lambda goal: not goal.right.shape,
    any_of(r"(?:sufficient.)?statistics?"): lambda goal: "Statistic" in goal.operations or _is_of_the_form(goal),
    any_of(
        r"(?:natural.)?parameters? (?:log.)?partition normaliser coefficients? canonical cumulant pieces"
    ): _is_of_the_form,
    any_of(
        r"(?:sample|empirical|observed)(?:.(?:mean|average|variance))? moments? average observations?"
    ): lambda goal: goal.right.is_about_data or goal.left.is_about_data,
    any_of(r"means?(?!.that) expectations?"): lambda goal: not isinstance(goal.left.spelled_out, n.Covariance),
    any_of(r"(?:co)?variances? precision"): lambda goal: _is_of_second_order(goal) or _is_a_mean_square(goal),
    any_of(r"hessian curvature second.derivatives?"): lambda goal: _is_of_second_order(goal) or _is_an_estimate(goal),
    any_of(r"information fisher"): _is_of_second_order,
    any_of(r"gradients? derivatives? scores?"): lambda goal: "Derivative" in goal.operations or _is_an_estimate(goal),
    any_of(r"(?:binary.|differential.)?entropy"): lambda goal: "entropy" in names_of(goal),
    any_of(r"divergence kl (?:evidence.)?(?:lower.)?bound elbo bregman"): has_a_log_in_a_mean,
    any_of(r"(?:log.)?likelihood"): lambda goal: any(x.kind == "log" for x in goal.left.atoms) and not goal.left.sums,
    any_of(r"equal\w*"): lambda goal: goal.sign == "=",
    any_of(r"posterior kernel"): _is_of_a_posterior,
    any_of(r"prior conjuga\w+"): _is_conjugate,
    any_of(
        r"(?:every|any|all|other).(?:\w+.){0,2}(?:famil\w+|distributions?|models?|laws?) in.one.dimension"
    ): lambda goal: not goal.page.family.parameters,
}


def _is_a_mean_square(goal: Link) -> bool:
    squares = (x for x in goal.right.written if isinstance(x, n.Pow) and x.base.has(n.Datum))
    return _is_an_estimate(goal) and any(squares) and not goal.page.family.conditioned


def without_stock_remarks(goal: Link, clause: str) -> str:
    return _without(STOCK, goal, clause)


def _without(table: dict[re.Pattern[str], Callable[[Link], bool]], goal: Link, clause: str) -> str:
    for words, is_about in table.items():
        if words.search(clause) and is_about(goal):
            clause = words.sub("", clause)
    return clause


def foreign_to(goal: Link, clause: str) -> list[str]:
    """The words in it that bring in something that the goal is not about."""
    family = goal.page.family
    laws = [law.name for law in (family.density.laws if family.density else ())]
    if with_a_prior(goal):
        laws = [x.formula.name for x in goal.page.scope.laws if isinstance(x.formula, NamedLaw)] + laws
    is_of_the_prior = _is_of_a_posterior(goal) and "posterior is" in clause  # Its law comes first.
    own = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(laws[:1] if is_of_the_prior else [family.title, *laws])).lower()
    words_left = re.findall(r"[^\W\d]+", PLAIN.sub("", _without(TOPICS, goal, clause)))
    return [x for x in words_left if x.replace("gaussian", "normal") not in own.replace("gaussian", "normal").split()]
