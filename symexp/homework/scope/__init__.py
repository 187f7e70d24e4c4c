"""What each symbol means at one place in a problem.

usage.py counts how a problem uses its letters, and cues.py has what its words can say. symbols.py takes a decorated
letter apart. scope.py holds all of that with the declarations so far, and never changes.
"""
