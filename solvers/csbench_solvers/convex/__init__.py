"""Solvers that minimise a convex objective."""
