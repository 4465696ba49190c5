"""Numba's and JAX's compiled code, shared between the revisions on a machine."""
