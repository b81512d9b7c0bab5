"""Measurement matrices. Each is a function of (m, signal shape, random generator)."""
