"""Signals and matrices: from plugins and files to the rows that solvers get."""
