"""The wire formats, and the state of a connection. Nothing here does I/O or reads a clock."""
