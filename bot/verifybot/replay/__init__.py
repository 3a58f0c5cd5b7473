"""Runs the engine over changes that are already merged, to show what it would have said."""
