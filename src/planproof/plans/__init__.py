"""Reads plans in every format, and writes their status back."""
