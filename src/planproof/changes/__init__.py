"""What can be told of a change by reading it: its diff, its test edits and its renames."""
