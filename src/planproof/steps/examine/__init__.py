"""The examiner's turn, and the place of its tests in a candidate."""
