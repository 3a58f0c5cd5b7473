"""The `gates.review` section."""

from dataclasses import dataclass

from verifybot.policy.config.section import Count, GateSection


@dataclass(frozen=True)
class ReviewSection(GateSection):
    max_files: Count = 20
    """Warn when more files change. Lock files and generated files do not count; 0 turns the rule off."""
    min_description: Count = 20
    """Warn when the description has fewer characters; 0 turns the rule off."""
    require_tests: bool = True
    """Warn when source changes and no test does."""
    model: bool = True
    """Use the operator's model reviewer, if there is one: for this gate and for the task contract."""
