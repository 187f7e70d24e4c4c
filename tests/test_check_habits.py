"""The habits of real writers: signs outside the dollars, Π for ∏, priors on σ², and constants that are left out.

Each row has the expected verdicts, the model or a dash, and the text, with ¶ for a new line. The verdicts are
model-labelled: r, w or u for each step, and d for a definition.
"""

# ruff: noqa: E501  # A row of a table stays on one line.
import pytest
from checking_helpers import table

import symexp

TYPING = r"""
rr :: - :: $(a+b)^2$¶¶=$a^2+2ab+b^2$¶¶= $a^2 + b(2a+b)$
w :: - :: So $(a+b)^2$ = $a^2+b^2$.
r :: - :: So $(a+b)^2 =$ $a^2+2ab+b^2$.
rr :: - :: We have $(a+b)^2 = a^2+2ab+b^2 \\ = a^2 + b(2a+b)$
r :: - :: $$\frac{a . e^{b}}{c} = \frac{a}{c} . e^b$$
u :: - :: $$(a + b)^2 = (a^2 + 2ab + b^2) . c^2 . (a + b)$$
rr :: - :: $$(a+b)^2 = a^2+2ab+b^2. a(b+c) = ab+ac$$
r :: - :: $$其中 (a+b)^2 = a^2+2ab+b^2 则$$
r :: - :: $$\log \Pi_i x_i = \Sigma_i \log x_i$$
r :: - :: $$\log \Pi_1^n x_i = \Sigma_1^n \log x_i$$
r :: - :: $$\Sigma_k^{-1} \Sigma_k \mu_k = \mu_k$$
r :: - :: $$\Sigma_k (\mu_k + x) = \Sigma_k \mu_k + \Sigma_k x$$
r :: - :: $$(\mathbf{A}\mathbf{x})^t \mathbf{y} = \mathbf{x}^t \mathbf{A}^t \mathbf{y}$$
r :: - :: $$(\mathbf{A}\mathbf{x})(\mathbf{A}\mathbf{x})^t = \mathbf{A}\mathbf{x}\mathbf{x}^t \mathbf{A}^t$$
r :: - :: Let $x_i \sim Poisson(\lambda)$. $$ll(\lambda) = \sum_i (x_i \log\lambda - \lambda - \log x_i!)$$
dr :: - :: Let $y_1,\dots,y_n\mid\theta$ be iid exponential with rate $\theta$, and $p(\theta)\propto\theta^{a-1}e^{-b\theta}$. Then $$p(\theta\mid y)\propto\theta^{a+n-1}e^{-(b+n\bar y)\theta}$$
w :: - :: Let $y_1,\dots,y_n\mid\tau\sim N(0,1/\tau)$ and $\tau\sim\mathrm{Gamma}(a,b)$, rate $b$. Then $$E(\tau\mid y) = \frac{a+n/2}{b+\sum_i y_i^2}$$
dr :: - :: Let $f(x) = \sqrt{2/\pi}\,x^2e^{-x^2/(2a^2)}/a^3$, $x>0$. Then $EX^2 = 3a^2$.
r :: - :: $$\sum_{x \in {0,1}} p^x = 1 + p$$
r :: - :: $$\log\sum_{k=1}^K e^{a_k} = \max_k a_k + \log\sum_{k=1}^K e^{a_k - \max_j a_j}$$
r :: - :: $$\min_i x_i \le \frac1n \sum_{i=1}^n x_i$$
r :: - :: $$\max(x_1, \dots, x_n) \ge \frac1n \sum_{i=1}^n x_i$$
u :: - :: $$\max_i x_i \le \frac1n \sum_{i=1}^n x_i$$
u :: - :: $$r^a \cos^a t \sin t\, r = r^{a+1} \cos^a t \sin t$$
r :: - :: $$\mathcal{E}[a X + b] = a \mathcal{E}[X] + b$$
r :: - :: $$P(\theta|D) = \frac{P(D|\theta)P(\theta)}{\int_0^1 P(D|\theta)P(\theta)d\theta}$$
u :: - :: Let $\theta \sim Gamma(2, 3)$. $$P(\theta|D) = \frac{P(D|\theta)P(\theta)}{\int_0^1 P(D|\theta)P(\theta)d\theta}$$
ur :: - :: $$V \approx \frac{4}{n^2} \sum_{i=1}^n v \approx \frac{4v}{n}$$
r :: - :: Suppose $X\sim N(0, I)$, then $$p(x) = \frac{1}{|det(2\pi I)|^{\frac 12}}\exp \{-\frac{X^TX}{2}\}.$$
u :: - :: Let $x\sim N(\mu, \Sigma)$. $$p(x) = \frac{1}{(2\pi)^{n/2}}|\Sigma|^{-1/2}\exp\left\{-\frac{1}{2}(x-\mu)^T\Sigma^{-1}(x-\mu)\right\}$$
w :: pareto :: $$\ell(\alpha) = n\log\alpha + n\alpha\log m - (\alpha-1)\sum_{i=1}^n\log x_i$$
r :: pareto :: $$\ell(\alpha) = n\log\alpha + n\alpha\log m - \alpha\sum_{i=1}^n\log x_i$$
r :: chi-squared :: $$\ell(k) = (k/2 - 1)\sum_{i=1}^n\log x_i - \frac{nk}{2}\log 2 - n \log\Gamma(k/2)$$
w :: poisson :: $$\ell(\lambda)=\sum_{i=1}^n (-\lambda+x_i\log\lambda+\log x_i!)$$
w :: zero-truncated-poisson :: $$\ell'(\lambda) = \frac{\sum_i x_i}{\lambda} - \frac{n}{e^\lambda-1}$$
u :: poisson-regression :: $$\ell = \sum_{i=1}^n\left[y_i\log(b+w^Tx_i) - e^{b+w^Tx_i} - \log y_i!\right]$$
"""
FOLLOWING = r"""
u :: - :: Let $x\sim N(\mu, \Sigma)$. $$p(x) = \frac{1}{(2\pi)^{n/2}}|\Sigma|^{-1/2}\exp\left\{-\frac{1}{2}(x-\mu)^T\Sigma^{-1}(x-\mu)\right\}$$
urr :: - :: $$e^{-\|x-a\|^2/2} > e^{-\|x-b\|^2/2}$$ $$-\|x-a\|^2/2 > -\|x-b\|^2/2$$ $$\|x-a\|^2 < \|x-b\|^2$$
uu :: - :: $$e^{-\|x-a\|^2/2} > e^{-\|x-b\|^2/2}$$ $$\|x-a\|^2 > \|x-b\|^2$$
uu :: - :: $$a - b \ge c$$ $$a > b + c$$
uu :: - :: $$a - b > c$$ $$b > a - c$$
dw :: - :: Let $X_1,\dots,X_n$ be iid with density $\frac{1}{2b}e^{-|x|/b}$. The MLE is $\hat b = \frac{1}{2n}\sum_i|x_i|$.
dr :: - :: Let $X_1,\dots,X_n$ be iid with density $\frac{1}{2b}e^{-|x|/b}$. The MLE is $\hat b = \frac{1}{n}\sum_i|x_i|$.
dr :: - :: Let $X$ have density $\theta(1+x)^{-(\theta+1)}$, $x>0$. Then $I(\theta) = \frac{1}{\theta^2}$.
r :: - :: $$\int_0^\infty \left(\frac{1}{\sigma^2}\right)^{a+1} e^{-b/\sigma^2} d\sigma^2 = \frac{\Gamma(a)}{b^a}$$
r :: - :: $$(2\widehat{\text{se}}(\hat\mu))^2 = 4 \widehat{\text{se}}(\hat\mu)^2$$
r :: - :: $$(v^{\setminus n})^{-1} m v^{\setminus n} = m$$
u :: - :: $$(v^{\setminus n})^{-1} m v = m$$
rr :: - :: $$\frac{\partial}{\partial \theta} \sum_{i=1}^n e^{\theta x_i} = \sum_{i=1}^n x_i e^{\theta x_i} = 0$$
"""
MEANINGS = r"""
w :: - :: For a vector $w$, $\frac{\partial}{\partial w_j}\log(1+w^\top w) = \frac{2w_j}{1+w_j^2}$.
r :: - :: Let $\sigma^2\sim\mathrm{IG}(a,b)$ with scale $b$. Then $\mathbb E[1/\sigma^2] = a/b$.
r :: - :: Let $y_i\mid\sigma^2\sim N(0,\sigma^2)$, $i=1,\dots,n$, and $\sigma^2\sim\text{Inv-Gamma}(a,b)$. Then $$\sigma^2\mid y\sim\text{Inv-Gamma}\left(a+\frac n2,\;b+\frac12\sum_i y_i^2\right)$$
r :: - :: Let $y\mid\sigma^2\sim N(0,\sigma^2)$ and $\sigma^2\sim\text{IG}(a,b)$. $$p(y) = \int_0^\infty p(y|\sigma^2) p(\sigma^2) d\sigma^2$$
dr :: - :: Let $s\in\{-1,+1\}$ with $q(s)\propto e^{as}$. Then $\mathbb E_q[s] = \tanh a$.
dr :: - :: Let $\mathcal L(q) = \int q(\mathbf Z)\ln\frac{p(\mathbf X,\mathbf Z)}{q(\mathbf Z)}\,\mathrm d\mathbf Z$ for a density $q$. Then $\mathcal L(q)\le\ln p(\mathbf X)$.
du :: - :: Let $z_1,\dots,z_K\sim q$ iid and $w_k = p(x,z_k)/q(z_k)$. Then $\mathbb E\left[\log\frac1K\sum_kw_k\right]\ge\log p(x)$.
dr :: - :: Let $q(\mu) = \mathcal N(m,s^2)$. Then $\mathbb E_q\left[\sum_{n=1}^N(x_n-\mu)^2\right] = \sum_{n=1}^N(x_n-m)^2+Ns^2$.
r :: plain :: $D(p_{\theta^1}\|p_{\theta^2}) = A(\theta^2)-A(\theta^1)-\langle\nabla A(\theta^1),\theta^2-\theta^1\rangle$
u :: - :: For $a_k>0$ and a probability vector $q$, Jensen gives $\log\sum_ka_k\ge\sum_kq_k\log\frac{q_k}{a_k}$.
r :: gaussian-known-variance :: With prior $\mu\sim\mathcal N(\mu_0,\sigma_0^2)$ and $N$ points, $\operatorname{var}[\mu\mid\mathcal D] = \left(\frac{1}{\sigma_0^2}+\frac{N}{\sigma^2}\right)^{-1}$.
w :: - :: For discrete $x,y$: $\mathrm I[x,y] = \mathrm H[x,y]-\mathrm H[x]-\mathrm H[y]$.
r :: - :: $\mathrm I[x,y] = \mathrm H[x]+\mathrm H[y]-\mathrm H[x,y]$.
u :: - :: Let $\mu\sim\mathrm{Beta}(a,b)$; we see $m$ heads and $l$ tails. Then $p(\mu\mid m,l)\propto\mu^{m+a}(1-\mu)^{l+b}$.
u :: bernoulli :: With $N_1$ heads, $N_0$ tails and a $\mathrm{Beta}(a,b)$ prior, $\hat\mu_{\text{MAP}} = \frac{N_1+a-1}{N_1+N_0+a+b}$.
du :: - :: Let $Q(\mu) = \sum_n\gamma_n[x_n\ln\mu+(1-x_n)\ln(1-\mu)]$ with $\gamma_n>0$. The maximiser is $\mu = \frac{\sum_n\gamma_nx_n}{\sum_n\gamma_n(1-x_n)}$.
uu :: hidden-markov-model :: Let $\beta_t(k) = p(x_{t+1:S}\mid z_t=k)$. Then $\beta_t(k) = \sum_lP_{lk}B_{l,x_{t+1}}\beta_{t+1}(l)$.
u :: gaussian :: Solving for the mean, $\mu = -\theta_1/\theta_2$.
drr :: x ~ Poisson(lambda) :: Let $\eta=\log\lambda$. $$J(\eta) = \eta\bar x - e^\eta - \frac1n\sum_i\log x_i!$$ $J''(\eta) = -e^\eta$
dr :: x ~ Poisson(lambda) :: Let $\eta=\log\lambda$. $$\frac{\partial^2 \ell}{\partial\eta^2} = -n e^\eta$$
rrr :: x ~ Poisson(lambda) :: $\theta_1 = \log\lambda_1$, $\theta_2 = \log\lambda_2$ and $A(\theta) = e^\theta$
drr :: logistic-regression :: Put $z = b + w^\top x$ and $\ell = y\log\sigma(z) + (1-y)\log(1-\sigma(z))$. $\frac{\partial\ell}{\partial z} = y-\sigma(z)$
rr :: geometric :: $Z = \sum_{k=0}^\infty e^{\theta k}$, so $Z(1-e^\theta) = 1$
r :: - :: $\mathrm H[x,y] = \mathrm H[y|x]+\mathrm H[x]$.
r :: multivariate-gaussian :: $\frac{\partial^2\ln f}{\partial\mu\,\partial\mu'} = -\Sigma^{-1}$
dr :: pareto :: Let $Y = \ln(X/m)$. Then $P(Y>y) = e^{-\alpha y}$ for $y>0$.
drw :: - :: Let $P = X(X'X)^{-1}X'$ with $X$ an $n\times k$ matrix of full rank, $k<n$. Then $\operatorname{tr}P = \operatorname{tr}\left((X'X)^{-1}X'X\right) = n$.
rr :: poisson :: The observed information at the MLE is $J(\hat\lambda) = \frac{n\bar x}{\hat\lambda^2} = \frac{n}{\bar x}$.
u :: - :: Prior $\theta\sim N(0,4)$, one observation $x = 5$ from $N(\theta,1)$. Then $E(\theta\mid x) = 4$.
u :: - :: As a function of $\lambda$, $\lambda^{a-1}e^{-b\lambda}\prod_{i=1}^n\lambda^{x_i}e^{-\lambda}\propto\lambda^{a+\sum x_i-1}e^{-(b+1)\lambda}$.
r :: - :: $$\prod_{i=1}^n\lambda^{x_i}e^{-n\lambda} = \lambda^{\sum x_i}e^{-n\lambda}$$
ur :: binomial :: With $N = 4$ and $\mu = 1/2$: $P(X=2) = \binom42\frac1{16} = \frac38$.
u :: normal :: The characteristic function is $E e^{itX} = e^{i\mu t-\sigma^2t^2/2}$.
du :: - :: Let $\mathcal F(v) = -\frac\lambda2v+\frac12\ln v$ with $\lambda>0$. It is maximised at $v = \frac{1}{2\lambda}$.
u :: - :: Let $\theta\sim\mathrm U(0,1)$ and $X\mid\theta\sim\mathrm{Bern}(\theta)$. After $X = 1$ the posterior density is $\pi(\theta\mid X=1) = \theta$.
dr :: - :: $$\log p(y|x) = \log(\frac{1}{y!}) + y t x - e^{t x}$$ $$\frac{\partial}{\partial t} \log p(y|x) = y x - x e^{t x}$$
u :: - :: $$\sum_{k=1}^n (x - m)(x_k - m) = \sum_{k=1}^n (x_k - m)^2$$
r :: poisson :: $E[s^x] = e^{-\lambda}\sum_k\frac{(\lambda s)^k}{k!}$
drr :: poisson-regression :: With $\eta=b+w^Tx$, $\log p=y\eta-e^\eta-\log y!$. So $\frac{\partial\log p}{\partial\eta}=y-e^\eta$
dru :: poisson-regression :: With $\eta=b+w^Tx$, $\log p=y\eta-e^\eta-\log y!$. So $\frac{\partial\log p}{\partial\eta}=y+e^\eta$
ddr :: poisson-regression :: Let $\eta=b+w^Tx$. For the Poisson $A(\eta)=e^\eta$, so $A'(\eta)=e^\eta$.
ddrr :: categorical :: Let $n_k=\sum_i[x_i=k]$. The Lagrangian is $\mathcal L=\sum_kn_k\log\pi_k+\lambda(1-\sum_k\pi_k)$. $\partial\mathcal L/\partial\pi_k=n_k/\pi_k-\lambda=0$
dr :: plain :: Let $K(s) = A(\theta+s)-A(\theta)$. $\nabla^2K(0) = \nabla^2A(\theta)$
d :: beta :: The function $f(x)=x^\alpha(1-x)^\beta$ vanishes at both ends.
r :: lambda ~ Gamma(a, b); x ~ Poisson(lambda) :: Likelihood: $p(x|\lambda)\propto\lambda^xe^{-\lambda}$
drr :: poisson-regression :: Let $\lambda = \exp(b+w^\top x)$ and $\ell = y\log\lambda - \lambda - \log(y!)$. $\frac{\partial\ell}{\partial\lambda} = \frac y\lambda - 1$
dr :: x ~ Normal(mu, sigma^2) :: Let $Z = \sqrt{2\pi\sigma^2}$ be the normalising constant, so $p(x) = \frac1Z\exp\left(-\frac{(x-\mu)^2}{2\sigma^2}\right)$.
rrrrr :: x ~ Normal(mu, sigma^2) :: $\theta_1 = \mu/\sigma^2$, $\theta_2 = -1/(2\sigma^2)$, $h = 1$ and $A = \frac{\mu^2}{2\sigma^2} + \frac12\log(2\pi\sigma^2)$. $H(p) = A - \theta_1E[x] - \theta_2E[x^2]$
rrrr :: x ~ Exponential(lambda) :: $\ell(\lambda) = n\log\lambda - \lambda\sum_ix_i$. The information in the whole sample is $I_n(\lambda) = -E[\ell''(\lambda)] = n/\lambda^2$. So $I(\lambda) = I_n(\lambda)/n$
r :: x ~ Poisson(lambda) :: $k\,p(k) = \lambda\,p(k-1)$ for $k\ge1$.
rr :: geometric :: $A(\theta) = -\log(1-e^\theta)$. The average log-likelihood is concave, and is maximised where $A'(\theta) = \bar x$
rrr :: - :: $(a+b)^2 = (a+b)(a+b)$¶¶$= a^2+ab+ba+b^2$ (multiplying out)¶¶$= a^2+2ab+b^2$
rddr :: lambda ~ Gamma(alpha, beta); x ~ Poisson(lambda) :: So $\lambda|x\sim\mathrm{Gamma}(\alpha',\beta')$ with $\alpha' = \alpha+x$ and $\beta' = \beta+1$, and $E[\lambda|x] = \frac{\alpha'}{\beta'}$
r :: - :: Let $Y\sim$ Pois$(\lambda)$. Then Var$(Y) = \lambda$.
rw :: - :: $(a+b)^2 = a^2+2ab+b^2 \rightarrow$ $(a-b)^2 = a^2-b^2$
ru :: - :: $$(a+b)^2 = a^2+2ab+b^2 \to (a-b)^2 = a^2-2ab-b^2$$
u :: - :: $$\theta|m,y \sim Gamma(\sum_{i=1}^m y_i + \alpha -1, \beta +m)$$
u :: - :: Let $y\mid\theta\sim N(\theta,\sigma^2)$, $\theta\sim N(\mu,\tau^2)$. Marginally $y\sim N(\mu,\sigma^2)$.
d :: - :: Let $Y_i \sim Bernoulli(p)$, where $Y_i = I(X_i > 0)$.
ddu :: - :: Let $P(X=0)=w+(1-w)e^{-\lambda}$ and $P(X=k)=(1-w)e^{-\lambda}\lambda^k/k!$ for $k\ge1$. $$E[X] = (1-w)\lambda$$
dddu :: - :: Let $P(X=0)=\theta/3$, $P(X=1)=2\theta/3$, $P(X=2)=1-\theta$. Then $E(X) = 2-\frac{4\theta}3$.
dr :: exponential :: $$h(X) = -\int_0^\infty \lambda e^{-\lambda x}\log(\lambda e^{-\lambda x})\,dx = 1-\log\lambda$$
ddu :: poisson-regression :: With $\mu_i=\exp(x_i^T\beta)$, $$U_j = \frac{\partial l}{\partial\beta_j} = \sum_{i=1}^n (y_i-\mu_i)x_{ij}$$
u :: beta :: $$\operatorname{mode}[x] = \frac{\alpha-1}{\alpha+\beta-1}$$
du :: - :: Let $\theta=g(\phi)$. $$I_\phi(\phi) = I_\theta(g(\phi))\,g'(\phi)$$
ru :: - :: Let $x\sim\mathrm{Bernoulli}(b)$. $$\mathrm{Var}[x] = b-b^2$$ $$\hat{\mathrm{Var}}[x] = \hat b - \hat b^2$$
wu :: - :: Let $X\sim\mathrm{Binomial}(5,\theta)$. One flip has $$\log P(X|\theta) = X\log\theta + (1-X)\log(1-\theta)$$ $$E[X] = \theta$$
dr :: geometric :: Let $q = 1-\pi$. $\sum_kkq^{k-1} = \frac1{(1-q)^2}$
r :: gaussian :: Against $q=\mathcal{N}(m,s^2)$: $$-E[\log q(x)] = \frac12\log(2\pi s^2)+\frac{\sigma^2+(\mu-m)^2}{2s^2}$$
r :: poisson :: With $\lambda=2$: $P(X\le1) = e^{-2}+2e^{-2}$
w :: poisson :: With $\lambda=2$: $P(X\le1) = e^{-2}+3e^{-2}$
r :: beta :: For $\alpha=2,\beta=3$ the pdf is $f(x) = 12x(1-x)^2$.
w :: beta :: For $\alpha=2,\beta=3$ the pdf is $f(x) = 6x(1-x)^2$.
u :: binomial :: For $N=4$, $\mu=0.5$: $P(X=2) = {4\choose2}(0.5)^4$
dru :: - :: Let $l(\theta)=4\ln\theta-10\theta$. Then $l'(\theta)=0 \implies \theta = 2.5$.
drr :: - :: Let $l(\theta)=4\ln\theta-10\theta$. Then $l'(\theta)=0 \implies \theta = 0.4$.
r :: geometric :: For integers $s,t\ge0$, $P(X\ge s+t\,|\,X\ge s) = (1-\pi)^t$.
r :: geometric :: $\theta=\log(1-\pi)$
u :: - :: Let $y_i\mid\theta\sim N(\theta,\sigma^2)$ and $\theta\sim N(0,\tau^2)$. Marginally $$\operatorname{var}(\bar y) = \frac{\sigma^2+\tau^2}n$$
u :: - :: $$\arg\min_a\operatorname{Var}\{aT_1+(1-a)T_2\} = \frac{v_1}{v_1+v_2}$$
dr :: gaussian :: With $\tau=1/\sigma^2$, $$\frac{\partial}{\partial\tau}\ln P(x\,|\,\mu,\tau) = \frac1{2\tau}-\frac{(x-\mu)^2}2$$
r :: hidden :: $$E_{p_{\theta^{old}}(u|x)}[T(x,u)] = \sum_u p_{\theta^{old}}(u|x)T(x,u)$$
r :: - :: $$\int_0^12t\,dt = 1$$
uu :: logistic-regression :: On the boundary $w^Tx+b=0$, so $P(y=1|x) = \frac12$.
u :: - :: Prior $\lambda\sim\text{Gamma}(2,1)$, and the counts 3, 5, 4. Then $E[\lambda|\text{data}] = \frac{2+12}{1+3}$.
w :: - :: Let $$r_{nk} = \frac{\rho_{nk}}{\sum_j \rho_{nk}}$$
d :: - :: Let $$r_{nk} = \frac{\rho_{nk}}{\sum_j \rho_{nj}}$$
w :: - :: $$G = \sum_{n=1}^N \log \sum_{n=1}^N \pi_k f_k(x_n)$$
w :: - :: $$C(\theta) = \log\sum_{i=1}^m e^{\theta_j}$$
d :: - :: Define $$G_j = \sum_{i=1}^m (y - h(x)) x_j$$
d :: - :: Define $$G = \sum_j \sum_{i=1}^m \log\sigma_j$$
d :: - :: Define $$G = \prod_{i=1}^n a_n$$
dd :: - :: Let $c = x_i^2$. Define $$G = \sum_{i=1}^m c w_k$$
r :: bernoulli :: If $\mu = 0.8$ the natural parameter is $\theta = \log 4$.
w :: gaussian :: The variance is recovered from the natural parameters as $$\sigma^2 = -\frac{1}{\theta_2}$$
r :: gaussian :: The variance is recovered from the natural parameters as $$\sigma^2 = -\frac{1}{2\theta_2}$$
w :: gaussian :: The mean in natural coordinates is $\mu = \theta_1/(2\theta_2)$.
u :: categorical :: With counts $N_k$ from $n$ draws, the MLE is $\hat\pi_k = N_k/K$.
u :: - :: The maximum $M$ of $n$ i.i.d. $\mathrm{Uniform}(0,\theta)$ draws has mean $$E[M] = \frac n{n+1}\theta$$
du :: - :: $$\ell(\theta) = 2n\log\theta - \theta\sum_i y_i + c \propto 2\log\theta - \theta\bar y + c$$
dr :: rayleigh :: Substitute $u = x^2$, $du = 2x\,dx$.
dw :: rayleigh :: Substitute $u = x^2$, $du = x\,dx$.
dr :: - :: With $t = cx^2$ we get $x\,dx = dt/(2c)$
dr :: - :: Let $t = cx^2$. Then $$x\,dx = \frac{dt}{2c}$$
dr :: - :: Let $x = e^u$. Then $$du = e^{-u}dx$$
dr :: pareto :: Substitute $u = (m/x)^\alpha$, so that $du = -p(x)\,dx$
dr :: gaussian-known-variance :: Write $x = \mu+\sigma z$, where $z$ is standard normal. $$\frac{(x-\mu)^2}{\sigma^2} = z^2$$
u :: mu ~ Normal(0, tau^2); x ~ Normal(mu, 1) :: The derivative vanishes where $\mu(1+1/\tau^2) = x$.
r :: plain :: For any two parameters $\alpha$ and $\beta$, $KL(p_\alpha\|p_\beta) = (\alpha-\beta)^T\nabla A(\alpha) - A(\alpha) + A(\beta)$
w :: plain :: For any two parameters $\alpha$ and $\beta$, $KL(p_\alpha\|p_\beta) = (\alpha-\beta)^T\nabla A(\beta) - A(\alpha) + A(\beta)$
u :: lambda ~ Gamma(alpha, beta); x ~ Exponential(lambda) :: $p(\lambda|x_1,\dots,x_n)\propto\lambda^{\alpha+n-1}e^{-(\beta+\sum_ix_i)\lambda}$
r :: gamma-regression :: Only the second natural parameter, $\theta_2 = -\alpha e^{-b-w^Tx}$, depends on $w$.
w :: gamma-regression :: Only the second natural parameter, $\theta_2 = -\alpha e^{b-w^Tx}$, depends on $w$.
w :: - :: Let $A$ and $B$ be invertible $n\times n$ matrices. $$(A+B)^2=A^2+2AB+B^2$$
r :: - :: Let $A$ and $B$ be invertible $n\times n$ matrices. $$(A+B)^2=A^2+AB+BA+B^2$$
u :: - :: Let $x\sim\mathcal N(\mu,\Sigma)$ in $\mathbb R^d$. $$\log p(x)=-\frac d2\log2\pi+\frac12\log|\Sigma|-\frac12(x-\mu)^T\Sigma^{-1}(x-\mu)$$
r :: - :: Let $x\sim\mathcal N(\mu,\Sigma)$ in $\mathbb R^d$. $$\log p(x)=-\frac d2\log2\pi-\frac12\log|\Sigma|-\frac12(x-\mu)^T\Sigma^{-1}(x-\mu)$$
dddur :: - :: $P(T \mid D) = 0.9$, $P(T \mid D^c) = 0.05$, and $P(D) = 0.02$. $$P(D \mid T) = \frac{0.018}{0.067} \approx 0.269$$
dddu :: - :: $P(T \mid D) = 0.9$, $P(T \mid D^c) = 0.05$, and $P(D) = 0.02$. $$P(D^c \mid T) \approx 0.1$$
w :: - :: Let $Z \sim \mathcal{N}(0,1)$, with cdf $\Phi$. $$\Phi(z) = \frac12\left(1 + \operatorname{erf}(z)\right)$$
du :: - :: Let $X \sim \mathrm{Poisson}(a)$ and $Y \sim \mathrm{Poisson}(b)$, and $N = X + Y$. $$P(X = 1 \mid N = 1) = \frac{b}{a+b}$$
dr :: pareto :: The information is the expected curvature of the loss $J(\alpha) = -\log p(x) = (\alpha+1)\log x - \alpha\log m - \log\alpha$.
r :: bernoulli :: Beside $\mu_2$, the entropy is $H = -\mu_1\log\mu_1 - (1-\mu_1)\log(1-\mu_1)$.
r :: mu ~ Beta(a, b); x ~ Geometric(mu) :: Likelihood of $x$ failures and then a success: $L(\mu) = (1-\mu)^x\mu$.
du :: - :: Let $g(\eta) = e^{-\eta^2}$. $$-\frac{1}{g(\eta)}\nabla_\eta = 2\eta$$
dr :: - :: Let $g(\eta) = e^{-\eta^2}$. $$\frac{\partial}{\partial\eta} = -2\eta e^{-\eta^2}$$
r :: - :: $$\lim_{n\to\infty}\frac{n+1}{2n} = \frac12$$
u :: - :: $$\lim_{n\to\infty}\frac{n+1}{2n} = 1$$
u :: - :: $$\lim_{n\to\infty}\sin n = 0$$
u :: - :: $$\lim_{n\to\infty}(1+1/n)^n = 1$$
u :: - :: $$\lim_{x\to 0}\frac{|x|}{x} = 1$$
r :: - :: $$\lim_{x\to 0}\frac{\sin x}{x} = 1$$
r :: - :: For $0<r<1$, $$\lim_{N\to\infty}\frac{1-r^{N+1}}{1-r} = \frac1{1-r}$$
r :: gamma :: $$\int_0^\infty x^\alpha e^{-\beta x}dx = \left[-\frac{x^\alpha e^{-\beta x}}{\beta}\right]_0^\infty + \frac\alpha\beta\int_0^\infty x^{\alpha-1}e^{-\beta x}dx$$
w :: gamma :: $$\int_0^\infty x^\alpha e^{-\beta x}dx = \left[-\frac{x^\alpha e^{-\beta x}}{\beta}\right]_0^\infty - \frac\alpha\beta\int_0^\infty x^{\alpha-1}e^{-\beta x}dx$$
r :: laplace-known-centre :: $$\int_{-\infty}^\infty\frac12e^{-|z|}(\log(2b) + |z|)dz = \log(2b) + 1$$
rr :: rayleigh :: $$E[x^2] = \int_0^\infty P(x^2>t)\,dt = \int_0^\infty e^{-t/(2\sigma^2)}dt$$
drr :: pareto :: Put $y = \ln(x/m)$. For $t>0$, $P(y>t) = P(x>me^t) = e^{-\alpha t}$.
drw :: pareto :: Put $y = \ln(x/m)$. For $t>0$, $P(y>t) = P(x>me^t) = e^{-t/\alpha}$.
rr :: chi-squared :: Call the normalising constant $c$, so $p(x) = cx^{k/2-1}e^{-x/2}$. $$E[x] = c\int_0^\infty x^{k/2}e^{-x/2}dx$$
u :: chi-squared :: Call the normalising constant $c$, so $p(x) = cx^{k/2}e^{-x/2}$.
rrr :: laplace-known-centre :: With $\theta_j = -1/b_j$, $A(\theta_j) = \log(2b_j)$ and so $\theta_2 - \theta_1 = 1/b_1 - 1/b_2$.
rr :: poisson :: $$p(x) = \frac{\lambda^xe^{-\lambda}}{x!}$$ So $\theta = \log\lambda$ and so on.
u :: - :: $$\lim_{n\to\infty}(-1)^n = 1$$
w :: - :: Let $p$ be a distribution on $\{1,\dots,K\}$. $$H(p)=\sum_kp_k\log p_k$$
r :: - :: Let $p$ be a distribution on $\{1,\dots,K\}$. $$H(p)=\sum_kp_k\log(1/p_k)$$
r :: - :: $$I(X; Y \mid Z) = H(X, Z) + H(Y, Z) - H(X, Y, Z) - H(Z)$$
u :: - :: $$I(X; Y \mid Z) = H(X, Z) + H(Y, Z) - H(X, Y, Z)$$
u :: - :: Let $X_1,...,X_n$ be iid with mgf $M(t)$. $M_{\bar X}(t) = M(t)^n/n$
u :: - :: Let $(X, Y)$ be bivariate normal. $$p(x,y) = \frac{1}{2\pi\sqrt{1-\rho^2}}\exp\left(-\frac{x^2 + 2\rho xy + y^2}{2(1-\rho^2)}\right)$$
drr :: rayleigh :: Take a vector $(U,V)$ of independent $N(0,\sigma^2)$ components. So $x^2 = U^2+V^2$, and $E[x^2] = E[U^2]+E[V^2] = 2\sigma^2$.
u :: rayleigh :: Take a vector $(U,V)$ of independent $N(0,\sigma^2)$ components. So $x^2 = 2U^2$.
drr :: x ~ Binomial(N, p) :: Write $x = \sum_{j=1}^N z_j$, where the $z_j$ are independent Bernoulli($p$) trials. $$\mathrm{Var}[x] = \sum_{j=1}^N\mathrm{Var}[z_j] = N(p-p^2)$$
r :: gaussian-known-variance :: $h$ is the density of $\sigma z$ for a standard normal $z$. $$\ln\int h(x)e^{\theta x}dx = \ln E[e^{\theta\sigma z}]$$
r :: zero-truncated-poisson :: Let $Y$ be an ordinary Poisson variable with rate $\lambda$. Then $x$ is $Y$ given $Y>0$. $$E[Y] = \lambda$$
rr :: plain :: $KL(p_\alpha\|p_\beta) = E_{p_\alpha}[(\alpha-\beta)^TT(x) - A(\alpha) + A(\beta)] = (\alpha-\beta)^T\nabla A(\alpha) - A(\alpha) + A(\beta)$
rur :: beta :: For $\alpha=4$, $\beta=6$ the mean is $4/10=0.4$ and the mode is $3/9\approx0.333$.
rr :: beta :: For $\alpha=4$, $\beta=6$ the mean is $4/10=0.4$ and the mode is $3/8=0.375$.
ru :: log-normal :: Its mean is $E[X]=e^{\mu+\sigma^2/2}$, its median is $e^\mu$, and its density peaks at $x=e^{\mu-\sigma^2/2}$.
ru :: log-normal :: Its mean is $E[X]=e^{\mu+\sigma^2/2}$, and its median is $e^{-\mu}$.
r :: log-normal :: Its mean is $E[X]=e^{\mu+\sigma^2/2}$, and its mode is $e^{\mu-\sigma^2}$.
rw :: gamma :: We have $E[x] = \alpha/\beta$. The variance is $\alpha/\beta^3$.
r :: gamma :: We have $E[x] = \alpha/\beta$. The variance is $\alpha/\beta^2$.
dw :: x ~ Bernoulli(p) :: Let $\psi=\log\frac{p}{1-p}$. The Fisher information of one trial about $\psi$ is $I(\psi)=\frac{1}{p(1-p)}$.
dr :: x ~ Bernoulli(p) :: Let $\psi=\log\frac{p}{1-p}$. The Fisher information of one trial about $\psi$ is $I(\psi)=p(1-p)$.
u :: multinomial :: Up to the multinomial coefficient, $p(x\mid\pi)\propto\prod_{k=1}^K\pi_k^{x_k}$.
u :: - :: Setting its derivative to zero, $\hat\theta=\frac{h+a-1}{n+a+b-1}$.
u :: - :: The minimiser of $\frac{(x-a)^2}{2u}+\frac{(x-b)^2}{2v}$, for $u,v>0$, is $x=\frac{ua+vb}{u+v}$.
dr :: - :: For $f(t)=a\log t-t$ with $a>0$, the curvature at the mode is $f''(a)=-1/a$.
dr :: - :: Let $X$ have the density $f(x)=cx^2$ on $[0,2]$. Then $E[X]=\frac32$.
ddr :: - :: With an offset, $\log\mu=\log t+\beta_0$. Put $r = e^{\beta_0}$. Exponentiating, $\mu=rt$.
w :: - :: For square matrices of the same size, $(A+B)^2=A^2+2AB+B^2$.
ru :: - :: Since $a^TXb=\sum_{i,j}a_iX_{ij}b_j$, we get $\frac{\partial(a^TXb)}{\partial X}=ba^T$.
du :: - :: For $L(W)=\|WX-Y\|_F^2$, the gradient is $\nabla_WL=2X^\top(WX-Y)$.
w :: multivariate-gaussian :: $\mathbb E[x^\top Ax] = \operatorname{tr}(A)\operatorname{tr}(\Sigma)+\mu^\top A\mu$.
r :: multivariate-gaussian :: $\mathbb E[x^\top Ax] = \operatorname{tr}(A\Sigma)+\mu^\top A\mu$.
u :: - :: $$p(\tilde y\mid D) = \int p(\tilde y\mid\theta)\,p(\theta)\,d\theta.$$
r :: binomial :: With $\mu\mid x\sim\mathrm{Beta}(a+x,\ b+N-x)$, the posterior mean is $\mathbb E[\mu\mid x]=\frac{a+x}{a+b+N}$.
udr :: - :: Maximise $xy$ subject to $x+y=c$. Substituting, $f(x)=x(c-x)$ has $f'(x)=c-2x$.
du :: - :: Let $x_0$ and $\epsilon$ be independent standard normal variables and $x_1=\sqrt{1-\beta}\,x_0+\sqrt\beta\,\epsilon$. Then $\operatorname{Var}(x_1) = 1$.
dw :: bernoulli :: $\ell'(\mu)=\frac m\mu-\frac{N-m}{1-\mu}$. Differentiating once more, $$\ell''(\mu)=-\frac m{\mu^2}+\frac{N-m}{(1-\mu)^2}.$$
dr :: bernoulli :: $\ell'(\mu)=\frac m\mu-\frac{N-m}{1-\mu}$. Differentiating once more, $$\ell''(\mu)=-\frac m{\mu^2}-\frac{N-m}{(1-\mu)^2}.$$
ur :: - :: $$P(\text{at least one fails})=1-0.1^5=0.99999 .$$
u :: - :: $$P(\text{next}=w|c) = \frac{c_w+\alpha}{N+V}$$
r :: plain :: $$D(p_{\theta_1}\|p_{\theta_2})=A(\theta_2)-A(\theta_1)-\nabla A(\theta_1)^\top(\theta_2-\theta_1).$$
u :: exponential :: Jeffreys' prior for the rate is thus $\pi(\lambda)\propto\lambda^{-2}$.
dru :: - :: Maximise $$F(m)=hm-m^2.$$ We find $F'(m)=h-2m$, so the optimum is at $m=2h$.
ddr :: chi-squared :: It is a gamma with $\alpha = k/2$ and $\beta = 1/2$.¶¶$$\mathrm{Var}[x] = \frac{\alpha}{\beta^2}$$
rr :: x ~ Gamma(k, k) :: $E[e^{-hX}]=(1+h/k)^{-k}$ at cumulative hazard $h>0$.
uu :: pca :: With $M=W^TW+\sigma^2I$, the posterior has $E[z\mid x]=M^{-1}W^T(x-\mu)$.
u :: - :: In the E-step, $$P(A\mid h)=\frac{\theta_A^h(1-\theta_A)^n}{\theta_A^h(1-\theta_A)^{n-h}+\theta_B^h(1-\theta_B)^{n-h}}.$$
ru :: - :: As $\int_0^\infty(1+x)e^{-\theta x}dx=\frac1\theta+\frac1{\theta^2}$, the constant must be $c=\frac{\theta}{\theta+1}$.
d :: - :: Let $c=\frac{\theta}{\theta+1}$.
dr :: log-normal :: Its log density is $\ell(\mu) = -\frac{(\log x-\mu)^2}{2\sigma^2} + \text{const}$, with $\ell'(\mu) = \frac{\log x-\mu}{\sigma^2}$.
rr :: gaussian-mixture :: $$\log p(x,z=j) = \log\pi_j - \frac12\log(2\pi\sigma_j^2) - \frac{(x-\mu_j)^2}{2\sigma_j^2},$$ $$p(x) = \sum_j p(x,z=j)$$
rr :: binomial :: $$I(\mu) = \frac{N}{\mu(1-\mu)}.$$ Therefore $$I(\theta) = I(\mu)\left(\frac{d\mu}{d\theta}\right)^2$$
du :: - :: For the Gibbs distribution $p_i=e^{-\beta\epsilon_i}/Z$, the entropy is $-\sum_ip_i\log p_i=\beta\sum_ip_i\epsilon_i+\log Z$.
u :: categorical :: Against the uniform distribution $u$, $KL(\pi\|u)=\sum_{k=1}^K\pi_k\log(K\pi_k)$.
uu :: x ~ Normal(mu, v) :: If $E[x]=0$, then $E[x^2]=v$.
r :: y ~ Normal(a + b*x, v) :: $E[y] = a + bx$
drr :: z ~ Normal(mu, sd=sigma) :: Writing $z=\mu+\sigma\epsilon$ with $\epsilon\sim N(0,1)$, $\frac{\partial}{\partial\sigma}E[z^2]=E[2(\mu+\sigma\epsilon)\epsilon]=2\sigma$.
uu :: logistic-regression :: An intercept-only fit solves $\sum_{i=1}^n(y_i-\sigma(\hat b))=0$, so $\hat b=\log\frac{\bar y}{1-\bar y}$.
uu :: - :: Differentiating $A(t)A(t)^{-1}=I$ gives $\frac{d}{dt}A^{-1}=-A^{-2}\frac{dA}{dt}$ for any invertible matrix function.
ur :: categorical :: Two independent draws agree with probability¶$$P(x=x')=\sum_{k=1}^K\pi_k^2\ge\frac1K,$$¶with equality for the uniform distribution.
ur :: bernoulli :: For a margin of 0.03 in the worst case we need $n\ge\frac{1.96^2\times0.25}{0.03^2}\approx1067.1$, so 1068 people.
uu :: hidden-markov-model :: Filtering alternates two steps.¶¶1. Predict: $p(z_t\mid x_{1:t-1})=\sum_{z_{t-1}}p(z_t\mid z_{t-1})\,p(z_{t-1}\mid x_{1:t-1})$¶2. Update: $p(z_t\mid x_{1:t})\propto p(x_t\mid z_t)\,p(z_t\mid x_{1:t-1})$
rr :: geometric :: *Memorylessness*: for whole numbers $s,t\ge0$, $P(X\ge s+t\mid X\ge s)=\frac{(1-\pi)^{s+t}}{(1-\pi)^s}=P(X\ge t)$.
uuru :: gaussian-mixture :: An equal mixture of $N(0,1)$ and $N(4,1)$ has $E[x]=2$, $E[x^2]=\frac12(1+17)=9$ and $\operatorname{Var}(x)=5$.
u :: - :: For a variable with mean $\mu$ and standard deviation $\sigma$, Chebyshev's inequality gives $P(|X-\mu|\ge k\sigma)\ge1-\frac1{k^2}$ for $k>1$.
uu :: x ~ Bernoulli(theta) :: A $\mathrm{Beta}(a,b)$ prior and $h$ heads in $n$ tosses give $p(\theta\mid D)\propto\theta^{a+h-1}(1-\theta)^{b+n-h-1}$, with mean $E[\theta\mid D]=\frac{a+h}{a+b+n}$.
uu :: y ~ Normal(m, exp(s)) :: A network predicts a mean $m$ and a log variance $s$. For $L=\frac12s+\frac12e^{-s}(y-m)^2$, $\frac{\partial L}{\partial s}=\frac12\left(1-e^{-s}(y-m)^2\right)$.
uu :: - :: For probability vectors with $q_i>0$, $\chi^2(p\|q)=\sum_i\frac{(p_i-q_i)^2}{q_i}=\sum_i\frac{p_i^2}{q_i}-1$.
dur :: poisson-regression :: The fitted model is $\log\hat\mu=0.5+0.3x$. At $x=5$ it predicts $\hat\mu=e^2\approx7.39$ events.
drrr :: geometric :: In terms of the mean $m=(1-\pi)/\pi$: $\pi=\frac1{1+m}$, and $p(x)=\frac{m^x}{(1+m)^{x+1}}$, and $\operatorname{Var}(x)=m(1+m)$
drr :: poisson :: Let $m=1/\lambda$. Then $\lambda=\frac1{m}$, and $\operatorname{Var}(x)=1/m$
drr :: x ~ Normal(0, 1/tau) :: Write $x = z/\sqrt\tau$ with $z$ standard normal. The entropy of $z$ is $H(z) = E\left[\frac12\log2\pi + \frac{z^2}{2}\right]$. $$H(p) = H(z) + \log\frac{1}{\sqrt\tau} $$
dr :: weibull-known-shape :: The hazard is the density over the survival function: $$h(t)=\frac{\frac k\lambda(t/\lambda)^{k-1}e^{-(t/\lambda)^k}}{e^{-(t/\lambda)^k}}=\frac{kt^{k-1}}{\lambda^k}.$$
dur :: binomial :: For five trials with $p=0.2$, $P(X\le1)=0.8^5+5(0.2)(0.8)^4=0.73728$.
ru :: beta :: For $\alpha,\beta>1$, setting $\frac{\alpha-1}{x}-\frac{\beta-1}{1-x}=0$ gives the mode $x=\frac{\alpha-1}{\alpha+\beta-2}$.
ur :: mu ~ Normal(m, 1); x ~ Normal(mu, 1) :: The log posterior is $f(\mu) = -\frac12(x-\mu)^2 - \frac12(\mu-m)^2 + \text{const}$. Now $f'(\mu) = x + m - 2\mu$.
rur :: binomial :: The natural parameter is the logit, so $\mu = \frac{e^\theta}{1+e^\theta}$. $A(0) = \log\sum_{x=0}^N\binom Nx = N\log2$
uu :: binomial :: $$Z(\theta) = \sum_{z_1=0}^1\cdots\sum_{z_N=0}^1e^{\theta(z_1+\dots+z_N)} = (1+e^\theta)^N$$
r :: - :: $$\int_0^\infty\left(\frac{t}{3}\right)^2e^{-t}\frac{dt}{3} = \frac{2}{27}$$
w :: - :: $$\int_0^\infty\left(\frac{t}{3}\right)^2e^{-t}\frac{dt}{3} = \frac{2}{9}$$
dd :: - :: We get a Gamma with shape $a = c+x$ and rate $b = d+1$. It has mean $a/b$.
r :: rbm :: $$Z = \sum_{v}\sum_{u_1}\cdots\sum_{u_M} e^{\theta^T T(v,u)}$$
r :: rbm :: $$Z = \sum_{v}\sum_{u_1}\sum_{u_2}\cdots\sum_{u_M} e^{\theta^T T(v,u)}$$
rr :: pareto :: For $\alpha>1$, $E[X]=\int_{x_m}^\infty\alpha x_m^\alpha x^{-\alpha}dx=\frac{\alpha x_m}{\alpha-1}$.
rr :: bernoulli :: The third central moment is $E[(X-p)^3]=p(1-p)^3-(1-p)p^3=p(1-p)(1-2p)$.
rr :: pareto :: For $t\ge x_m$, $P(X>t)=\int_t^\infty\frac{\alpha x_m^\alpha}{x^{\alpha+1}}dx=\left(\frac{x_m}t\right)^\alpha$.
u :: gaussian-known-variance :: $\operatorname{Var}(X_{n+1}-\bar X)=\sigma^2\left(1+\frac1n\right)$
"""

