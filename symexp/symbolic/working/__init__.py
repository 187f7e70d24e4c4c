"""The steps to a concrete model's own results. A line is kept only if brute force confirms it.

partition       the sum or integral for A, one variable after another
standard        the substitution that makes it a known series or integral, and that one's name
optimum         the gradient and the condition for each parameter, and the estimate from the condition
"""
