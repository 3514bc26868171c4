"""What the gates have in common. No module here is a gate."""
