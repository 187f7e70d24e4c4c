"""A model that is given by its laws, as the product of their densities.

    forms       a law's entry in the catalogue: its arguments, support and density
    product     each law in turn: the form that fits, its variable's domain, and its factor of the density
    guessing    the domain of a parameter that its place in a law makes plain

numeric/laws.py then checks that together they make a distribution.
"""
