"""How to read the answers."""
