"""Pages as people really write them: steps that hold alone, lean on earlier lines, or name laws in words.

The expected verdicts are model-labelled: r, w or u for each step, and d for a definition.
"""

# ruff: noqa: E501  # A row of a table stays on one line.
import pytest
from checking_helpers import table

import symexp


def marks(text, model=None):
    return "".join("d" if x.is_definition else x.verdict[0] for x in symexp.check(text, model=model).steps)


ALONE = r"""
r :: $$E[a m + b] = a E[m] + b$$
u :: $$E[m k] = E[m] E[k]$$
u :: $$E[g^2] = E[g]^2$$
u :: $$E[\hat\theta c] = \hat\theta E[c]$$
r :: $$\mathrm{Var}(a s^2 + 1) = a^2 \mathrm{Var}(s^2)$$
r :: $$\nabla_w \log \sum_x e^{H(x)} = \frac{\sum_x e^{H(x)} \nabla_w H(x)}{\sum_x e^{H(x)}}$$
u :: $$\nabla_w \log \sum_x e^{H(x)} = \sum_x e^{H(x)} \nabla_w H(x)$$
r :: $$\log \prod_{d=1}^{784} a_d b_d = \sum_{d=1}^{784} \log a_d + \sum_{d=1}^{784} \log b_d$$
r :: $$\log \frac{p(x_{top}, x_{rest} | c)}{p(x_{top} | c)} = \log p(x_{top}, x_{rest} | c) - \log p(x_{top} | c)$$
r :: $$p(\theta | \sigma^2, y_1, \dots, y_n) \propto p(y_1, \dots, y_n | \theta, \sigma^2) p(\theta | \sigma^2)$$
u :: $$p(\theta | \sigma^2, y_1, \dots, y_n) \propto p(\theta | y_1, \dots, y_n) p(\theta | \sigma^2)$$
r :: $$p(\beta | X, y) = \frac{p(y | X, \beta) p(\beta)}{\int p(y | X, \beta) p(\beta) d\beta}$$
r :: $$p(x_{new}, \theta | \{x_i\}) = p(x_{new} | \theta, \{x_i\}) p(\theta | \{x_i\})$$
u :: $$p(x_{new}, \theta | \{x_i\}) = p(x_{new} | \{x_i\}) p(\theta | \{x_i\})$$
u :: $$p(x) = \int p(x | \theta) d\theta$$
u :: $$p(x | \theta_1) = p(x | \theta_0)$$
r :: $$2 g^{-1}(u) - g^{-1}(u) = g^{-1}(u)$$
dw :: Let $\mu = 2\theta$. $$\frac{d}{d\theta} (\mu \theta) = \mu$$
r :: $$\arg\max_w -\frac{\tau}{2} (y - w)^2 = \arg\min_w (y - w)^2 + \tau$$
"""
EARLIER_LINES = r"""
ur :: $$E[m] = N\mu$$ so $$E[m]^2 + E[m] = N\mu(N\mu+1)$$
uu :: $$E[m] = N\mu$$ so $$E[m]^2 + E[m] = N\mu(N\mu-1)$$
ur :: $$\frac{dM}{dp} = \frac{5n}{p} + \frac{s}{p - 1}$$ Setting this to zero, $$\hat p = \frac{5n}{5n + s}$$
uu :: $$\frac{dM}{dp} = \frac{5n}{p} + \frac{s}{p - 1}$$ Setting this to zero, $$5n(p + 1) + s p = 0$$
uu :: $$\frac{s}{r} - n = 0$$ $$\frac{s}{r} - n = s - n r$$
ur :: $$\sum_{i=1}^m 1\{y_i = 1\} (x_i - c) = 0$$ $$\sum_{i=1}^m 1\{y_i = 1\} x_i = c \sum_{i=1}^m 1\{y_i = 1\}$$
uu :: $$E[m] = N\mu$$ and so, again, $$E[m] = N\mu$$
"""
NOTATION = r"""
rw :: $$(a+b)^2 = a^2 + \underbrace{ab + ab}_{= 3ab} + b^2$$
r :: $$(a+b)^2 = a^2 + \underbrace{ab + ab}_{2ab} + b^2$$
ru :: $$\sum_x p(x) (f(x) + 1) = E[f(x)] + \underbrace{\sum_x p(x)}_{=0}$$
ddr :: Let $\eta_i = \theta^T x_i$ and $J = \sum_{i=1}^n (y_i \eta_i - e^{\eta_i})$. $$\frac{\partial J}{\partial \eta_i} = y_i - e^{\eta_i}$$
ddw :: Let $\eta_i = \theta^T x_i$ and $J = \sum_{i=1}^n (y_i \eta_i - e^{\eta_i})$. $$\frac{\partial J}{\partial \eta_i} = y_i + e^{\eta_i}$$
du :: Let $H(p_1, p_2) = -\sum_x p_1(x) \log p_2(x)$. $$H(p_1, p_2) = H(p_1) + \sum_x p_1(x) \log\frac{p_1(x)}{p_2(x)}$$
uddu :: Let $X \sim Poisson(\lambda)$. $$p(x) = h(x) \exp(\theta x - b(\theta))$$ with $\theta = \log\lambda$ and $h(x) = 1/x!$. Then $b(\theta) = e^{2\theta}$.
r :: $$\log(a(b + c) = \log a + \log(b + c)$$
u :: $$\log(a(b + c) = \log a - \log(b + c)$$
r :: $$\log \Pi_{i=1}^n x_i = \Sigma_{i=1}^n \log x_i$$
r :: $$x_1 + x_2 + ... x_n = \sum_1^n x_i$$
r :: $$\underset{\geq 0}{(a - b)^2} + 2ab = a^2 + b^2 \qquad | \div 2$$
r :: $$\sum_{\substack{i=1,\\ y_i=0}}^N x_i + \sum_{\substack{i=1,\\ y_i=1}}^N x_i = \sum_{i=1}^N x_i$$
r :: $$\sum_{i=1}^N y_i (x_i - c) = \sum_{y_i = 1} x_i - N_1 c$$
rr :: $$\sum_{i=1}^n \log(a_i e^{-b}) = \sum_{i=1}^n \log a_i - b = \sum_{i=1}^n \log a_i - n b$$
u :: $$\sum_{i=1}^n \log(a_i e^{-c}) = \sum_{i=1}^n \log a_i - c$$
u :: For square matrices $A$ and $B$, $$\mathrm{tr}(A^T B) = \sum_i \sum_j A_{ij} B_{ji}$$
r :: For square matrices $A$ and $B$, $$\mathrm{tr}(A B) = \sum_i \sum_j A_{ij} B_{ji}$$
u :: $$p(y | x) = \sum_z p(y | x, z) p(z)$$
r :: $$p(y | x) = \sum_z p(y | x, z) p(z | x)$$
w :: $$KL(N(a, v) \| N(b, v)) = \frac{(a - b)^2}{2 v^2}$$
rr :: $$H(X, Y) = H(X) + H(Y | X)$$ $$I(X; Y) = H(X) + H(Y) - H(X, Y)$$
uu :: $$I(X; Y) = H(X) + H(Y)$$ $$H(Y | X) = H(Y) - H(X)$$
r :: $$\arg\min_c \sum_{i=1}^n (x_i - c)^2 = \frac1n \sum_{i=1}^n x_i$$
u :: $$\arg\max_c \sum_{i=1}^n (x_i - c)^2 = \frac1n \sum_{i=1}^n x_i$$
"""
STRAINED = r"""
u :: $$\log ab = b \log a$$
u :: $$\prod_{i=1}^n x_i c = c \prod_{i=1}^n x_i$$
u :: $$\frac{d}{dx} (1 + x) e^x = e^x$$
u :: $$\mathrm{Cov}(S, S + N) = \mathrm{Var}(S) + \mathrm{Var}(N)$$
u :: $$\sum_{i=1}^{n-1} x_i = n \bar x - x_n$$
u :: $$\mathrm{Var}(X + Y) \le \mathrm{Var}(X) + \mathrm{Var}(Y)$$
r :: $$\det(\Sigma_1 \Sigma_0) = \det \Sigma_0 \det \Sigma_1$$
r :: $$\sum_k \frac{r^k}{k!} = e^r$$
u :: $$d(uv) = u\,dv + v\,du$$
u :: $$\log \det \Sigma = \mathrm{tr} \log \Sigma$$
u :: $$|cA| = c^n |A|$$
u :: $$(2k)!! = 2^k k!$$
r :: For a nonnegative $X$ and $a > 0$, $$P(X \ge a) \le E[X] / a$$
w :: For a nonnegative $X$ and $a > 0$, $$P(X \ge a) \le E[X] / a^2$$
u :: $$E[X^3] \ge E[X]^3$$
u :: $$\|cx\| = c \|x\|$$
r :: $$\prod_{t=1}^T q a_t = q^T \prod_{t=1}^T a_t$$
r :: For $0 \le c \le 1$ and a positive integer $m$, $$(1 - c)^m \le e^{-cm}$$
u :: For a symmetric matrix $C$, $$\mathrm{tr}(C^2) = \sum_i C_{ii}^2$$
u :: For any $n \times n$ matrix $H$, $$\det(-H) = -\det H$$
u :: For a matrix function $M(t)$, $$\frac{d}{dt} M^2 = 2 M \frac{dM}{dt}$$
r :: $$\mathrm{dgamma}(t, a, b) \propto t^{a-1} e^{-bt}$$ as a function of $t$
dr :: Let $J(w) = w^2$. $$\nabla_w J(\cdot) = 2w$$
drr :: Let $p(y; \eta) = b(y) \exp(\eta^T y - a(\eta))$. $$e^{a(\eta)} = \int b(y) \exp(\eta^T y) dy$$ $$\frac{\partial a}{\partial \eta} = E[y]$$
r :: $$p(y = 1 | x; \mu_0, \mu_1) = \frac{p(x | y = 1; \mu_0, \mu_1) p(y = 1; \mu_0, \mu_1)}{p(x | y = 1; \mu_0, \mu_1) p(y = 1; \mu_0, \mu_1) + p(x | y = 0; \mu_0, \mu_1) p(y = 0; \mu_0, \mu_1)}$$
du :: Put $Y = 2X$. The density of $Y$ is $$f_Y(y) = 2 f_X(y/2)$$
du :: Write $m_n = \frac1n \sum_{i=1}^n x_i$. Then $$m_n = m_{n-1} + (x_n - m_{n-1})/(n - 1)$$
r :: As a function of $m$, $$-(m - a)^2 \overset{+}{=} 2am - m^2$$
du :: $$L = \prod_{i=1}^n a_i$$ Take the log: $$= \sum_{i=1}^n \log a_i$$
uu :: Let $X \sim \mathrm{Beta}(\alpha, \beta)$. Then $\alpha_1 = E[X] = \alpha/(\alpha + \beta)$.
dr :: $$M = a \log t - t$$ $$\frac{\partial}{\partial t} = a/t - 1$$
u :: Let $\theta \sim \mathrm{Beta}(2, 3)$ and $k | \theta \sim \mathrm{Binomial}(n, \theta)$. Here $\theta | k \sim \mathrm{Beta}(17, 31)$.
rru :: $$\operatorname{tr}(I_n) = n$$ $$\det(c I_{k \times k}) = c^k$$ $$\operatorname{tr}(I_{n - 1}) = n - 1$$
drrw :: Let $C = I_n - \frac1n \mathbf{1} \mathbf{1}^T$. $$C^2 = C$$ $$\operatorname{tr} C = n - 1$$ $$\operatorname{tr} C = n$$
dr :: Let $C = I - \frac1n \mathbf{1} \mathbf{1}^T$. $$C C = C$$
r :: Let $P \sim \mathrm{Beta}(r, s)$. Then $$E\{P(1 - P)\} = \frac{rs}{(r + s)(r + s + 1)}$$
u :: For every margin $m$, $$\mathbb{I}[m \leq 0] \leq \ln(1 + e^{-m})$$
u :: For any joint distribution, $$p(a | c) = \sum_b p(a | b, c) p(b)$$
du :: Let $y_k = e^{z_k} / \sum_j e^{z_j}$ and let the $t_k$ sum to one. $$-\frac{\partial}{\partial z_i} \sum_k t_k \log y_k = y_i - t_i$$
dr :: Let $\epsilon \sim N(0, I)$ and $x = m + L \epsilon$. Then $$\mathrm{Cov}[x] = LL^\top$$
rwu :: $$\sum_{i=1}^n i = n(n + 1)/2$$ $$\sum_{i=1}^n i = n(n - 2)$$ $$\sum_{k=1}^K k = 2K$$
u :: For all $n$, $$n^2 \le 2^n$$
rr :: $$\sum_{1 \le k, l \le N \land k \ne l} x_k x_l = (\sum_{k=1}^N x_k)^2 - \sum_{k=1}^N x_k^2$$ $$\sum_{1 \le i < j \le N} 1 = N(N - 1)/2$$
uw :: Let $y \in \{0, 1, 2, \dots\}$ and $\theta > 0$. $$p(\theta|y) \propto p(\theta) \theta e^{-\theta y^2} \propto p(\theta) \theta e^{-\theta y}$$
ddrrrrrdurrr :: Let $p(y; \eta) = b(y) \exp(\eta T(y) - a(\eta))$. \section{Normal} $$P(y; \mu) = \frac{1}{\sqrt{2\pi}} e^{-(y - \mu)^2/2}= b(y) \exp(\eta T(y) - a(\eta))$$ $b(y) = \frac{1}{\sqrt{2\pi}} e^{-y^2/2}$, $T(y) = y$, $\eta = \mu$, $a(\eta) = \mu^2/2$. \subsection{Coin} $$P(y; \phi) = \phi^y (1 - \phi)^{1 - y}= b(y) \exp(\eta T(y) - a(\eta))$$ $b(y) = 1$, $\eta = \log\frac{\phi}{1 - \phi}$, $T(y) = y$.
rrd :: \begin{align*} \int_0^\infty x r e^{-rx} dx &= \frac1r \int_0^\infty z e^{-z} dz && z = rx \\ &= \frac1r \end{align*}
rrrr :: \begin{align*} (a + b)^2 &= a^2 + 2ab + b^2 & (a - b)^2 &= (b - a)^2 \\ &= a(a + 2b) + b^2 & &= b^2 - 2ab + a^2 \end{align*}
rrrw :: \begin{alignat*}{2} 2(a + b) &= a + a + 2b &&= 2a + 2b \\ 3(a + b) &= a + 2a + 3b &&= 3a + b \end{alignat*}
u :: Let $x \sim N(\mu, 1)$. $$\frac{\partial}{\partial w} L = \frac{\partial}{\partial w} \log \frac{e^{wc}}{e^{cw}}$$
u :: $$E[g(X)] = g(E[X])$$
u :: For $p \in (0, 1)$, $$p(1 - p) < \frac14$$
u :: For real $x$, $$\sqrt{x^2} = x$$
r :: For negative $t$, $$|t| = -t$$
u :: For centred data, $$\sum_{i=1}^n (x_i - \bar x)^2 = \sum_{i=1}^n x_i^2$$
u :: To first order, $$\log(1 + t) = t$$
u :: $$\log 1000 = 3$$
u :: Let $Y$ be the number of successes in $n$ Bernoulli trials with probability $p$. $$E[Y] = np$$
r :: Let $X$ be inverse gamma with shape $5$ and scale $b$. $$E[X] = b/4$$
u :: Let $X \sim \mathrm{Weibull}(s, k)$. $$E[X] = s \Gamma(1 + 1/k)$$
w :: Let $X \sim \mathrm{Geom}(p)$ count the failures before a success. $$E[X] = 1/p$$
u :: Let $X \sim N(0, \lambda)$. $$\mathrm{Var}(X) = 1/\lambda$$
"""
FAMILIAR = r"""
r :: The binomial has $$f(y|p) = {n \choose y} p^y (1-p)^{n-y}$$
r :: The Gamma density is $$f(x; a, b) = \frac{b^a}{\Gamma(a)} x^{a-1} e^{-bx}$$
w :: The Gamma density is $$f(x; a, b) = \frac{b^a}{\Gamma(a)} x^{a} e^{-bx}$$
w :: The normal density is $$p(y | m) = \frac{1}{\sqrt{2 \pi s}} e^{-\frac{(y - m)^2}{2 s^2}}$$
d :: A truncated Poisson has $$p(x; r) = \frac{r^x e^{-r}}{x! (1 - e^{-r})}$$
u :: This exponential family has $$p(x; t) = t e^{-t (x-1)}$$
dr :: $$L(r) = \prod_{i=1}^n r e^{-r x_i}$$ The log-likelihood is $$\ell(r) = n \log r - r \sum_{i=1}^n x_i$$
dw :: $$L(r) = \prod_{i=1}^n r e^{-r x_i}$$ The log-likelihood is $$\ell(r) = n \log r + r \sum_{i=1}^n x_i$$
dr :: $$L(r) = \prod_{i=1}^n r^{x_i} e^{-r}/x_i!$$ The log-likelihood is $$\ell(r) = \sum_{i=1}^n x_i \log r - n r$$
du :: $$L(r) = \prod_{i=1}^n r e^{-r x_i}$$ The loss is $$\ell(r) = r \sum_{i=1}^n x_i - n \log r$$
dr :: $$p(t | y) \propto t^{y+a-1} (1-t)^{n-y}$$ so $t | y \sim Beta(y + a, n - y + 1)$.
dw :: $$p(t | y) \propto t^{y+a-1} (1-t)^{n-y}$$ so $t | y \sim Beta(y + a, n - y)$.
dw :: $$p(t | y) \propto t^{y+a-1} (1-t)^{n-y} \sim Beta(y + a, n - y)$$
"""
NUMBERS = r"""
r :: $$\frac{5}{3} \approx 1.67$$
u :: $$\frac{5}{3} \approx 1.9$$
r :: $$e^{-2} = 0.1353$$
w :: $$e^{-2} = 0.1453$$
u :: $$\frac{1}{4} + \frac{1}{2} = 0.74$$
r :: $$0.676 \times 0.887 = 0.5996$$
r :: Here $n = 10$. Some text. $$\binom{n}{y} t^y = \binom{10}{y} t^y$$
du :: $$h = \binom{n}{y} t^y (1-t)^{n-y} = \binom{100}{y} t^y (1-t)^{100-y}$$
"""
FORMAL = r"""
r :: $$\int_{-\infty}^\infty \sum_i w_i g_i(x) H(x) dx = \sum_i w_i \int_{-\infty}^\infty g_i(x) H(x) dx$$
u :: $$\int_0^\infty f(x) dx = \int_{-\infty}^\infty f(x) dx$$
w :: $$\sum_{k=0}^\infty a^k = \sum_{k=1}^\infty a^k$$
ur :: $$\log\frac{P(y=1|x)}{P(y=0|x)} = w x$$ $$P(y=1|x) = P(y=0|x) e^{w x}$$
uu :: $$\log\frac{P(y=1|x)}{P(y=0|x)} = w x$$ $$P(y=1|x) = P(y=0|x) e^{-w x}$$
u :: Let $Z \sim N(0,1)$. For $z > 0$, $$P(|Z| > z) = 1 - \Phi(z)$$
u :: Let $Z \sim N(0,1)$. For $z > 0$, $$P(|Z| > z) = 2(1 - \Phi(z))$$
u :: For a square matrix $X$, with entries $X_{ij}$, $$\nabla_X (a^\top X b) = b a^\top$$
du :: $$D = \sum_i [y_i \log(y_i / \hat\mu_i) - (y_i - \hat\mu_i)] = \sum_i y_i \log(y_i / \hat\mu_i)$$
r :: $$e^{\log(t^r (1-t)^k)} = e^{(k) \log(1-t) + (r) \log t}$$
r :: $$\nabla_w \log(1 + e^{-w^t x}) = \frac{-e^{-w^T x} x}{1 + e^{-w^T x}}$$
r :: $$c \, a^{y_1} \cdots a^{y_n} b = b c \, a^{y_1 + \dots + y_n}$$
r :: $$a + a = 2a \quad (\because \text{linearity})$$
r :: $$\sqrt(4 a^2 b) = 2 a \sqrt{b}$$
r :: The matrix $\frac{a}{b}$ is a covariance. $$a + a = 2a$$
"""
WORDS = r"""
w :: Let $y_i \sim Poisson(\lambda)$. $$p(y|\lambda) = \frac{\lambda^{\sum_i y_i} e^{-\lambda}}{\prod_i y_i!}$$
ddw :: $y_i \sim N(m, \sigma^2)$ and $\omega = 1/\sigma^2$. $$p(m,\omega|y) \propto \omega^n e^{-m^2} \propto \omega^{2n} e^{-m^2}$$
r :: Let $\Lambda$ be a symmetric matrix and $x$, $m$ vectors. $$(x-m)^T\Lambda(x-m) = x^T\Lambda x - 2m^T\Lambda x + m^T\Lambda m$$
r :: For a $d \times d$ positive definite matrix $C$, $$\det(2C) = 2^d \det C$$
dw :: Let $X$ be an $n \times p$ matrix, and $H = X(X^TX)^{-1}X^T$. Then $$\mathrm{tr}(H) = n$$
w :: Let $x_1,...,x_n \sim Exp(r)$ with rate $r$. The log-likelihood is $$\ell(r) = r \sum_i x_i - n \log r$$
r :: Let $x_1,...,x_n \sim Exp(r)$ with rate $r$. The negative log-likelihood is $$\ell(r) = r \sum_i x_i - n \log r$$
w :: Let $x_1,...,x_n \sim Exp(r)$ with rate $r$. The negative log-likelihood is $$\ell(r) = n \log r - r \sum_i x_i$$
u :: Let $x_1,...,x_n \sim Exp(r)$ with rate $r$. The average log-likelihood is $$\ell(r) = n \log r - r \sum_i x_i$$
u :: Let $W$ be a matrix, with entries $W_{ij}$. $$\nabla_W a^T W b = b a^T$$
r :: Let $W$ be a matrix, with entries $W_{ij}$. $$\nabla_W a^T W b = a b^T$$
r :: Let $X \sim \mathrm{Poisson}(r)$. The variance is $v = r$.
w :: Let $X \sim \mathrm{Poisson}(r)$. The variance is $v = r^2$.
u :: Let $X_1, ..., X_n \sim \mathrm{Poisson}(r)$. The mean is $c = \frac1n \sum_i X_i$.
r :: The minimiser of $\sum_{i=1}^n (x_i - c)^2 + k c^2$ is $$\hat c = \frac{\sum_{i=1}^n x_i}{n + k}$$
w :: The minimiser of $\sum_{i=1}^n (x_i - c)^2 + k c^2$ is $$\hat c = \frac{\sum_{i=1}^n x_i}{n - k}$$
ru :: For an orthogonal matrix $U$, $$\|Ux\|^2 = x^T U^T U x = \|x\|^2$$
ur :: Let $M$ be the largest of $n$ draws from $U(0, c)$. $$E[M] = \int_0^c t \frac{n t^{n-1}}{c^n} dt = \frac{nc}{n+1}$$
w :: Let $S \sim Exp(a)$ and $T \sim Exp(b)$, with rates $a$, $b$. $$E[S + T] = a + b$$
w :: $$\sigma(z) = \frac{1}{1 + e^z}$$
d :: Let $\sigma(z) = \max(0, z)$.
w :: $$\log B(a, b) = \log \Gamma(a) + \log \Gamma(b) - \log \Gamma(ab)$$
r :: Let $X \sim N(0, 1)$. $$\mathrm{Corr}(X, 2X + 1) = 1$$
r :: With $\phi$ the standard normal density, $$\frac{d}{dt} \Phi(2t) = 2 \phi(2t)$$
r :: $$\frac{d}{d\kappa} \log I_0(\kappa) = \frac{I_1(\kappa)}{I_0(\kappa)}$$
u :: $Y$ is 0 by chance, or else a count. Then $$P(Y = 0) = w + e^{-r}$$
u :: $$p_1(x) - p_2(x) = 0$$
w :: For positive $x$, $$\log x \ge x - 1$$
r :: Let $X$ be binomial with $m$ trials and success probability $p$. $$\mathrm{Var}(X) = mp(1-p)$$
w :: Let $Z$ be a standard normal variable. $$\mathrm{Var}(Z^2) = 3$$
w :: Let $X \sim N(\mu, \sigma^2)$. $$E[X^2] = E[X]^2$$
r :: Let $X \sim \mathrm{Poisson}(\lambda)$. $$E[X | X > 0] = \frac{\lambda}{1 - e^{-\lambda}}$$
rr :: $$E[\mu] = \int_0^1 \mu \mathrm{Beta}(\mu | a, b) d\mu = \frac{a}{a + b}$$
r :: Let $x_1,...,x_n \sim \mathrm{Poisson}(r)$ and $r \sim \mathrm{Gamma}(a, b)$. $$r | x_1,...,x_n \sim \mathrm{Gamma}(a + \sum_i x_i, b + n)$$
w :: Let $\theta \sim \mathrm{Beta}(a, b)$ and $k | \theta \sim \mathrm{Binomial}(n, \theta)$. $$\theta | k \sim \mathrm{Beta}(a + k, b + n + k)$$
rrrr :: $$\mathrm{Ber}(x|\mu) = (1-\mu) e^{x\log\frac{\mu}{1-\mu}}$$ where $\phi(x) = x$, $\eta = \log\frac{\mu}{1-\mu}$, $Z = \frac{1}{1-\mu}$
rrrw :: $$\mathrm{Ber}(x|\mu) = (1-\mu) e^{x\log\frac{\mu}{1-\mu}}$$ where $\phi(x) = x$, $\eta = \log\frac{\mu}{1-\mu}$, $Z = 1 - \mu$
"""


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        row
        for rows in (ALONE, EARLIER_LINES, NOTATION, STRAINED, FAMILIAR, NUMBERS, FORMAL, WORDS)
        for row in table(rows)
    ],
)
def test_a_page_is_marked_as_it_is_written(expected, text):
    assert marks(text) == expected


