"""One module an agent program, and what is said to them."""
