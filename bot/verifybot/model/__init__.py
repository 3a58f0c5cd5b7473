"""Pure data and functions, shared by every other package."""