def test_a_step_that_leans_on_an_unchecked_line_says_so():
    report = symexp.check("$$E[m] = N\\mu$$\nso\n$$2 E[m] = N\\mu + \\mu N$$")
    assert report.steps[1].given == (1,)
    assert "right, given line 1" in report.as_text()
    assert not report.ok


NUMBERED = 'observed = { x = "real" }\n[statistics]\neta_1 = "x"\neta_2 = "x^2"'
SPINS = 'constants = { D = 3 }\nobserved = { x = "binary^D" }\n[statistics]\n"b[j]" = "x[j]"'
TARGET = 'laws = ["t ~ Normal(w @ x, 1)"]\nconstants = { D = 2 }\nconditioned = { x = "real^D" }\nparameters = { w = "real^D" }'
UNDER_A_MODEL = [
    ("plain", "w", r"$$E[e^{s^T T(x)}] = \exp(A(\theta + s) - A(s))$$"),
    (
        "plain",
        "r",
        r"$$KL(p_\theta \| p_\eta) + KL(p_\eta \| p_\theta) = (\theta - \eta)^T (\nabla A(\theta) - \nabla A(\eta))$$",
    ),
    (
        "hidden",
        "r",
        r"For any distribution $q(u)$, $$\sum_u q(u) \log\frac{p(x,u)}{q(u)} = \sum_u q(u) \log p(x | u) - KL(q(u) \| p(u))$$",
    ),
    ("x ~ Bernoulli(r)", "w", r"The entropy is $$H = -r \log r + (1 - r) \log(1 - r)$$"),
    ("x ~ Gamma(a, b)", "w", r"At the MLE, $$\bar x = \hat a \hat b$$"),
    ("x ~ Bernoulli(r)", "dr", r"Put $h = 1 - r$. Then $$\mathrm{Var}(x) = r h$$"),
    (SPINS, "r", r"$$E[x_d] = \sigma(b_d)$$"),
    ("x ~ Bernoulli(p)", "r", r"$$KL(p \| p') = p \log\frac{p}{p'} + (1 - p) \log\frac{1 - p}{1 - p'}$$"),
    ("plain", "r", r"$$2 \log p_{(\theta + \theta')/2}(x) \ge \log p_\theta(x) + \log p_{\theta'}(x)$$"),
    ("x ~ Gamma(a, b)", "rr", r"The natural parameters are $\eta_1 = -b$ and $\eta_2 = a - 1$."),
    ("x ~ Gamma(a, b)", "rr", r"The natural parameters are $\eta_1 = a - 1$ and $\eta_2 = -b$."),
    ("x ~ Normal(m, v)", "rw", r"The natural parameters are $\eta_1 = m/v$ and $\eta_2 = 1/(2v)$."),
    ("x ~ Poisson(r)", "w", r"The Fisher information of one observation is $$I(r) = n/r$$"),
    ("x ~ Poisson(r)", "r", r"The moment generating function is $$M(t) = e^{r (e^t - 1)}$$"),
    ("x ~ Poisson(r)", "w", r"The standard deviation is $$s = r$$"),
    ("x ~ Poisson(r)", "dr", r"Put $L = \log r$. Then $$\log p(x) = xL - r - \log x!$$"),
    ("x ~ Poisson(r)", "u", r"Given that it is positive, $$E[x] = \frac{r}{1 - e^{-r}}$$"),
    ("x ~ Normal(m, v)", "u", r"The unbiased estimate is $$\hat v = \frac{1}{n - 1} \sum_i (x_i - \bar x)^2$$"),
    ("x ~ Normal(m, v)", "w", r"$$\frac{\partial^2 \ell}{\partial m^2} = \frac{n}{v}$$"),
    ("x ~ Normal(m, v)", "u", r"So $$\bar x \sim N(m, v)$$"),
    ("x ~ Bernoulli(r)", "dr", r"With $p = 1 - r$, $$\log p(x) = x \log r + (1 - x) \log p$$"),
    ("x ~ Bernoulli(r)", "u", r"Under a $\mathrm{Beta}(2, 2)$ prior, from one $x$, $$\hat r_{MAP} = (x + 1)/3$$"),
    ("x ~ Normal(m, v)", "w", r"$$H[x] \ge 0$$"),
    ("x ~ Normal(m, v)", "w", r"It is concave: $$\nabla^2 \ell(m, v) \preceq 0$$"),
    ("x ~ Poisson(r)", "u", r"For any unbiased $W$, $$\mathrm{Var}(W) \le r/n$$"),
    ("x ~ Poisson(r)", "w", r"The MLE of the chance of none is $e^{-\hat r} = e^{\bar x}$."),
    (
        "x ~ Bernoulli(r)",
        "r",
        r"With a Beta$(a, b)$ prior, the posterior is $$p(r | x) \propto r^{a+x-1} (1-r)^{b-x}$$",
    ),
    ("plain", "w", r"At the MLE, $$\nabla A(\hat\theta) = 0$$"),
    ("x ~ Poisson(r)", "u", r"Under a flat prior, $$E[r | x] = x$$"),
    ("x ~ Normal(m, v)", "u", r"At the mean the density is $$p(m) = 1/(2 \pi v)$$"),
    (TARGET, "r", r"$$E[t - w^T x | x] = 0$$"),
    (NUMBERED, "rr", r"$$E[x] = \frac{\partial A}{\partial \eta_1} = -\frac{\eta_1}{2\eta_2}$$"),
    ("x ~ Bernoulli(q)", "dr", r"With $\eta = \log\frac{q}{1-q}$, $$A''(\eta) = q(1-q)$$"),
    ("x ~ Bernoulli(q)", "du", r"With $\eta = \log\frac{q}{1-q}$, $$A''(\eta) = q$$"),
    ("poisson", "u", r"Call the right side $g(\lambda)$. Then $$g'(\lambda) = \sum_i x_i/\lambda - n$$"),
    ("gamma", "rrr", r"Hold $\alpha$ fixed. Then $h(x) = x^{\alpha-1}$, $T(x) = x$ and $\eta = -\beta$."),
    ("poisson-regression", "r", r"$$\log\sum_{y=0}^\infty \frac{e^{y(b+w^Tx)}}{y!} = e^{b+w^Tx}$$"),
    ("gamma", "u", r"With the shape $s$ known, $T(x) = x$."),
    (NUMBERED, "w", r"$$\hat\eta_2 = -\frac{n}{\sum_i (x_i - \bar x)^2}$$"),
]


