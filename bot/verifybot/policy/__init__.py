"""The rules that judge a change, and the plan that follows from them."""
