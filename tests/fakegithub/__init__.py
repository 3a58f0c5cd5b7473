"""One stateful fake GitHub on loopback, and `Stack`, which runs the real App against it.

`state.py` is what people do on GitHub, and `routes.py` is the API. A new route is one function there.
"""
