"""What a wrong step is told: its cause, a repair that holds, and a counterexample that is one."""

import math

import pytest
from checking_helpers import initials, marks, steps, table

import symexp

# The six kinds of slip in the paper that symexp grew from.
PAPER = r"""
conditional :: wrong-log-partition :: p(y|x) = h(x,y) \exp(\theta^T T(x,y) - A(\theta))
conditional :: unbound :: L(\theta) = \hat{E}_x[\log p(y|x)]
conditional :: dropped-log :: \log p(y|x) = h(x,y) + \theta^T T(x,y) - A(x,\theta)
hidden :: stray-base :: \log p(x) = \log h(x,u) + A(x,\theta) - A(\theta)
"""
PAPER_WITHOUT_REPAIR = r"""
conditional :: arguments :: \nabla A(x,\theta) = \sum_y h(x,y) \exp(\theta^T T(x) - A(x,\theta)) T(x,y)
hidden :: unbound :: L(\theta) = \frac{1}{N} \sum_{n=1}^N \log p(x^{(i)})
"""
REPAIRABLE = r"""
plain :: index :: \partial_j \partial_k A = E[T_j T_k] - E[T_j] E[T_j]
plain :: dropped-log :: A(\theta) = \sum_x h(x) e^{\theta^T T(x)}
plain :: dropped-log :: \log p(x) = \theta^T T(x) + \log h(x) - Z
plain :: misplaced-log :: \log p(x) = \log h(x) + \theta^T T(x) - \log A(\theta)
plain :: dropped-base :: Z = \sum_x e^{\theta^T T(x)}
plain :: count :: \nabla L = \sum_i T(x_i) - \nabla A(\theta)
plain :: sign :: \log p(x) = \log h(x) + \theta^T T(x) + A(\theta)
plain :: swapped-parameters :: KL(p_\theta \| p_{\theta'}) = E_{\theta'}[\log p_{\theta'}(x) - \log p_\theta(x)]
bernoulli :: power :: A''(\theta) = \frac{e^\theta}{1 + e^\theta}
plain :: factor :: \nabla A(\theta) = 2 E[T(x)]
plain :: data-for-model :: \nabla^2 A(\theta) = \hat{E}[T(x) T(x)^T] - E[T(x)] E[T(x)]^T
plain :: second-moment :: \nabla^2 A(\theta) = E[T(x) T(x)^T]
plain :: reversed-inequality :: E[\log h(x)] \ge \log E[h(x)]
plain :: log-through-sum :: e^{a + b} = e^a + e^b
hidden :: log-through-sum :: \log \sum_u p(x,u) = \sum_u \log p(x,u)
hidden :: prior-for-posterior :: \nabla A(x,\theta) = \sum_u p(u) T(x,u)
hidden :: wrong-log-partition :: p(u|x) = h(x,u) \exp(\theta^T T(x,u) - A(\theta))
hidden :: not-filled-in :: \hat{E}_x[T(x,u)] = E_{p(x,u)}[T(x,u)]
hidden :: captured :: p(x) = \sum_{x,u} p(x,u)
poisson :: limits :: Z = \sum_{k=1}^\infty e^{k\theta} / k!
logistic-regression :: chain-rule :: \frac{\partial}{\partial w_j} \log p(y|x) = y - \sigma(w^T x + b) x_j
"""


@pytest.mark.parametrize(("name", "mistake", "text"), table(PAPER) + table(REPAIRABLE))
def test_the_cause_is_named_and_its_repair_is_right(name, mistake, text):
    (step,) = steps(text, name)
    assert (step.verdict, step.mistake) == ("wrong", mistake)
    assert marks(step.repair, name) == "r"


@pytest.mark.parametrize(("name", "mistake", "text"), table(PAPER_WITHOUT_REPAIR))
def test_the_cause_is_named(name, mistake, text):
    assert [(step.verdict, step.mistake) for step in steps(text, name)] == [("wrong", mistake)]


def test_only_the_steps_that_break_a_chain_are_wrong():
    assert marks(r"\nabla A = -E[T(x)] = -\sum_x p(x) T(x)") == "wr"
    assert marks(r"\nabla A = -E[T(x)] = \sum_x p(x) T(x)") == "ww"


