"""From syntax and a scope to nodes. Nothing here changes the scope.

reader.py holds one way of reading, and readings.py tries each way in turn. arithmetic.py goes through terms and
factors, and hands over to names.py for symbols, binders.py for sums, integrals.py, dots.py, endpoints.py and
derivatives.py. What a symbol means when the page does not say is in defaults.py. probabilities.py, expectations.py and
information.py put questions to the joint distribution of joint.py, which is made of the laws of laws.py and the given
model of model.py. references.py reads the names of whole distributions. opaque.py and any_joint.py stand in for all of
those when a step is read alone.
"""

# The modules call one another, as the parts of a grammar do. Starting from here, each is ready when another needs it.
from symexp.homework.resolve import arithmetic as arithmetic
