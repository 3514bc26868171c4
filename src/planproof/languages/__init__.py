"""One folder for each language, and the table that lists them."""
