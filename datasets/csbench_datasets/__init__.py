"""The built-in data sets and matrices: ordinary plugins."""
