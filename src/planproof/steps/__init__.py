"""Performs one step: an agent turn, a verification, a review. Knows no journal."""
