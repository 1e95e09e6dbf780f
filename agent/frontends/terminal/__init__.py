"""Showing, asking and reporting in a terminal."""
