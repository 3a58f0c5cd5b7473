"""Declared policy: reads `verification.yml` files, and chooses among their capabilities."""
