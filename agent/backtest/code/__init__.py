"""Backtests of code."""
