"""The HTTP side of the App: authenticate, filter, enqueue, answer."""
