"""The notation of different courses, each with its verdicts: r is right, and w is wrong."""

import pytest
from checking_helpers import initials, marks, steps, table

import symexp

NOTATION = r"""
plain :: r :: \frac{d^2}{ds^2} s^s = s^s ((1 + \log s)^2 + 1/s)
counts :: rrw :: Let $T = \sum x_i$. Then $\hat\lambda = T/n$ and $Var(T) = \lambda$.
bell :: rr :: Let $Z = (X-\mu)/\sigma$. Then $Var(Z) = 1$.
plain :: w :: Let $Z = \sum_x e^{\theta^T T(x)}$.
waiting :: rrw :: Let $\theta = 1/\lambda$ be the mean. Then $\hat\theta = \bar x$ and $E(X) = -1/\theta$.
waiting :: w :: The natural parameter is $\theta = 1/\lambda$.
counts :: rrrw :: $\eta = \log\lambda$, $a(\eta) = e^\eta$, $E[X] = \partial a/\partial\eta$, $da/d\eta = 0$
hidden :: r :: \nabla L = \frac1n \sum_i E[T|x_i] - E[T]
bell :: rrr :: $\eta = (\mu/\sigma^2, -1/2\sigma^2)^T$, $T(x) = (x, x^2)^T$, $\eta_2 \sigma^2 = -1/2$
waiting :: rrr :: $I(\lambda) = 1/\lambda^2$, $I_n(\lambda) = n I(\lambda)$, $I_n(\lambda) = n/\lambda^2$
counts :: r :: L(\lambda) = \prod f(x_i|\lambda)
waiting :: rw :: $\log L = n\log\lambda - \lambda\sum x_i$, $\frac{d}{d\lambda} \log f = 1/\lambda + x$
coin :: rr :: $\ell(p) = \sum x_i\log p + (n-\sum x_i)\log(1-p)$, $\ell_p = \sum x_i/p - (n-\sum x_i)/(1-p)$
poisson :: r :: KL(p_{\theta_1} \| p_{\theta_2}) = e^{\theta_2} - e^{\theta_1} - e^{\theta_1}(\theta_2 - \theta_1)
counts :: r :: KL(p_\lambda \| p_\nu) = \lambda\log\frac\lambda\nu + \nu - \lambda
coin :: w :: With a $\mathrm{Beta}(a,b)$ prior, $p(p \mid x) \propto p^{a+x}(1-p)^{b-x}$.
gaussian-mixture :: r :: \log p(x, z=K) = \log\pi_K - \frac12\log(2\pi\sigma_K^2) - \frac{(x-\mu_K)^2}{2\sigma_K^2}
counts :: w :: I(\lambda) = \lambda
counts :: rw :: $A'(\hat\theta) = \bar x$, $A'(\hat\theta) = 1/\bar x$
counts :: r :: \log p(x) = x\log\lambda - \lambda + \text{terms without }\lambda
gaussian-mixture :: rr :: $T_k = \sum_i p(z=k|x_i) x_i$, so $\sum_k T_k = \sum_i x_i$.
waiting :: rrw :: $\ell = \log\lambda - \lambda x$, $\ell' = 1/\lambda - x$, $\ell'' = 1/\lambda^2$
bernoulli :: rr :: Let $p = \sigma(\theta)$. Then $\log p - \log(1 - p) = \theta$.
plain :: r :: \log p_{\theta_1}(x) = \log h(x) + \theta_1^T T(x) - A(\theta_1)
counts :: rrr :: \begin{align} Var(x) &= E[x^2] - \lambda^2 && \text{as } E[x] = \lambda \\ &= \lambda \end{align}
gaussian-mixture :: rr :: Let $n_k = \sum_i p(z=k|x_i)$, so that $\sum_k n_k = n$.
rbm :: rw :: With the energy, $\partial E/\partial b_i = -v_i$ and $\partial E/\partial c_j = u_j$.
counts :: rw :: $E_1[\log p_2(x)] = E_1[x \log\lambda_2 - \log x!] - \lambda_2$, $E_2[x] = \lambda_1$
waiting :: rw :: The score is $s(x;\lambda) = 1/\lambda - x$, and $s(x;\lambda) = 1/\lambda + x$.
waiting :: rr :: The score is $V = 1/\lambda - x$, so $E[V] = 0$.
waiting :: w :: The entropy is $H = \log\lambda - 1$.
plain :: r :: \nabla^2 A = \frac{\nabla^2 Z}{Z} - \frac{\nabla Z (\nabla Z)^T}{Z^2}
waiting :: rw :: $p(x)/q(x) = \lambda_1 e^{(\lambda_2-\lambda_1)x}/\lambda_2$, $E_q[x] = 1/\lambda_1$
waiting :: rrw :: $\theta_1 = -\lambda_1$, $A'(\theta_2) = 1/\lambda_2$, $A'(\theta_1) = 1/\lambda_2$
gaussian-mixture :: rr :: Let $q_i(k) = p(z=k|x_i)$, so that $\sum_k q_i(k) = 1$.
counts :: w :: E[X] = I_1(\lambda) / I_0(\lambda)
poisson :: r :: p(x;\lambda) = e^{-\lambda}\lambda^x/x!
poisson :: rr :: With $\lambda = e^\theta$, $p(x;\lambda) = e^{-\lambda}\lambda^x/x!$
poisson-mixture :: rrr :: Put $\lambda_k = e^{b_k}$, $w_k = P(z=k)$. Then $E(X) = \sum w_k\lambda_k$.
logistic-regression :: rrr :: With $s(x) = g(w^T x + b)$, $g(z) = 1/(1+e^{-z})$. Then $p(y=1|x) = s(x)$.
counts :: rr :: $\ell(\lambda) = \log\lambda \sum_i x_i - n\lambda$, $\ell'(\lambda) = \sum_i x_i/\lambda - n$
logistic-regression :: w :: E[y \mid x] = \sigma(-w^T x - b)
logistic-regression :: w :: E(y|x;w) = w^T x + b
logistic-regression :: r :: V[y|x] = \sigma(w^T x + b) \sigma(-w^T x - b)
poisson :: w :: E[x;\theta] = \theta
poisson :: rr :: Let $E(x;\theta) = -\theta x$. Then $Z = \sum_x e^{-E(x;\theta)}/x!$
poisson :: w :: A'' = \theta
coin :: rw :: $H(X) = -p\log p - (1-p)\log(1-p)$, $H(X) = -p\log p + (1-p)\log(1-p)$
coin :: r :: H(X) = -p\log_2 p - (1-p)\log_2(1-p)
plain :: w :: D(p_\theta \| p_{\theta'}) = A(\theta') - A(\theta)
plain :: r :: \frac{\partial^2 A(\theta)}{\partial\theta\,\partial\theta'} = Var[T(X)]
plain :: rw :: So \\( \nabla A = E[T(x)] \\), and \\[ \nabla \log p(x) = T(x) \\]
plain :: r :: \pdv{A}{\theta_j} = \expval{T_j}
plain :: w :: For all $\theta$, $$\nabla A(\theta) = \frac1n\sum_i T(x_i)$$
plain :: w :: Cov(T_j, T_k) = E[T_j T_k] \quad\text{for all } j,k
counts :: r :: \hat\lambda_n = \bar X_n
counts :: r :: The Fisher information is $I(\lambda) = n/\lambda$.
counts :: w :: The Fisher information is $I(\lambda) = \lambda$.
counts :: r :: The log-likelihood is $\ell(\lambda) = \log\lambda \sum_i x_i - n\lambda$.
counts :: w :: The log-likelihood is $\ell(\lambda) = \log\lambda \sum_i x_i - \lambda$.
counts :: r :: The prior density is $g(\lambda) = e^{-\lambda}$.
rbm :: r :: p(u_j = 1|v) = \sigma(c_j + \sum_i w_{ij} v_i)
waiting :: rrrrr :: $\eta = \lambda$, $T(x) = -x$, $h(x) = 1$, $A(\eta) = -\log\lambda$, so $A'(\eta) = -1/\eta$.
waiting :: wrr :: $\eta = \lambda$, $T(x) = x$, $h(x) = 1$
hidden :: r :: \nabla \sum_i \log p(x_i,u_i) = \sum_i T(x_i,u_i) - n \nabla A(\theta)
hidden :: w :: \sum_i T(x_i,u_i) = \sum_i T(x_i,u_1)
hidden :: w :: \nabla L = \frac1n \sum_i T(x_i,u_i) - \nabla A(\theta)
gaussian-mixture :: rr :: With $N_k = \sum_{n=1}^N p(z_n = k|x_n)$, $$\sum_k N_k = N$$
logistic-regression :: rr :: $\mu_n = \sigma(w^Tx_n+b)$, $$\nabla_w \log p(y_n|x_n) = (y_n-\mu_n) x_n$$
rbm :: r :: \sum_{u_1} \sum_{u_2} \dots \sum_{u_M} \prod_j e^{c_j u_j} = \prod_j (1 + e^{c_j})
hidden-markov-chain :: r :: p(x_{1:S}) = \sum_{z_{1:S}} p(x_{1:S}, z_{1:S})
gaussian-mixture :: rr :: Let $\gamma_{nk} = p(z_n = k|x_n)$. $$\sum_{k=1}^K \gamma_{nk} = 1$$
plain :: r :: \nabla\_\theta A(\theta) &amp;= E\_\theta[T(x)]
plain :: w :: For any $a$, $$\max(a, 10) = 10$$
plain :: w :: For any $a$, $$a^2 \le 100$$
plain :: r :: e^a \ge 1 + a
poisson :: w :: x! \le e^{3x}
plain :: w :: V(T) = E[T T^T]
plain :: w :: e^{-2} = 0.1363
plain :: r :: \int \frac{\partial}{\partial\eta} p(y;\eta) dy = 0
plain :: rr :: Let $K(s) = A(\theta+s) - A(\theta)$. Then $\nabla K(0) = \nabla A(\theta)$.
hidden :: r :: \ln p(x) = E_q[\ln p(x,u) - \ln q(u)] + KL(q || p)
hidden :: r :: Var(T) = E[Var(T|X)] + Var(E[T|X])
plain :: r :: \dfrac{\partial A}{\partial \theta} = {1 \over Z} \sum\nolimits_x h(x) e^{\theta \cdot T(x)} T(x)
plain :: r :: \boxed{A(\bm\theta) = \ln \int h(x) \exp\langle \bm\theta, T(x) \rangle \,\mathrm{d}x} \tag{3}
plain :: r :: \underbrace{\textcolor{red}{\log Z}}_{\text{normaliser}} \overset{(a)}{=} A(\theta) \quad \blacksquare
plain :: r :: ∇²A(θ) = 𝔼[T(x)T(x)ᵀ] − 𝔼[T(x)]𝔼[T(x)]ᵀ
plain :: r :: \log p(x|\theta) = \theta^T T(x) - A(\theta) + \text{const}
plain :: w :: \log p(x|\theta) = \theta^T T(x) + \text{const}
plain :: r :: p(x|\theta) \propto h(x) e^{\theta^T T(x)}
plain :: w :: p(x|\theta) \propto e^{\theta^T T(x)}
plain :: r :: p(x_1,\dots,x_n|\theta) = \prod_{i=1}^n h(x_i) \exp(\theta^T \sum_{i=1}^n T(x_i) - nA(\theta))
plain :: rr :: $$J(\theta) := -\sum_i \log p(x_i;\theta)$$ $$\nabla J = n\nabla A(\theta) - \sum_i T(x_i)$$
plain :: rr :: $$L(\theta) = \sum_i \log p(x_i;\theta)$$ $$\nabla L = \sum_i T(x_i) - n\nabla A(\theta)$$
rbm :: r :: P(u_j = 1 \mid v) = \sigma(c_j + \sum_i W_{ij} v_i)
rbm :: r :: \partial L / \partial W_{ij} = \langle v_i u_j \rangle_{data} - \langle v_i u_j \rangle_{model}
categorical :: r :: \frac{\partial}{\partial\theta_k} \log p(x) = \mathbb{1}\{x = k\} - \mathrm{softmax}(\theta)_k
coin :: r :: p(x) = \begin{cases} p & \text{if } x = 1 \\ 1 - p & \text{otherwise} \end{cases}
waiting :: rw :: \int_0^\infty x \lambda e^{-\lambda x} dx = 1/\lambda = \lambda
bell :: rw :: $\hat\mu = \bar x$ and $\hat\sigma^2 = \frac{1}{n-1} \sum_i (x_i - \bar x)^2$
counts :: rr :: The likelihood is $$L(\lambda) = \prod_i p(x_i;\lambda)$$ $$\ln L = \sum_i \ln p(x_i;\lambda)$$
plain :: w :: $$\nabla L(\theta) = \nabla A(\theta) - \frac1n\sum_i T(x_i),$$ which vanishes at the optimum.
plain :: r :: $$\nabla L(\theta) = 0$$ at the optimum.
plain :: r :: \frac{d}{d\theta}\theta^\top T(x) = T(x)
plain :: r :: \frac{d^2}{d\theta d\theta^\top}\theta^\top T(x) = 0
plain :: r :: \nabla^2_\theta \theta^\top T(x) = 0
plain :: r :: \nabla_\theta T(x)^\top\theta = T(x)
plain :: r :: \nabla_\theta \frac12\theta^\top\theta = \theta
plain :: r :: \nabla_\theta \|\theta\|^2 = 2\theta
plain :: w :: \nabla_\theta \|\theta\|^2 = \theta
plain :: rr :: v^\top \nabla^2 A(\theta) v = \mathrm{Var}(v^\top T(X)) \geq 0
plain :: r :: \mathbb{E}[\nabla \log p(X;\theta) \nabla\log p(X;\theta)^T] = -\mathbb{E}[\nabla^2 \log p(X;\theta)]
plain :: rr :: I(\theta) = \mathrm{Var}[\nabla_\theta \log p(x|\theta)] = \nabla^2 A(\theta)
plain :: r :: \frac{p(x;\theta_1)}{p(x;\theta_0)} = \exp\{(\theta_1-\theta_0)^T T(x) - A(\theta_1) + A(\theta_0)\}
plain :: w :: \frac{p(x;\theta_1)}{p(x;\theta_0)} = \exp\{(\theta_1-\theta_0)^T T(x) + A(\theta_1) - A(\theta_0)\}
plain :: r :: p(x_1,\dots,x_n|\theta) = \prod_{i=1}^n h(x_i) \exp\left(\theta^T\sum_{i=1}^n T(x_i) - nA(\theta)\right)
plain :: r :: \log p(x_{1:n};\theta) = \sum_{i=1}^n \log p(x_i;\theta)
plain :: r :: \log p(\mathcal{D}|\theta) = \sum_{i=1}^n \log p(x_i;\theta)
plain :: rr :: Let $g(\theta) = 1/Z(\theta)$. $$-\nabla \ln g(\theta) = E[T(x)]$$
plain :: rr :: $\mu := \nabla A(\theta)$ and $$\nabla_\theta\mu = \mathbb{E}[(T(X)-\mu)(T(X)-\mu)^\top]$$
plain :: r :: \theta^\top T(x) = \sum_{k=1}^d \theta_k T_k(x)
plain :: r :: \mathrm{tr}(\nabla^2 A(\theta)) = \sum_k \mathrm{Var}(T_k(x))
plain :: r :: H(p_\theta) = -\mathbb{E}[\log p_\theta(x)]
plain :: r :: D_{KL}(p_\theta \| p_{\theta'}) \geq 0
plain :: w :: D_{KL}(p_\theta \| p_{\theta'}) = D_{KL}(p_{\theta'} \| p_{\theta})
plain :: r :: \hat\theta = \arg\max_\theta L(\theta)
plain :: r :: \arg\max_\theta \prod_i p(x_i;\theta) = \arg\max_\theta \sum_i \log p(x_i;\theta)
plain :: r :: \frac{\partial}{\partial \theta}\int p(x|\theta)dx = \frac{\partial}{\partial\theta} 1
plain :: r :: \int_{\mathcal X} h(x) e^{\theta^T T(x)} \nu(dx) = e^{A(\theta)}
plain :: r :: \mathbb{E}_{x\sim p_\theta}\big[\nabla_\theta \log p_\theta(x)\big] = \mathbf{0}
plain :: r :: \mathbb{E}\left[\frac1n\sum_{i=1}^n T(X_i)\right] = \nabla A(\theta)
plain :: r :: \mathrm{Cov}\left[\sum_{i=1}^n T(X_i)\right] = n\nabla^2 A(\theta)
plain :: r :: \left.\nabla_\theta A(\theta)\right|_{\theta=\hat\theta} = \frac1n\sum_i T(x_i)
plain :: r :: \dot A(\theta) = E_\theta T
plain :: r :: \operatorname{Hess} A(\theta) = \operatorname{Cov}(T)
hidden :: r :: p(u|x) = \frac{p(x|u)p(u)}{p(x)}
hidden :: r :: \log p(x) = \mathbb{E}_{q(u)}\left[\log \frac{p(x,u)}{q(u)}\right] + \mathrm{KL}(q(u)\,\|\,p(u|x))
hidden :: w :: \log p(x) = \mathbb{E}_{q(u)}\left[\log \frac{p(x,u)}{q(u)}\right] + \mathrm{KL}(p(u|x)\,\|\,q(u))
hidden :: r :: \log p(x) \ge \mathbb{E}_{q}[\log p(x|u)] - D_{\mathrm{KL}}(q(u|x) \| p(u))
hidden :: r :: \log p(x) \ge \mathbb{E}_{q}[\log p(x,u)] + H[q]
hidden :: rr :: \mathrm{ELBO}(q,\theta) = \sum_u q(u)\log\frac{p_\theta(x,u)}{q(u)} \le \log p_\theta(x)
coin :: rrr :: $k = \sum_i x_i$, so $$\frac{k}{p} - \frac{n-k}{1-p} = 0 \implies \hat p = k/n$$
coin :: rr :: Var(X) = p - p^2 = p(1-p)
coin :: r :: \mathrm{Var}(\bar X) = \frac{p(1-p)}{n}
coin :: r :: E[e^{tX}] = 1-p+pe^t
counts :: r :: P(X \geq 1) = 1 - e^{-\lambda}
counts :: r :: \frac{P(X=k+1)}{P(X=k)} = \frac{\lambda}{k+1}
counts :: r :: \sum_{x\ge 0} \frac{\lambda^x}{x!} = e^\lambda
gaussian :: r :: A(\theta) = -\frac{\theta_1^2}{4\theta_2} - \frac12\log(-2\theta_2) + \frac12\log 2\pi
logistic-regression :: r :: p(y|x) = \mathrm{Ber}(y | \sigma(w^Tx+b))
logistic-regression :: r :: p(y|x) = \sigma((2y-1)(w\cdot x+b))
poisson :: r :: p(x) = \mathrm{Poisson}(x; e^\theta)
poisson-regression :: r :: \log E[y|x] = w^\top x + b
rbm :: r :: p(u|v) = \prod_j p(u_j|v)
rbm :: w :: p(v) = \prod_i p(v_i)
rbm :: r :: \frac{\partial \log Z}{\partial W} = \mathbb{E}[v u^T]
counts :: w :: \mathrm{Var}(\bar X) = \lambda
counts :: rr :: $\ell(\lambda) = \sum_i \log p(x_i|\lambda)$ $$-E[\ell''(\lambda)] = n/\lambda$$
counts :: r :: -E[L''(\lambda)] = 1/\lambda
plain :: w :: The log-likelihood is $$L(\theta) = \prod_i p(x_i;\theta)$$
plain :: r :: \text{Thus}\ A(\theta) = \log Z
plain :: r :: \text{Gradient: } \nabla A(\theta) = E[T]
conditional :: r :: \log p(y_{1:n}|x_{1:n},\theta) = \sum_i \log p(y_i|x_i,\theta)
"""
NOT_UNDERSTOOD = r"""
\foo{A} = A(\theta) :: \foo
A(\theta) \approx Z - 1 :: \approx
\lim_{t \to 0} A(t\theta) = 0 :: limit
A(\theta = \log Z :: never closed
\mathrm{foo} A(\theta) = A(\theta) :: foo
\hat\theta = \arg\min_\theta L(\theta) :: maximiser
\sum_i x_i = 30 :: your data
\hat\theta = (\nabla A)^{-1}(\hat E[T(x)]) :: inverse function
L(\theta^{(t+1)}) \ge L(\theta^{(t)}) :: update
A(\theta) = \log Z \text{ times } 2 :: times
A(\theta) = \log Z. 2 :: not understood
E[\hat\theta] = \theta :: estimate
E[e^{\bar x}] = 1 :: whole data sets
\frac{\partial^2 A}{\partial \theta} = 0 :: order
"""


