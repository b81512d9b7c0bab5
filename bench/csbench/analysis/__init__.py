"""Tables and verdicts, from the store alone."""
