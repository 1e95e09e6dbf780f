"""Finds where a group's runs hold each role, once; everything else asks the result."""
