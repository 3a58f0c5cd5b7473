"""Locates and reads a feature map: a verification skill that says how to start an app and prove its features.

Nothing here runs a command, and every file comes from git's objects.
"""
