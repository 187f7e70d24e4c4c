"""The rewrite rules behind Figure 1. None of them knows which of the four cases it is working on."""

from dataclasses import replace
from itertools import groupby

from symexp.family import definitions as define
from symexp.family.family import Family, Variables
from symexp.language import nodes as n
from symexp.language.build import (
    ZERO,
    add,
    exp,
    factors_of,
    log,
    multiply,
    negate,
    positive_first,
    subtract,
    terms_of,
    termwise,
    transform,
)
from symexp.language.nodes import Node

# Derivatives


def expand_log_partition(node: Node, family: Family) -> Node | None:
    """Definition of the log-partition function."""
    match node:
        case n.Derivative(n.LogPartition(held), target):
            return n.Derivative(log(define.partition_sum(family, held)), target)
    return None


def derivative_of_log(node: Node, family: Family) -> Node | None:
    """Chain rule for the logarithm."""
    match node:
        case n.Derivative(n.Call("log", (inner,)), target) if target.free <= inner.free:
            return n.Div(n.Derivative(inner, target), inner)
    return None


def derivative_of_sum(node: Node, family: Family) -> Node | None:
    """Differentiate term by term."""
    match node:
        case n.Derivative(n.Sum() | n.DataExpectation() as operator, target):
            return replace(operator, body=n.Derivative(operator.body, target))
        case n.Derivative(n.Expectation() as operator, target) if not target.free & operator.distribution.free:
            return replace(operator, body=n.Derivative(operator.body, target))
        case n.Derivative(n.Add() | n.Neg() as terms, target):
            return termwise(lambda term: n.Derivative(term, target), terms)
    return None


def derivative_of_exp(node: Node, family: Family) -> Node | None:
    """Chain rule for the exponential."""
    match node:
        case n.Derivative(body, target):
            *constants, last = factors_of(body)
            if isinstance(last, n.Call) and last.function == "exp" and not target.free & multiply(*constants).free:
                return multiply(body, n.Derivative(last.arguments[0], target))
    return None


def derivative_of_linear(node: Node, family: Family) -> Node | None:
    """The exponent is linear in the parameter, and the base measure is free of it."""
    match node:
        case n.Derivative(n.Derivative() as first, _) if derivative_of_linear(first, family) is not None:
            return ZERO
        case n.Derivative(n.Dot(left, right), target) if left == target and not target.free & right.free:
            return right
        case n.Derivative(body, target) if not target.free & body.free:
            return ZERO
    return None


def derivative_of_expectation(node: Node, family: Family) -> Node | None:
    """The derivative of a probability is that probability times its score, the statistic less its mean."""
    match node:
        case n.Derivative(n.Expectation(body=body) as mean, target) if not target.free & body.free:
            statistic = define.statistic(family)
            return replace(mean, body=n.Call("outer", (body, subtract(statistic, replace(mean, body=statistic)))))
    return None


# Exponentials and logarithms


def cancel_factors(node: Node, family: Family) -> Node | None:
    """The base measure cancels."""
    if not isinstance(node, n.Div) or not (
        shared := set(factors_of(node.numerator)) & set(factors_of(node.denominator))
    ):
        return None
    return node.map(lambda side: multiply(*(factor for factor in factors_of(side) if factor not in shared)))


def recognise_partition_sum(node: Node, family: Family) -> Node | None:
    """That sum is the exponential of a log-partition function."""
    if isinstance(node, n.Sum):
        held = tuple(variable for variable in family.variables if variable.name not in node.bound)
        if node == define.partition_sum(family, define.slots(held)):
            return exp(define.log_partition(family, held))
    return None


def divide_exponentials(node: Node, family: Family) -> Node | None:
    """Move the denominator into the exponent."""
    match node:
        case n.Div(n.Sum() as above, n.Call("exp", (below,))) if not below.free.intersection(above.bound):
            inside = _lower_exponent(above.body, below)
            return None if inside is None else replace(above, body=inside)
        case n.Div(above, n.Call("exp", (below,))):
            return _lower_exponent(above, below)
    return None


def _lower_exponent(product: Node, amount: Node) -> Node | None:
    factors = list(factors_of(product))
    for position, factor in enumerate(factors):
        if isinstance(factor, n.Call) and factor.function == "exp":
            terms = terms_of(subtract(factor.arguments[0], amount))
            factors[position] = exp(add(*(term for term in terms if negate(term) not in terms)))
            return multiply(*factors)
    return None


