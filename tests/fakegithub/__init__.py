"""One stateful fake GitHub on loopback, and `Stack`, which runs the real App against it.

`github.py` holds the state and what people do on GitHub; `routes.py` is the API. A new route is one function there.
"""
