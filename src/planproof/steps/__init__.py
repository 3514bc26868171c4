"""Performs one step, such as an agent's turn, a verification or a review. Never writes the journal."""
