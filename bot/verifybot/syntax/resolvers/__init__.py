"""One module a language, each with `create(sources) -> Resolver`."""
