"""Niu et al."""
