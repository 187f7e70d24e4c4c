"""What is said in words beside right steps."""

import json
from functools import cache

import pytest

from symexp.api import load_assignment
from symexp.homework.document.source import sources
from symexp.homework.grade.marking import mark_paper

# Each is a model, a goal, and right steps that reach it.
GRADIENT = (
    "plain",
    r"\nabla A(\theta) = E[T(x)]",
    r"$$\nabla A(\theta) = \frac{\nabla Z(\theta)}{Z(\theta)} = \frac{\sum_x h(x)e^{\theta^TT(x)}T(x)}{Z(\theta)}"
    r" = \sum_x p(x)T(x) = E[T(x)]$$",
)
RATE = (
    "x ~ Exponential(lambda)",
    r"\hat\lambda = 1/\bar x",
    r"$$\ell(\lambda) = n\log\lambda - \lambda\sum_i x_i$$ $$\ell'(\lambda) = \frac n\lambda - \sum_i x_i = 0$$"
    r" so $\hat\lambda = 1/\bar x$.",
)
MEAN = (
    "x ~ Poisson(lambda)",
    r"E[x] = \lambda",
    r"$$E[x] = \sum_{x=0}^\infty x\frac{\lambda^x e^{-\lambda}}{x!}"
    r" = \lambda e^{-\lambda}\sum_{k=0}^\infty\frac{\lambda^k}{k!} = \lambda e^{-\lambda}e^\lambda = \lambda$$",
)
VARIANCE = ("x ~ Bernoulli(p)", r"\mathrm{Var}[x] = p(1-p)", r"$\mathrm{Var}[x] = (1-p)p^2 + p(1-p)^2 = p(1-p)$.")
ENTROPY = (
    "x ~ Exponential(lambda)",
    r"H = 1 - \log\lambda",
    r"$H = -E[\log\lambda - \lambda x] = -\log\lambda + \lambda E[x] = 1 - \log\lambda$.",
)
DIVERGENCE = (
    "x ~ Normal(mu, 1)",
    r"KL(p_{\mu_1}\|p_{\mu_2}) = \frac12(\mu_1-\mu_2)^2",
    r"$KL = \frac12E[(x-\mu_2)^2 - (x-\mu_1)^2] = \frac12(1 + (\mu_1-\mu_2)^2 - 1) = \frac12(\mu_1-\mu_2)^2$.",
)
INFORMATION = (
    "poisson",
    r"I(\lambda) = 1/\lambda",
    r"$\partial_\lambda\log p(x) = x/\lambda - 1$, so $I(\lambda) = E[(x-\lambda)^2]/\lambda^2 = 1/\lambda$.",
)
POSTERIOR = (
    "lambda ~ Gamma(a, b); x ~ Poisson(lambda)",
    r"E[\lambda|x] = \frac{a+x}{b+1}",
    r"$p(\lambda|x) \propto \lambda^xe^{-\lambda}\lambda^{a-1}e^{-b\lambda}$, so $E[\lambda|x] = \frac{a+x}{b+1}$.",
)


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    @cache
    def assignment(model, goal):
        path = tmp_path_factory.mktemp("prose") / "set.toml"
        path.write_text(f"[[question]]\nname = 1\npoints = 4\nmodel = '{model}'\ngoal = {json.dumps(goal)}")
        return load_assignment(path)

    def paper(question, words):
        """The steps go where the words have STEPS."""
        model, goal, steps = question
        return mark_paper(assignment(model, goal), "student", [sources(words.replace("STEPS", steps))])[0]

    return paper


@pytest.mark.parametrize(
    ("question", "words"),
    [
        (GRADIENT, "STEPS So $A$ is concave."),
        (GRADIENT, "Since $A$ is concave, we may differentiate it. STEPS"),
        (GRADIENT, "STEPS This is the variance of the statistic."),
        (GRADIENT, r"STEPS Hence the mean does not depend on $\theta$."),
        (RATE, "STEPS The estimate is unbiased."),
        (RATE, "STEPS The second derivative is positive, so this is a maximum."),
        (RATE, r"STEPS As $\ell$ is convex, it is the maximum."),
        (RATE, "STEPS This is the sample mean."),
        (MEAN, r"STEPS The variance equals $\lambda^2$."),
        (MEAN, "STEPS The same holds for a geometric law."),
    ],
)
def test_a_false_sentence_goes_to_review_and_costs_nothing_until_then(marked, question, words):
    paper = marked(question, words)
    assert paper.total == 4
    assert "its words make a claim" in paper.review


