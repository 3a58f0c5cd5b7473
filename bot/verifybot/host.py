"""What a caller provides to the engine: all that running commands needs, and the optional reviewer."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from verifybot.core.ci import CiReader
from verifybot.core.git.tree import Tree
from verifybot.core.report import Report
from verifybot.core.secrets.redact import Redactor
from verifybot.rules.parents import Parents
from verifybot.runs.host import RunHost

if TYPE_CHECKING:
    from verifybot.reviewer.protocol import Reviewer
    from verifybot.reviewer.session import ReviewSession


@dataclass(frozen=True, slots=True)
class Host(RunHost):
    reviewer: "Reviewer | None" = None
    """The operator's model or command, if there is one."""
    reviewer_lacks_key: bool = False
    """One is set up, and cannot be asked."""
    on_verdict: Callable[[Report], None] | None = None
    """Gets the report so far, if the verdict is known while runs that only advise go on."""
    read_ci: CiReader | None = None
    """From a caller that can see the check runs of the repository's own CI."""
    redactor: Redactor | None = None
    """From a caller that shows more than the report, and so needs to mask all that the gates find."""
    parents: Parents = field(default_factory=Parents)

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        folder = Path(tempfile.mkdtemp(prefix="verifybot-", dir=self.work_dir)).resolve()
        try:
            yield folder
        finally:
            self.remove(folder)

    def start_redacting(self) -> Redactor:
        redactor = self.redactor or Redactor()
        redactor.add(
            [*self.secrets, *self.executor.secrets, *(self.reviewer.secrets if self.reviewer else ())]
        )
        return redactor

    def review_session(
        self, tree: Tree, redactor: Redactor, folder: Path, reuse: bool = True
    ) -> "ReviewSession":
        """For a host that has a reviewer."""
        from verifybot.core.secrets.files import sensitive_file
        from verifybot.reviewer.session import ReviewSession

        assert self.reviewer
        return ReviewSession(
            self.reviewer,
            tree,
            store=self.store,
            redactor=redactor,
            is_secret=sensitive_file,
            folder=folder,
            cancel=self.cancel,
            reuse=reuse,
        )
