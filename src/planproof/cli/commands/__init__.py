"""The commands. The function `NAME_command` is `planproof NAME`."""
