"""The top-level keys that only the GitHub App reads."""

from dataclasses import dataclass
from typing import Literal

from verifybot.policy.config.section import Section


@dataclass(frozen=True)
class AppKeys(Section):
    comment: Literal["always", "on_failure", "never"] = "always"
    """When the App comments on a pull request."""
