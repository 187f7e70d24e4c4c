"""Whether a step holds, by the values of its two sides.

links.py has a step's readings, and assertions.py and statements.py spell out what each asserts. shapes.py finds which
names are vectors and matrices, points.py gives them values, and evaluator.py computes. searches.py picks an objective,
and optimum.py moves the parameters to where it is stationary. judge.py puts these together for one statement, and
attempts.py tries each reading. policies/ has the ordered reasons not to trust what came out. benches.py holds the
instances of a model that was given.
"""
