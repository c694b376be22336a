"""What Client and AsyncClient have in common."""
