"""The gates, one module or folder each. A gate judges a change by its diff and by test runs."""