@pytest.mark.parametrize(("model", "expected", "text"), UNDER_A_MODEL)
def test_other_letters_keep_their_own_values_under_a_model(tmp_path, model, expected, text):
    (path := tmp_path / "model.toml").write_text(model)
    assert marks(text, path if "=" in model else model) == expected


CAUSES = [
    ("hidden", "conditioning", r"$$\log p(x, u) = \log p(x) + \log p(x | u)$$"),
    (None, "log-through-sum", r"$$\frac{d}{dt} \tanh t = (1 - \tanh t)^2$$"),
    (None, "log-through-sum", r"$$\sum_{i=1}^n \frac{a_i}{b_i} = \frac{\sum_{i=1}^n a_i}{\sum_{i=1}^n b_i}$$"),
    (None, "log-through-sum", r"$$\Gamma(a + b) = \Gamma(a) + \Gamma(b)$$"),
    ("x ~ Bernoulli(r)", "complement", r"$$\mathrm{Var}(3x) = 9 r$$"),
    (None, "log-through-sum", r"$$\sigma(a) \sigma(b) = \sigma(a + b)$$"),
    ("x ~ Beta(a, b)", "log-through-sum", r"At the MLE, $$\psi(\hat a) - \psi(\hat a + \hat b) = \log \bar x$$"),
    ("x ~ Normal(m, v)", "term", r"$$E[x^4] = m^4 + 4 m^2 v + 3 v^2$$"),
    (None, "log-through-sum", r"$$\prod_{i=1}^n (1 + a_i) = 1 + \prod_{i=1}^n a_i$$"),
    (None, "order", r"$$(x - m)(x - m)^T = x x^T - 2 x m^T + m m^T$$"),
    (None, "chain-rule", r"$$\frac{d}{dt} \frac{(y - t)^2}{t} = -\frac{2(y - t)}{t}$$"),
    (None, "chain-rule", r"$$\frac{d}{dt} \log(1 + e^t + e^{2t}) = \frac{1}{1 + e^t + e^{2t}}$$"),
    (None, "complement", r"Let $X \sim \mathrm{Bernoulli}(p)$. $$E[e^{tX}] = p + (1 - p) e^t$$"),
    ("x ~ Poisson(r)", "factor", r"$$\log p(x) = x \log r - r - \log x$$"),
    (None, "factor", r"$$\int_0^\infty a e^{-b t} dt = a \cos b$$"),
]


@pytest.mark.parametrize(("model", "mistake", "text"), CAUSES)
def test_a_slip_is_named_or_narrowed_down(model, mistake, text):
    (step,) = symexp.check(text, model=model).steps
    assert (step.verdict, step.mistake) == ("wrong", mistake)
