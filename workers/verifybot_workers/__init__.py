"""The jobs that the GitHub App runs, and what they keep in Redis."""
