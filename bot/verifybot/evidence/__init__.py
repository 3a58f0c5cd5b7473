"""Evidence: what a command's result is bound to, when it is reused, and how it is cleaned up."""
