"""Taking up what a page declares. Each function here takes a scope and gives a new one.

opening.py starts a problem with what can be seen at a glance. conditions.py has the relations that only name a case or
a range. symbols.py takes definitions, laws.py densities, and standard_form.py a student's own h, T, η and A.
"""
