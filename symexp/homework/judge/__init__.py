"""Whether a step holds, by the values of its two sides.

statements.py spells out what a step asserts. shapes.py finds which of its names are vectors and matrices, points.py
gives them values, and evaluator.py computes. optimum.py moves the parameters to where an objective is stationary.
judge.py puts these together for one statement, and attempts.py tries each reading of a step. policies.py is the
ordered list of reasons not to trust what came out.
"""
