"""Wires the rooms together for the ways in."""
