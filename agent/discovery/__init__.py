"""Finds the failures that are particular to one application, together with its owner."""
