"""Whatever reads the warehouse for a person or a program."""
