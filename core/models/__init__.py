"""Gaussian-process models of sequences. They know nothing of people."""
