"""The model: calling it, and having it propose and draft."""
