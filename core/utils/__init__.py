"""Errors, array type aliases, Numba decorators, progress reporting and timing."""
