"""Runs a plan: resolves its rules, keeps its journal, and has the engine's steps performed."""
