"""Sockets, and the thread that moves bytes between them and a session."""
