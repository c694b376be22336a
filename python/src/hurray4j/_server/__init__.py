"""The parts of a Server: its connections, its methods and its store."""
