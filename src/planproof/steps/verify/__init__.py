"""The steps that run tests and gates."""
