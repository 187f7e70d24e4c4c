"""Why a step is wrong.

diagnosis.py searches for the smallest repair, among the edits that repairs.py lists and place.py applies.
counterexample.py finds values that can be checked by hand.
"""
