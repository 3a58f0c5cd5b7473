"""Task contracts as data: finding and reading them and their reports, and the fix loop's history.

Nothing here judges a branch; `gates/contract/` does.
"""
