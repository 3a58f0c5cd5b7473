"""Scheduled maintenance of a feature map: when a pass is due, the pass, and its pull request and issue."""
