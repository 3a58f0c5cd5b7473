"""One module or package a gate, each with `run(context) -> Outcome`. `policy/config/gates.py` lists them."""
