"""The server for IDE assistants."""
