"""The `gates.security` section."""

from dataclasses import dataclass

from verifybot.policy.config.commands import CommandSection
from verifybot.policy.config.section import Pattern


@dataclass(frozen=True)
class SecuritySection(CommandSection):
    ignore_paths: tuple[Pattern, ...] = ()
    """Paths that are not scanned for secrets. The report lists them as unread."""
