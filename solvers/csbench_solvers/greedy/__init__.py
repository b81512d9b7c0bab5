"""Solvers that choose a support."""
