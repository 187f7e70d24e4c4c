"""Taking up what a page declares. Each function here takes a scope and gives a new one.

opening.py starts a problem with what can be seen at a glance. conditions.py has the relations that only name a case or
a range. symbols.py takes definitions, and replacing.py says when one may give a symbol a second meaning. quantities.py
takes formulas for the likelihood, summaries.py those for a mean or a variance, and familiar.py those that words name.
laws.py takes densities, unwritten.py those that are given in words, and normalising.py finds their ranges and
normalisers. standard_form.py takes a student's own h, T, η and A. differentials.py reads a substitution's du.
derived.py takes the laws that are results. representations.py takes a variable that is built from others.
letters.py has the page's own letters for the model's, and bayes.py the words that stand for a prior or a posterior.
unexplained.py guesses at letters that the page never explains. traces.py keeps what each step leaves behind.
"""
