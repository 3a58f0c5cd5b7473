"""The `/verify` commands. A command is a row in `table.COMMANDS`, and the functions that the row names."""
