"""What live evaluators have found."""
