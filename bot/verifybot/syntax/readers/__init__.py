"""One module a language, each with `read(text, grammar) -> Outline`."""