@pytest.mark.parametrize(("name", "expected", "text"), table(NOTATION))
def test_notation(name, expected, text):
    assert marks(text, name) == expected


@pytest.mark.parametrize(("text", "named"), table(NOT_UNDERSTOOD))
def test_what_is_not_understood_is_named_and_spoils_nothing(text, named):
    *unread, neighbour = steps(f"$${text}$$\n\n$$A(\\theta) = \\log Z$$")
    assert {step.verdict for step in unread} == {"unchecked"}
    assert named in unread[0].cause
    assert neighbour.verdict == "right"


FITTED = r"Let $p_i = \sigma(w^T x_i)$, $S = diag(p_i(1-p_i))$, $W = diag(p_1, \dots, p_n)$ and $r = y - Xw$. "
DESIGN = r"""
r :: \nabla L = \frac1n X^T(y - p)
w :: \nabla L = \frac1n X^T(p - y)
r :: \nabla^2 L = -\frac1n X^T S X
w :: \nabla^2 L = -\frac1n X^T W X
r :: X^T y = X^T \sigma(Xw)
w :: X^T y = X^T X \hat w
u :: (y - \sigma(X \hat w))^T X = 0
r :: r^T r = \sum_i r_i^2
r :: E[Y|X] = \sigma(X^T w)
"""


