"""Right lines that a careless reading would accuse. Each is confirmed (r), or left unchecked by the named policy.

The expected verdicts are model-labelled.
"""

# ruff: noqa: E501  # A row of a table stays on one line.
import pytest
from checking_helpers import table

import symexp

MODELS = {
    "normal": 'laws = ["x ~ Normal(mu, Sigma)"]\nconstants = { D = 3 }\nparameters = { mu = "real^D", Sigma = "posdef(D)" }',
    "mixture": 'laws = ["z ~ Categorical(pi)", "x ~ Poisson(r[z])"]\nconstants = { K = 3 }\nhidden = ["z"]',
    "prior": 'laws = ["r ~ Gamma(a, b)", "x[i] ~ Poisson(r) for i in 1..N"]\nconstants = { N = 2 }\nhidden = ["r"]',
    "logistic": 'laws = ["y ~ Bernoulli(sigmoid(w @ x))"]\nconstants = { D = 3 }\nconditioned = { x = "real^D" }\nparameters = { w = "real^D" }',
}
LINES = r"""
normal :: r :: $$E[x_1 x_2] = \Sigma_{12} + \mu_1 \mu_2$$
normal :: r :: $$\mathrm{Cov}(x_u, x_v) = \Sigma_{uv}$$
normal :: r :: $$E[\bar x_j] = \mu_j$$
normal :: r :: With $K = \Sigma^{-1}$ and $h = K\mu$, $$\nabla_x \log p(x) = h - Kx$$
normal :: unfamiliar_words :: At the mode, $$p(x) = (2\pi)^{-D/2} |\Sigma|^{-1/2}$$
mixture :: r :: $$p(z) = \prod_k \pi_k^{z_k}$$
mixture :: r :: $$E[z_{nk} | x_n] = p(z_n = k | x_n)$$
mixture :: r :: With $T_{ik} = p(z_i = k | x_i)$, $$\sum_k T_{ik} = 1$$
mixture :: off_the_simplex :: $$\frac{\partial \log p(x)}{\partial \pi_k} = \frac{p(z = k | x)}{\pi_k}$$
logistic :: r :: With $Z = 1 + e^{-w^T x}$, $$p(y = 1 | x) = 1/Z$$
logistic :: r :: With $h(x) = \sigma(w^T x)$, $$E[y | x] = h(x)$$
logistic :: r :: With $p(x) = \sigma(w^T x)$, $$E[y | x] = p(x)$$
logistic :: r :: The Fisher information is $$I(w) = \sum_i \sigma(w^T x_i) \sigma(-w^T x_i) x_i x_i^T$$
x ~ Poisson(r) :: r :: $$p(x; r) = \prod_{i=1}^n \frac{r^{x_i} e^{-r}}{x_i!}$$
x ~ Poisson(r) :: r :: $$I(\hat r) = 1/\bar x$$
x ~ Poisson(r) :: r :: $$\frac{L(r_0)}{L(\hat r)} = (r_0/\bar x)^{n \bar x} e^{n(\bar x - r_0)}$$
x ~ Bernoulli(p) :: undeclared_symbol :: With $k$ successes, $$\hat p = k/n$$
x ~ Bernoulli(p) :: data_not_given :: The likelihood is $$L(p) = p^3 (1 - p)$$
x ~ Exponential(r) :: second_meaning :: The MLE of the mean $\theta$ is $$\hat\theta = \bar x$$
x ~ Gamma(a, b) :: other_convention :: $$T(x) = (\log x, -x)$$
x ~ Gamma(a, b) :: other_convention :: $$h(x) = 1/x$$
plain :: r :: $$\nabla A(0) = \frac{\sum_x h(x) T(x)}{\sum_x h(x)}$$
plain :: r :: $$A(2\theta) - A(0) = \int_0^2 \theta^T \nabla A(t \theta) dt$$
x ~ Bernoulli(r) :: unused_definition :: $$P(x_1 = x_2) = r^2 + (1 - r)^2$$
x ~ Geometric(r) :: r :: For an integer $t \ge 0$, $$P(x \ge t) = (1 - r)^t$$
x ~ Bernoulli(r) :: second_draw :: $$P(x_1 = 1 | \sum_{i=1}^n x_i = t) = t/n$$
x ~ Poisson(r) :: second_draw :: $$E[x x'] = r^2$$
x ~ Beta(a, b) :: r :: With $h(x) = \frac{1}{x(1 - x)}$, $$\frac{p(x)}{h(x)} = \frac{x^a (1 - x)^b}{B(a, b)}$$
x ~ Poisson(r) :: r :: $$1 = e^{-r} (1 + r + \frac{r^2}{2!} + \frac{r^3}{3!} + \cdots)$$
x ~ Geometric(r) :: r :: $$r + r(1 - r) + r(1 - r)^2 + \dots = 1$$
x ~ Poisson(r) :: u :: $$e^r = 1 + r + \frac{r^2}{2} + \cdots$$
x ~ Geometric(r) :: u :: $$r^2 + r^2 (1 - r) + r^2 (1 - r)^2 + \dots = r$$
x ~ Poisson(r) :: r :: $$r \leftarrow \frac1n \sum_i x_i$$
x ~ Poisson(r) :: u :: $$r \leftarrow 1$$
x ~ Poisson(r) :: u :: $$r \leftarrow r + \frac1n \sum_i (x_i - r)$$
x ~ Poisson(r) :: r :: Let $f = p_{r_1}$ and $g = p_{r_2}$. $$\log f(x) - \log g(x) = x \log(r_1/r_2) - r_1 + r_2$$
x ~ Poisson(r) :: r :: The score is $$s(x) = x/r - 1$$
prior :: r :: $$p(x | r) = \prod_{i=1}^N \frac{r^{x_i} e^{-r}}{x_i!} \propto r^{\sum_i x_i} e^{-N r}$$
plain :: r :: $$\log p_\theta(x) - \log p_\phi(x) = \sum_j (\theta_j - \phi_j) T_j(x) - A(\theta) + A(\phi)$$
x ~ Binomial(m, r) :: r :: $$E[x] = \sum_{x=1}^m x p(x)$$ $$x \binom{m}{x} = m \binom{m - 1}{x - 1}$$
x ~ Exponential(r) :: r :: Twice the entropy is $$2 H = 2 - 2 \log r$$
x ~ Exponential(r) :: hedged :: The likelihood rises while $r < 1/\bar x$.
plain :: special_case :: With $T(x) = x$, $$E[x] = A'(\theta)$$
hidden :: r :: $$L(q, \theta) = \sum_u q(u) \log\frac{p(x, u)}{q(u)}$$ $$\log p(x) \ge L(q, \theta)$$
hidden :: r :: $$Q(\theta, \theta') = \sum_u p_{\theta'}(u | x) \log p_\theta(x, u)$$ $$\nabla_\theta Q(\theta, \theta')|_{\theta' = \theta} = \nabla \log p_\theta(x)$$
hidden :: described_in_words :: The bound is tight: $$\log p(x) = \sum_u q(u) \log\frac{p(x, u)}{q(u)}$$
"""


@pytest.mark.parametrize(("model", "expected", "text"), table(LINES))
def test_a_right_line_is_not_accused(tmp_path, model, expected, text):
    (path := tmp_path / "model.toml").write_text(MODELS.get(model, ""))
    steps = symexp.check(text, model=path if model in MODELS else model).steps
    assert "wrong" not in [step.verdict for step in steps]
    assert (steps[-1].policy or steps[-1].verdict[0]) == expected
