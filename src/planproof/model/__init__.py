"""Frozen, typed values that every other room shares. No I/O."""
