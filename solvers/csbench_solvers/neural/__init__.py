"""Neural networks, in torch."""
