"""verifybot tells a maintainer whether a pull request may be merged, and shows the evidence."""

__version__ = "0.1.0"
