"""Fourier series, windows, peaks and the conjugate-gradient solver."""