def factor_out_normaliser(node: Node, family: Family) -> Node | None:
    """The normaliser is the same in every term of the sum."""
    match node:
        case n.Sum(binders, body):
            match factors_of(body):
                case (*rest, n.Call("exp", (n.Add((kept, n.Neg(normaliser))),))):
                    if not normaliser.free.intersection(node.bound):
                        return n.Div(n.Sum(binders, multiply(*rest, exp(kept))), exp(normaliser))
    return None


def log_of_product(node: Node, family: Family) -> Node | None:
    """The logarithm turns the product into a sum, and undoes the exponential."""
    match node:
        case n.Call("log", (inner,)):
            match factors_of(inner):
                case (*rest, n.Call("exp", (exponent,))):
                    return add(log(multiply(*rest)), exponent)
    return None


# Expectations


def recognise_density(node: Node, family: Family) -> Node | None:
    """Those factors are the model's distribution over the summed variables."""
    if isinstance(node, n.Sum):
        summed, given = _summed_and_given(node, family)
        density, factors = factors_of(define.density(family, given)), factors_of(node.body)
        if factors[: len(density)] == density:
            return replace(node, body=multiply(define.probability(family, summed, given), *factors[len(density) :]))
    return None


def recognise_expectation(node: Node, family: Family) -> Node | None:
    """A sum weighted by probabilities is an expectation."""
    if isinstance(node, n.Sum):
        summed, given = _summed_and_given(node, family)
        weight, *rest = factors_of(node.body)
        if weight == define.probability(family, summed, given):
            return define.model_expectation(family, summed, given, multiply(*rest))
    return None


def recognise_covariance(node: Node, family: Family) -> Node | None:
    """One factor is centred, so centring the other changes nothing: this is the covariance."""
    match node:
        case n.Expectation(binders, weight, n.Call("outer", (left, n.Add((right, n.Neg(mean)))))):
            if mean == replace(node, body=right):
                return n.Covariance(binders, weight, left, right)
    return None


def expectation_of_constant(node: Node, family: Family) -> Node | None:
    """Expectation is linear, and what is not random comes out of it."""
    if not isinstance(node, n.Expectation):
        return None

    def expected(term: Node) -> Node:
        if isinstance(term, n.Dot) and not term.left.free.intersection(node.bound):
            return n.Dot(term.left, expected(term.right))
        return replace(node, body=term) if term.free.intersection(node.bound) else term

    return positive_first(termwise(expected, node.body))


def _summed_and_given(node: n.Sum, family: Family) -> tuple[Variables, Variables]:
    summed = tuple(variable for variable in family.variables if variable.name in node.bound)
    return summed, define.others(family, define.slots(summed))


def factor_out_of_average(node: Node, family: Family) -> Node | None:
    """A term that is the same for every datum comes out of the sum."""
    if not isinstance(node, n.Average):
        return None
    varying = [term for term in terms_of(node.body) if node.row.name in term.free]
    return add(n.Average(node.row, add(*varying)), *(term for term in terms_of(node.body) if term not in varying))


def average_as_expectation(node: Node, family: Family) -> Node | None:
    """A mean over the data is an empirical expectation, over the variables that each term uses."""
    if not isinstance(node, n.Average):
        return None
    body = transform(node.body, lambda part: n.Name(part.variable) if isinstance(part, n.Datum) else None)
    parts = []
    for used, group in groupby(terms_of(body), lambda term: tuple(v for v in family.recorded if v.name in term.free)):
        terms = add(*group)
        if isinstance(terms, n.Neg):
            parts.append(negate(define.data_expectation(used, terms.operand)))
        else:
            parts.append(define.data_expectation(used, terms))
    return add(*parts)


GRADIENT = (
    expand_log_partition,
    derivative_of_log,
    derivative_of_sum,
    derivative_of_exp,
    derivative_of_linear,
    recognise_partition_sum,
    divide_exponentials,
    recognise_density,
    recognise_expectation,
)
MARGINAL = (factor_out_normaliser, recognise_partition_sum, divide_exponentials)
HESSIAN = (derivative_of_expectation, recognise_covariance)
