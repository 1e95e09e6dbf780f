"""The read-only tools with which the model, an IDE assistant and `evalsmith runs` look into traces."""
