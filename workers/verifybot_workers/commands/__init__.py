"""The `/verify` commands. A command is a row in `table.COMMANDS` and a function in `handlers`."""
