"""What a course prints about a model, in its usual parameters. Each result is tested before it is given out.

naming, design  sums over the data, written with named parts such as x̄, Nₖ, rᵢₖ and X
estimating      the maximum-likelihood estimate, which with its sums filled in is the M step
filling, chains the posterior that the E step fills in from
expecting       the mean of a formula under the model
information     entropy, KL divergence and Fisher information
regression      link, variance function, score and Fisher scoring
conjugacy       the law that is the conjugate prior, and its update
"""
