"""Runs: "this command on this tree", worked out once however many gates ask."""
