"""Everything that knows GitHub: the API client, payload models and the `/verify` grammar."""
