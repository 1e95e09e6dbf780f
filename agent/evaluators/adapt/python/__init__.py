"""Reading and rewriting a Python evaluator."""
