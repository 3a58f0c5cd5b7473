"""The one command runner, and the folders that commands run in."""
