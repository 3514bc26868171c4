"""Helpers for text: decoding it, reading shell commands, masking secrets and making it safe to show."""
