"""One file for each ready-made evaluator, or for a close family of them."""
