"""Carries out an implementation plan with a coding agent, and proves each task before it lands."""
