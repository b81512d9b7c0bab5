"""The linear yardsticks."""