def test_a_later_equation_carries_a_slip():
    found = steps("$$A(\\theta) = e^{2\\theta}$$\n\n$$A'(\\theta) = 2e^{2\\theta}$$", "poisson")
    assert (initials(found), found[1].mistake) == ("ww", "carried")


def test_solving_a_wrong_gradient_carries_its_slip():
    text = r"$$\frac{dL}{d\lambda} = \frac{\bar x}{\lambda} - 2$$ so $$\hat\lambda = \bar x / 2$$"
    assert [step.mistake for step in steps(text, "counts")][1] == "carried"


def test_the_line_before_is_not_blamed_if_it_was_right():
    _, step = steps(r"\log p(x) = \log h(x) + \theta^T T(x) - A(\theta) = \log h(x) + \theta^T T(x)")
    assert (step.mistake, step.repair) == ("dropped-term", "")


def test_a_number_is_shown_with_what_it_stands_in():
    assert "It holds with a⁴/4 in place of a⁴/2." in steps(r"(a^2/2)^2 = \frac{a^4}{2}")[0].cause


def test_a_function_may_be_defined_of_a_variance():
    total = r"$$\ell(\mu,\sigma^2) = -n\log\sigma - \frac{1}{2\sigma^2}\sum_i (x_i-\mu)^2$$"
    slope = r"$$\frac{\partial\ell}{\partial\sigma^2} = -\frac{n}{2\sigma^2} + \frac1{2\sigma^4}\sum_i (x_i-\mu)^2$$"
    assert marks(total + slope + r"$$\ell(0, 4) = -n\log 2 - \frac18 \sum_i x_i^2$$", "bell") == "rrr"


def test_a_defined_function_keeps_its_meaning_and_the_shape_of_its_argument():
    given = r"Let $K(t) = \log E[\exp(t^T T(X))]$. "
    assert marks(given + r"$$K(t) = A(\theta+t) + A(\theta)$$") == "rw"
    assert marks(given + r"$$\left.\nabla_t^2 K(t)\right|_{t=0} = \mathrm{Cov}[T(X)]$$") == "rr"


def test_kinds():
    found = steps(r"$$\mu := E[T(x)]$$ so $$\nabla A = \mu$$ and $$\mu = \frac1n \sum_i T(x_i)$$")
    assert [step.kind for step in found] == ["definition", "identity", "optimum"]


@pytest.mark.parametrize("words", ["At the maximum,", "and setting this to zero,", "which vanishes when"])
def test_words_about_the_next_line_do_not_excuse_a_wrong_gradient(words):
    assert marks(rf"$$\nabla L = \nabla A - \hat E[T(x)]$$ {words} $$\nabla A = \hat E[T(x)]$$") == "wr"


def test_a_plan_to_find_the_optimum_does_not_make_a_wrong_gradient_right():
    assert marks(r"We will set the gradient to zero. $$\nabla L = \nabla A - \hat E[T(x)] = 0$$") == "wr"


def test_a_counterexample_can_be_recomputed_by_hand():
    example = steps(r"A(\theta) = \log \sum_x e^{\theta^T T(x)}")[0].counterexample
    (theta,), base, statistic = (example.values[name] for name in ("θ", "h at those", "T at those"))
    weights = [math.exp(theta * value) for (value,) in statistic]
    assert len(weights) <= 3
    assert example.left == pytest.approx(math.log(sum(h * weight for h, weight in zip(base, weights, strict=True))))
    assert example.right == pytest.approx(math.log(sum(weights)))


def test_a_counterexample_gives_an_arbitrary_distribution():
    (step,) = steps(r"For any distribution $q$, $$\sum_u q(u)^2 = 1$$", "hidden")
    assert step.counterexample.left == pytest.approx(sum(q**2 for q in step.counterexample.values["q(u) at those"]))


def test_a_repair_does_not_hold_by_the_luck_of_a_constant():
    failures = symexp.load("negative-binomial", {"r": 1})
    (step,) = symexp.check(r"$$Var(X) = \frac{r^2 e^\theta}{(1 - e^\theta)^2}$$", model=failures).steps
    assert step.mistake == "power"


def test_a_repair_does_not_hold_by_being_undefined():
    _, step = steps(
        r"$\pi_k = e^{\theta_k} / \sum_l e^{\theta_l}$, $\partial_j \log\pi_k = \delta_{kj} - 2\pi_k$", "categorical"
    )
    assert (step.verdict, step.mistake) == ("wrong", "other")