@pytest.mark.parametrize(
    ("question", "words"),
    [
        (GRADIENT, "We differentiate under the sum. STEPS So the gradient is the mean of the statistic, as required."),
        (GRADIENT, "STEPS In the second step we swapped the sum and the gradient, as the sum is finite."),
        (RATE, "The observations are independent. STEPS"),
        (RATE, "STEPS The second derivative is negative, so this is a maximum."),
        (RATE, r"STEPS As $\ell$ is concave, it is the maximum."),
        (RATE, "STEPS The estimate is biased."),
        (MEAN, r"STEPS The variance is $\lambda$."),
    ],
)
def test_narration_and_what_is_found_true_pass(marked, question, words):
    paper = marked(question, words)
    assert (paper.total, paper.review) == (4, "")


def test_the_review_quotes_the_sentence(marked):
    assert '"the estimate is unbiased"' in marked(RATE, "STEPS The estimate is unbiased.").review


def test_a_true_claim_that_cannot_be_put_to_the_model_goes_to_review_too(marked):
    assert marked(RATE, "STEPS It lies between the reciprocals of the longest and the shortest wait.").review


@pytest.mark.parametrize(
    ("question", "true", "false"),
    [
        (VARIANCE, "It is largest at $p = 1/2$.", "It is largest at $p = 1$."),
        (VARIANCE, "The variance is at most $1/4$.", "The variance is at most $1/8$."),
        (VARIANCE, "It vanishes at $p = 0$ and $p = 1$.", "It vanishes at $p = 0$ and $p = 1/2$."),
        (ENTROPY, r"This is negative when $\lambda > e$.", r"This is negative when $\lambda > 2$."),
        (ENTROPY, r"It can be negative for large $\lambda$.", "It is always positive."),
        (ENTROPY, r"The entropy decreases as $\lambda$ grows.", r"The entropy increases with $\lambda$."),
        (ENTROPY, r"For $\lambda = 1$, this is $1$.", r"For $\lambda = 1$, this is $0$."),
        (DIVERGENCE, "It is symmetric.", "It is not symmetric."),
        (DIVERGENCE, r"It is zero only when $\mu_1 = \mu_2$.", r"It is positive only when $\mu_1 > \mu_2$."),
        (DIVERGENCE, "It is non-negative.", r"It does not depend on $\mu_2$."),
    ],
)
def test_what_is_said_of_an_explicit_result_is_tested(marked, question, true, false):
    assert [bool(marked(question, f"STEPS {words}").review) for words in (true, false)] == [False, True]


def test_a_word_that_the_result_does_not_call_for_is_a_claim(marked):
    assert "robust" in marked(RATE, "STEPS This estimator is robust to outliers.").review


@pytest.mark.parametrize(
    ("question", "true", "false"),
    [
        (RATE, "The MLE is the reciprocal of the sample mean.", "The MLE is the sample mean."),
        (RATE, "So the model mean equals the sample mean.", "This is the estimate of the mean."),
        (RATE, "The likelihood increases and then decreases.", "The likelihood decreases and then increases."),
        (MEAN, "So the mean and the variance are equal.", "So the mean and the standard deviation are equal."),
        (MEAN, r"The standard deviation is $\sqrt\lambda$.", "The mean is the natural parameter."),
        (ENTROPY, r"It blows up as $\lambda \to 0$.", r"It tends to $0$ as $\lambda \to \infty$."),
        (INFORMATION, r"For $n$ counts it is $n/\lambda$.", r"For $n$ counts it is $\lambda/n$."),
        (INFORMATION, r"The Cramér-Rao bound is $\lambda/n$.", r"The Cramér-Rao bound is $n/\lambda$."),
        (POSTERIOR, "The posterior is Gamma($a+x$, $b+1$).", "The posterior is Gamma($a+x$, $b$)."),
        (POSTERIOR, "It is a weighted average of the prior mean and the observation.", "This equals the prior mean."),
        (POSTERIOR, "The posterior is again a Gamma distribution.", "The posterior is a Poisson distribution."),
    ],
)
def test_quantities_that_are_named_in_words_are_compared(marked, question, true, false):
    assert [bool(marked(question, f"STEPS {words}").review) for words in (true, false)] == [False, True]


def test_a_stock_remark_passes_only_after_the_kind_of_goal_that_it_is_true_of(marked):
    remark = "STEPS This coincides with the method of moments estimator."
    assert [bool(marked(question, remark).review) for question in (RATE, MEAN)] == [False, True]


@pytest.mark.parametrize("formula", ["=", r"\to", "()", "1/0", r"\lambda=x=1", r"\mathrm{Beta}()", r"10^{10^{10}}"])
@pytest.mark.parametrize("question", [ENTROPY, POSTERIOR])
def test_nonsense_in_a_remark_goes_to_review(marked, question, formula):
    assert marked(question, f"STEPS It is largest at ${formula}$. It tends to ${formula}$ as ${formula}$.").review


def test_an_essay_goes_to_review_unread(marked):
    assert "too many words" in marked(MEAN, "STEPS " + "so the mean and " * 1000).review
