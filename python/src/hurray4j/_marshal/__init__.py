"""Turns what the user sends into buffers for a connection, and what arrives into tensors."""