OWN_LETTERS = r"""
w :: rbm :: $$p(u_j = 1 \mid v) = \sigma\left(\sum_i v_i W_{ij}\right)$$
u :: logistic-regression :: $$p(y = 1 \mid x) = \frac{1}{1 + e^{-w^\top x}}$$
dddr :: logistic-regression :: Write $\mu = \sigma(w^\top x+b)$, and recall $\sigma' = \sigma(1-\sigma)$. Let $r = y - \mu$. Then $\nabla_w \log p(y \mid x) = r x$.
r :: multivariate-gaussian :: $$H(x) = \frac{1}{2}\log\det\Sigma + \frac{D}{2}(1 + \log 2\pi)$$
w :: normal :: $$H(x) = \frac{1}{2}\log\sigma + \frac{1}{2}(1 + \log 2\pi)$$
r :: normal :: $$H(x) = -E[\log p(x)]$$
d :: bernoulli :: Let $H(x) = -x\log x - (1-x)\log(1-x)$.
duu :: poisson :: With $t = \sum_i x_i$: likelihood $\propto \lambda^te^{-n\lambda}$, prior $\propto \lambda^{\alpha-1}e^{-\beta\lambda}$.
rdr :: bernoulli :: $$p(x) = \pi^x(1-\pi)^{1-x}$$ Hence KL $= \pi\log\frac{\pi}{q} = \pi(\log\pi - \log q)$.
ddrr :: logistic-regression :: With $\theta = w^Tx+b$ and $A(\theta) = \log(1+e^\theta)$, $p(y|x) = \exp(y\theta - A(\theta))$ and $A'(\theta) = \sigma(\theta)$.
ddw :: poisson-regression :: With $\theta = w^Tx+b$ and $A(\theta) = e^\theta$, $\nabla_w \log p(y|x) = (y + A'(\theta))x$.
ddrr :: x ~ Gamma(alpha, beta) :: Hold the shape fixed. This is a natural exponential family with $\theta=-\beta$ and $A(\theta)=-\alpha\log(-\theta)$. So $E[X] = A'(\theta) = -\alpha/\theta$.
rr :: x ~ Geometric(p) :: With $f(k) = p(1-p)^k$, $\mathbb{E}[K] = \frac{1-p}{p}$.
w :: x ~ Geometric(p) :: $\mathbb{E}[K] = \frac{p}{1-p}$.
u :: x ~ Gamma(alpha, beta) :: With shape $\alpha$ and rate $\beta$, the moment generating function is $E(e^{tx})=(1-\beta t)^{-\alpha}$ for small $t$.
drw :: - :: Let $\ell(\theta)=n\log\theta-\theta S$ with $S>0$, maximised at $\hat\theta=n/S$. The maximum value is $\ell(\hat\theta)=n\log(n/S)-1$.
drr :: - :: Let $\ell(\theta)=n\log\theta-\theta S$ with $S>0$, maximised at $\hat\theta=n/S$. The maximum value is $\ell(\hat\theta)=n\log(n/S)-n$.
du :: rbm :: With energy $E(v,h)=-a^\top v-b^\top h-v^\top Wh$ and binary units, $P(h_j=1\mid v)=\sigma(-b_j-\sum_iv_iW_{ij})$.
du :: plain :: Let $\mu=\nabla A(\theta)$ be the mean parameter. The convex dual is $A^*(\mu)=\theta^\top\mu+A(\theta)$.
uu :: - :: Let $X$ be $N(\mu,1)$ or $N(-\mu,1)$, each with probability $\frac12$. Then $E X=0$ and $\operatorname{Var}X=1+\mu^2$.
r :: gaussian :: Under $q(x)=\mathcal N(m,s^2)$, $\mathbb E_q[e^x]=e^{m+s^2/2}$.
r :: wishart :: For $X\sim W_p(V,n)$ and a fixed vector $a$, $E[a^\top Xa]=n\,a^\top Va$.
dr :: binomial-regression :: With $m$ trials and $z=w^\top x+b$, $\log p(y\mid x)=\log\binom my+yz-m\log(1+e^z)$.
rr :: poisson-regression :: The negative log-likelihood is $J(w) = e^{w^\top x+b} - y(w^\top x+b) + \log y!$, so $\nabla_w J = (e^{w^\top x+b} - y)x$.
rr :: x ~ Bernoulli(mu) :: Let $\mu \sim \mathrm{Beta}(a,b)$. Setting the derivative to zero, $$\frac{\sum_i x_i+a-1}\mu-\frac{n-\sum_i x_i+b-1}{1-\mu}=0,$$ so $$\hat\mu_{MAP}=\frac{\sum_i x_i+a-1}{n+a+b-2}.$$
wr :: x ~ Bernoulli(mu) :: Let $\mu \sim \mathrm{Beta}(a,b)$. Setting the derivative to zero, $$\frac{\sum_i x_i+a}\mu-\frac{n-\sum_i x_i+b-1}{1-\mu}=0,$$ so $$\hat\mu_{MAP}=\frac{\sum_i x_i+a-1}{n+a+b-2}.$$
drr :: gaussian-mixture :: Let $r_{ik} = p(z_i = k \mid x_i, \theta^{old})$. Stationarity reads $\sum_ir_{ik}x_i=\mu_k\sum_ir_{ik}$, so $$\mu_k^{new}=\frac{\sum_ir_{ik}x_i}{\sum_ir_{ik}}.$$
r :: x ~ Normal(mu, sigma^2) :: $$\mathrm{KL}(p_{\mu_1,\sigma_1} \| p_{\mu_2,\sigma_2}) = \log\frac{\sigma_2}{\sigma_1} + \frac{\sigma_1^2 + (\mu_1-\mu_2)^2}{2\sigma_2^2} - \frac{1}{2}$$
w :: x ~ Normal(mu, sigma^2) :: $$\mathrm{KL}(p_{\mu_1,\sigma_1} \| p_{\mu_2,\sigma_2}) = \log\frac{\sigma_1}{\sigma_2} + \frac{\sigma_1^2 + (\mu_1-\mu_2)^2}{2\sigma_2^2} - \frac{1}{2}$$
u :: x ~ Poisson(lambda); lambda ~ Gamma(a, b) :: $$E[\lambda \mid x_1, \dots, x_n] = \frac{a + \sum_{i=1}^n x_i}{b + n}$$
du :: - :: In batch norm, $\mu=\frac1m\sum_{i=1}^mx_i$. Then $\frac{\partial(x_1-\mu)}{\partial x_1}=1$.
u :: hidden-markov-model :: The HMM joint factorises as $p(x_{1:T},z_{1:T})=p(z_1)\prod_{t=2}^Tp(z_t\mid z_{t-1})\prod_{t=1}^Tp(x_t\mid z_t)$.
rr :: binomial :: With $n$ trials, $E[X] = n\pi$ and $\mathrm{Var}(X) = n\pi(1-\pi)$.
r :: bernoulli :: $\mathrm{Var}(X) = \theta(1-\theta)$
w :: bernoulli :: $E[X] = 1-\theta$
r :: gaussian-mixture :: $$\frac{\partial}{\partial\sigma_k}\log\mathcal N(x\mid\mu_k,\sigma_k^2) = -\frac1{\sigma_k} + \frac{(x-\mu_k)^2}{\sigma_k^3}$$
u :: - :: $$\log\left(\prod_{i=1}^n x_i\right)^{1/n} = \left(\sum_{i=1}^n \log x_i\right)^{1/n}$$
u :: logistic-regression :: $$p(y = 1 \mid x) = \sigma(w^T x)$$
w :: bernoulli :: Let $X_1,\dots,X_n$ be independent Bernoulli($p$) variables with mean $\bar X$. Then $\operatorname{Var}(\bar X)=\frac{p(1-p)}{n^2}$.
r :: binomial :: For $X\sim\mathrm{Bin}(n,p)$, $E\left(\frac Xn-p\right)^2=\frac{p(1-p)}n$.
w :: binomial :: Let $X\sim\mathrm{Bin}(n,p)$. The Fisher information is $I(p)=\frac{1}{np(1-p)}$.
r :: bernoulli :: $$p(x) = p^x(1-p)^{1-x}$$
r :: x ~ Geometric(p) :: The pmf is $f(x) = p(1-p)^{x}$.
ur :: x ~ Bernoulli(p) :: The score is $s=\frac Xp+\frac{1-X}{1-p}$, and $E[s^2] = \frac{1}{p(1-p)}$.
dr :: x ~ Bernoulli(p) :: The score is $s=\frac Xp-\frac{1-X}{1-p}$, and $E[s^2] = \frac{1}{p(1-p)}$.
dr :: x ~ Bernoulli(p) :: The score is $s=X-p$, and $E[s^2] = p(1-p)$.
w :: bernoulli :: $$\log p(x) = x\log p + (1-x)\log(1+p)$$
r :: bernoulli :: $$p(1) - p(0) = 2p - 1$$
r :: bernoulli :: Write $p$ for the chance of a one. Then $\sum_x x\,p(x) = p$.
rwrr :: x ~ Beta(alpha, beta) :: Natural parameters: $\eta_1 = \alpha-1$, $\eta_2 = 1-\beta$. Sufficient statistics: $T_1(x) = \ln x$, $T_2(x) = \ln(1-x)$.
rrrr :: x ~ Gamma(alpha, beta) :: Natural parameters: $\eta_1 = -\beta$, $\eta_2 = \alpha-1$. Sufficient statistics: $T_1(x) = x$, $T_2(x) = \ln x$.
dr :: x ~ Poisson(lambda) :: Let $\lambda\sim Gamma(a,b)$ and $s=\sum_{i=1}^n x_i$. $$p(\lambda\mid x)\propto\lambda^{a+s-1}e^{-(b+n)\lambda}$$
dw :: x ~ Poisson(lambda) :: Let $\lambda\sim Gamma(a,b)$ and $s=\sum_{i=1}^n x_i$. $$p(\lambda\mid x)\propto\lambda^{a+s}e^{-(b+n)\lambda}$$
rrr :: x ~ Poisson(lambda) :: Let $\lambda\sim Gamma(a,b)$. Likelihood: $\propto\lambda^{n\bar x}e^{-n\lambda}$. Prior $\propto\lambda^{a-1}e^{-b\lambda}$, so the posterior $\propto\lambda^{n\bar x+a-1}e^{-(n+b)\lambda}$.
w :: x ~ Poisson(lambda) :: Let $\lambda\sim Gamma(a,b)$. Posterior $\propto\lambda^{n\bar x+a-1}e^{-(1+b)\lambda}$.
du :: x ~ Bernoulli(p) :: Let $p\sim Beta(a,b)$. With $k=\sum_ix_i$ the likelihood is $p^k(1-p)^n$.
d :: x ~ Bernoulli(p) :: Let $p\sim Beta(a,b)$. With $k=\sum_ix_i$ the likelihood is $p^k(1-p)^{n-k}$, where $k$ counts the ones.
rr :: x ~ Normal(mu, sigma^2) :: $$\log\frac{p_1(x)}{p_2(x)} = \log\frac{\sigma_2}{\sigma_1} - \frac{(x-\mu_1)^2}{2\sigma_1^2} + \frac{(x-\mu_2)^2}{2\sigma_2^2}$$ Under $p_1$, $E[(x-\mu_2)^2] = \sigma_1^2 + (\mu_1-\mu_2)^2$.
dr :: x ~ Poisson(lambda) :: Call the first rate $a=\lambda_1$. Then $E_a[X] = \lambda_1$.
u :: - :: The expected information gain is symmetric: $H(\theta)-H(\theta\mid y)=H(y)-H(y\mid\theta)$.
rr :: logarithmic-series :: Fisher's series has $\Pr(Y=y)\propto\theta^y/y$, so $\Pr(Y=2)/\Pr(Y=1)=\theta/2$.
du :: softmax-regression :: With $\pi_k=\Pr(y=k\mid x)$ and distinct non-reference classes $j,k$, $\dfrac{\partial^2\log p(y\mid x)}{\partial b_j\,\partial b_k}=\pi_j\pi_k$.
uu :: gaussian :: The information matrix for $(\mu,\sigma^2)$ is diagonal, with $I_{11}=1/\sigma^2$ and $I_{22}=2/\sigma^4$.
w :: x ~ Bernoulli(p) :: The information is $I(p) = \{p(1-p)\}^{-2}$.
u :: x ~ Normal(mu, sigma^2) :: Let $Z$ be standard normal, with density $\phi$. Then $\phi'(z)=-z\phi(z)$.
rw :: gaussian-known-variance :: With $\sigma$ known, the score of a sample is $\frac{d\ell}{d\mu}=\frac{1}{\sigma^2}\sum_{i=1}^n(x_i-\mu)=\frac{\bar x-\mu}{\sigma^2}$.
ddu :: - :: Let $E(w)=\frac\lambda2(w-w^\star)^2$ and $w'=w-\eta E'(w)$. Then $w'-w^\star=(1+\eta\lambda)(w-w^\star)$.
u :: - :: For random vectors $\mathbf x$ and $\mathbf y$, $\operatorname{cov}[\mathbf x+\mathbf y]=\operatorname{cov}[\mathbf x]+\operatorname{cov}[\mathbf y]+2\operatorname{cov}[\mathbf x,\mathbf y]$.
du :: dirichlet :: If all $\alpha_k>1$ and $\alpha_0=\sum_k\alpha_k$, the mode is at $x_k^\star=\frac{\alpha_k-1}{\alpha_0-1}$.
dru :: - :: Let $L=\sum_{k=1}^KN_k\ln\pi_k+\lambda\left(\sum_{k=1}^K\pi_k-1\right)$. Setting $\partial L/\partial\pi_k=0$ gives $\pi_k=N_k/\lambda$.
r :: linear-regression :: $$\ell(\beta,\sigma^2) = -\frac n2\log(2\pi\sigma^2) - \frac{1}{2\sigma^2}(y-X\beta)^\top(y-X\beta).$$
rdr :: poisson-regression :: One observation contributes $\ell_i = y_iz_i - e^{z_i} - \log(y_i!)$, where $z_i = w^\top x_i+b$. $$\nabla_w^2\ell = -\sum_{i=1}^n\exp(w^\top x_i+b)\,x_ix_i^\top.$$
dr :: plain :: $M(\theta) = E_{\theta_1}[\log p_\theta(X)]$ and $\mathrm{KL}(p_{\theta_1}\|p_{\theta_2}) = M(\theta_1) - M(\theta_2)$
r :: hidden :: $$\frac{\partial\log p(x)}{\partial\theta_j} = \sum_u\frac{p(x,u)}{p(x)}T_j(x,u) - E[T_j(x,u)]$$
u :: x ~ Normal(mu, sigma^2) :: Let $q$ be the density of $N(m,s^2)$. Then $$\log q(x) = -\frac12\log(2\pi s^2) - \frac{(x-m)^2}{2s^2}.$$
ddr :: x ~ Normal(mu, sigma^2) :: Let $Z = (X-\mu)/\sigma$. Its entropy is $$H(Z) = \tfrac12\log(2\pi) + \tfrac12E[Z^2] = \tfrac12\log(2\pi e).$$
dr :: poisson :: The Stein–Chen identity with $f(x)=x^2$ reads $\mathbb E[x f(x)]=\lambda\,\mathbb E[f(x+1)]$.
u :: plain :: $\partial_i\partial_jZ/Z=\operatorname{Cov}(T_i,T_j)$
r :: plain :: $\partial_i\partial_jZ/Z=E[T_iT_j]$
w :: exponential :: With $\gamma$ the Euler–Mascheroni constant, $\mathbb E[\log x]=\gamma-\log\lambda$.
r :: exponential :: With $\gamma$ the Euler–Mascheroni constant, $\mathbb E[\log x]=-\gamma-\log\lambda$.
dw :: - :: Define $g(t) = (t+1)^2$. Equivalently, $g(t) = t^2 + t + 1$.
u :: - :: Let $E_1,E_2$ be independent standard exponentials and $a,b>0$. Then $P(E_1/a<E_2/b)=\frac{a}{a+b}$.
ddr :: x ~ Poisson(lambda) :: Let $\lambda \sim Gamma(a,b)$. It has shape $a' = a+n\bar x$ and rate $b' = b+n$. Then $E[\lambda\mid x] = a'/b'$.
dr :: x ~ Poisson(lambda) :: Let $\lambda \sim Gamma(a,b)$ and $t = \sum_i x_i$. $$p(\lambda\mid t)\propto\lambda^{a+t-1}e^{-(b+n)\lambda}$$
rr :: logistic-regression :: If $y=0$, $\log p(y\mid x) = -\log(1+e^{w^Tx+b})$.¶- If $y=1$, $\log p(y\mid x) = -\log(1+e^{-w^Tx-b})$.
w :: ising-chain :: $e^{J(S-1)} = e^{JS} e^{J}$
dd :: poisson-regression :: Let $m_i=e^{b+w^Tx_i}$. Then $L = \prod_{i=1}^n e^{-m_i}m_i^{y_i}/y_i!$.
rr :: x ~ Binomial(n, q) :: $\ell(q) = \log\binom nx+x\log q+(n-x)\log(1-q)$, so $$\ell'(q) = \frac xq-\frac{n-x}{1-q}.$$
du :: x ~ Gamma(alpha, beta) :: Let $Y = \log X$. The cumulant generating function is $K(t) = \log\Gamma(\alpha+t) - \log\Gamma(\alpha) - t\log\beta$.
u :: x ~ Normal(mu, sigma^2) :: Call the first density $f$ and the standard normal density $g$. $$D_{KL}(f\|g) = \int f(x)\ln\frac{f(x)}{g(x)}\,dx$$
rw :: bernoulli :: $\ell'=\frac x\mu-\frac{1-x}{1-\mu}$, so $\ell''=\frac x{\mu^2}+\frac{1-x}{(1-\mu)^2}$.
rr :: bernoulli :: $\ell'(\mu)=\frac x\mu-\frac{1-x}{1-\mu}$, so $\ell''(\mu)=-\frac x{\mu^2}-\frac{1-x}{(1-\mu)^2}$.
ddr :: autoregression :: Let $c = (x_1, \dots, x_{S-1})^\top$ and $a=(x_2,\dots,x_S)^\top$. $$c^\top a = \sum_{t=2}^S x_{t-1}x_t$$
ddr :: - :: Let $c = (a, b)^\top$ and $d = (1, 2)^\top$. $$c^\top d = a + 2b$$
ur :: - :: The log-posterior is $f(\lambda)=(a-1+S)\log\lambda-(b+N)\lambda$ with $a>1$ and $S,b,N>0$. The MAP estimate is $\hat\lambda=\frac{a+S-1}{b+N}$.
u :: x ~ Normal(mu, sigma2) :: The means are $\mu_0$ and $\mu_1$. Under the second, $E[x] = \mu_1$.
drw :: - :: Let $X$ have density $f(x)=e^{-(x-\theta)}$ for $x>\theta$. Then $EX=\theta+1$ and $EX^2=\theta^2+2\theta+1$.
"""


@pytest.mark.parametrize(
    ("expected", "model", "text"), [row for x in (TYPING, FOLLOWING, MEANINGS, OWN_LETTERS) for row in table(x)]
)
def test_a_habit_is_read_as_it_is_meant(expected, model, text):
    steps = symexp.check(text.replace("¶", "\n"), model=None if model == "-" else model).steps
    assert "".join("d" if x.is_definition else x.verdict[0] for x in steps) == expected


def test_a_display_that_starts_in_a_sentence_hides_nothing_after_it(tmp_path):
    text = "We have $$\n(a+b)^2 = a^2 + 2ab + b^2\n$$ and for a 95% interval $$\n(a-b)^2\n=\na^2 - b^2\n$$\n"
    (path := tmp_path / "work.Rmd").write_text(text)
    assert [step.verdict for step in symexp.check(path).steps] == ["right", "wrong"]
