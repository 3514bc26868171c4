"""One module for each agent program."""
