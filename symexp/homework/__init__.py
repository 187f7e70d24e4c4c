"""Marking homework as an assistant would who has only the page.

    document/    a file to prose and mathematics
    syntax/      mathematics to a tree, and to chains of relations; knows no model
    scope/       what each symbol means here; immutable. The cues in words are one table in it
    resolve/     syntax and a scope to nodes; changes nothing. The default meanings are one table in it
    judge/       by value; then one ordered list of named policies
    declare/     a scope and a declaration to a new scope
    diagnose/    repairs, causes and counterexamples
    grade/       a class: intake, routes to the goal, results

check.py cuts a document into problems (problems.py), follows each (following.py), and gives the verdicts (marking.py).
"""
