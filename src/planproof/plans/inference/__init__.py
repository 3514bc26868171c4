"""Infers a task's scope, commands and kind from its prose."""
