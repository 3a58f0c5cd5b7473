"""The change as the review's rules see it. Each view is worked out when a rule first asks for it."""

from functools import cached_property

from verifybot.gates.context import Context
from verifybot.gates.review.generated import generated_paths
from verifybot.model.change import FileChange


class Branch:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.settings = context.config.gates.review

    @cached_property
    def written(self) -> list[FileChange]:
        """The changed files that a person wrote: no lock files, vendored code or generated files."""
        files = self.context.change.files
        generated = generated_paths(files, self.context.tip)
        return [file for file in files if file.path not in generated]
