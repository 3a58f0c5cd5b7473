"""When a job that owes someone an answer stops trying, and what it then says."""

import logging
import math

from redis import RedisError

from verifybot.github.errors import Refused, Unavailable
from verifybot.model.errors import CannotVerify, VerifybotError
from verifybot.secrets.redact import Redactor
from verifybot_workers.context import Job
from verifybot_workers.mirror import FetchFailed

log = logging.getLogger(__name__)

_MOST_DEATHS = 3
_TRIES = {Unavailable: math.inf, RedisError: math.inf, FetchFailed: 10, Refused: 3}
"""How often a run is tried before an error is taken for its result. A suspension shows as a refusal."""


def give_up_if_deadly(job: Job) -> None:
    if job.claim.deaths >= _MOST_DEATHS:
        raise CannotVerify(f"The worker died during each of {job.claim.deaths} attempts. It may lack memory.")


def explain_failure(job: Job, error: Exception) -> str:
    """A message for the pull request. Raises the error again if the job should be retried instead."""
    if any(isinstance(error, kind) and job.claim.tries < most for kind, most in _TRIES.items()):
        raise error
    if isinstance(error, VerifybotError):
        return Redactor(job.secrets).redact(str(error))
    log.error("%s crashed", job.task.id, exc_info=error)
    return f"The worker failed with {type(error).__name__}. Its log has the details for the operator."
