"""Private helpers that every layer shares. Nothing here knows the games."""
