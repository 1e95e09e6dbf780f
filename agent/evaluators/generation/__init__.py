"""Writes the code or the rubric of a catalogue entry, for the shape that the traces have."""
