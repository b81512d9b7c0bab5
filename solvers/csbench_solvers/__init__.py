"""The built-in solvers: ordinary plugins, one a file."""