@pytest.mark.parametrize(("verdict", "text"), table(DESIGN))
def test_design_matrices(verdict, text):
    model = symexp.Model(observed={"y": "binary"}, conditioned={"x": "real^3"}, statistics={"w[i]": "y*x[i]"})
    assert initials(symexp.check(f"{FITTED}$${text}$$", model=model).steps) == "rrrr" + verdict


OWN_FORM = r"""
r :: (a, -b) :: (\log x, x) :: A(\eta) = \log\Gamma(\eta_1) - \eta_1\log(-\eta_2)
w :: (a, -b) :: (\log x, x) :: A(\eta) = \log\Gamma(\eta_1+1) - (\eta_1+1)\log(-\eta_2)
r :: (b, a) :: (-x, \log x) :: A(\eta_1, \eta_2) = \log\Gamma(\eta_2) - \eta_2\log\eta_1
r :: (a+b, -b) :: (\log x, x+\log x) :: \partial_{\eta_1} A = E[\log X]
w :: (a+b, -b) :: (\log x, x+\log x) :: \partial_{\eta_2} A = E[X]
"""


@pytest.mark.parametrize("letter", [r"\eta", r"\theta"])
@pytest.mark.parametrize(("verdict", "parameter", "statistic", "claim"), table(OWN_FORM))
def test_a_standard_form_of_ones_own(letter, verdict, parameter, statistic, claim):
    text = rf"$\eta = {parameter}$, $T(x) = {statistic}$, $h(x) = 1/x$, ${claim}$"
    assert marks(text.replace(r"\eta", letter), "waits") == "rrr" + verdict


