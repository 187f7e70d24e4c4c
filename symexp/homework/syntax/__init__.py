"""From tokens to mathematics as it looks on the page. Nothing here knows a model, or what any letter means.

parser.py and nesting.py make the tree of items.py, by the tables in vocabulary.py. chains.py finds the relations in
it. forms.py takes apart scripts, arguments and terms, and printing.py writes items back as LaTeX.
"""
