"""A model in its usual parameters φ, as an exponential family whose natural parameter is θ(φ).

standard_form   collect the logarithm of the density into log h + θ(φ)ᵀT - A
cases           take apart a term in which variables and parameters are tangled
collecting      give each statistic once, summed over whatever its parameter is tied across
examine         test the result, and find whether the family is curved or its ranges are narrowed
inverting       φ from θ, where there is a formula
slopes          the derivative of a log density in a typical entry of φ
maximising      where that is 0, in totals over the data
conditions      the equation that each usual parameter meets at the optimum
"""
