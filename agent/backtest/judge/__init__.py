"""Backtests of judges."""