def test_counts_with_a_prior_are_not_checked_as_if_there_were_only_one():
    laws = ["r ~ Gamma(a, b)", "x[i] ~ Poisson(r) for i in 1..N"]
    text = r"$a_N = a + N \bar x$, $$E[r|x] = a_N/(b + N)$$ $$E[r|x] = a_N/(b + 1)$$"
    text += r" $$E[\sum_i x_i] = a/b$$"
    *marks, true_of_one = initials(symexp.check(text, symexp.Model(constants={"N": 3}, laws=laws, hidden=["r"])).steps)
    assert "".join(marks) == "rrw" and true_of_one != "r"


def test_a_slope_in_one_entry_of_a_new_parameter_is_not_taken_under_its_sum():
    model = symexp.Model(constants={"K": 2}, laws=["x ~ Categorical(w)"], parameters={"w": "simplex^K"})
    text = r"Let $a_k = \log w_k$ and $F = \sum_k a_k^2$. $$\partial F/\partial a_k = 2 a_k$$"
    assert initials(symexp.check(text, model).steps) == "rrr"


def test_a_matrix_for_the_parameter_is_wrong_after_a_wrong_gradient():
    model = symexp.Model(
        observed={"y": "real"}, conditioned={"x": "real^3"}, statistics={"theta[j]": "y*x[j]"}, base="exp(-y^2/2)"
    )
    text = r"$$J(\theta) := (X\theta - y)^T (X\theta - y)$$ $$\nabla J(\theta) = X^T y$$ $$\theta^* = X^T X\,X^T X$$"
    assert initials(symexp.check(text, model=model).steps) == "rww"


@pytest.mark.parametrize(
    ("law", "text", "expected"),
    [
        ("W ~ Gamma(k, scale=s)", r"With shape $k$ and scale $s$, $$E(W) = k/s$$", "w"),
        ("T ~ Exponential(r)", r"$$\ln f(t; r) = \ln r - rt$$ $$\ln f(t; r) = \ln r + rt$$", "rw"),
        ("x ~ Gamma(k, r)", r"$$\partial_k \log p(x) = \log(r x) - \psi(k)$$", "r"),
        ("d ~ Exponential(r)", r"The median $d_{50}$ solves $$1 - 2 e^{-r d_{50}} = 0$$", "u"),
    ],
)
def test_a_variable_in_the_letters_of_its_subject(law, text, expected):
    assert initials(symexp.check(text, law).steps) == expected
