"""From an answer's checked steps to its marks. Every true step is right, so the route to the goal must be found too.

as_asked.py reads the steps in the light of the question.
links.py joins the steps by their shapes (shapes.py), and values.py compares formulas by value.
Each kind of goal has its own search for a route (route.py), and credit.py says what the route earns.

Show that: identities.py, by deduction.py, from the goal in any of its forms (goals.py).
    leaps.py finds the steps that are the goal in disguise, and excuses/ those that only look so.
    They ask what the goal leaves to be worked out (pending.py), and how far a side has come (forms.py, written_out.py).
    groundwork.py says which of the model's own formulas are on the page, and posteriors.py what Bayes' rule needs.
    generators.py tests a function that a moment is read off.
    said.py has the steps that are made in words, by the names in names.py, and circles.py words that lean on the goal.
Find the posterior: conjugacy.py.
Find the estimate: estimates.py, from what likelihood.py and in_words.py find to be this model's score.
Put it in standard form: pieces.py.
"""
