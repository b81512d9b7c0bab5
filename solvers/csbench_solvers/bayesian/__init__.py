"""Solvers that infer the signal under a prior."""
