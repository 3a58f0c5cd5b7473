"""A Redis that has started again may hold a backup, or have lost its last writes. GitHub then knows more."""

from contextlib import suppress

from redis import Redis, ResponseError

from verifybot_workers.context import Job
from verifybot_workers.publish import shows_other_run
from verifybot_workers.subjects import Subject, Subjects


def redis_start(redis: Redis) -> str:
    """Differs each time that Redis starts, and after a failover."""
    with suppress(ResponseError):  # some hosted services refuse INFO
        return str(redis.info("server").get("run_id", ""))
    return ""


def catch_up(job: Job, subject: Subject) -> None:
    """Keeps a result from before the start from being published over a later one."""
    start = redis_start(job.services.redis)
    if subject.target and subject.redis_start != start:
        if Subjects(job.store).result(subject) and shows_other_run(job, subject.target.head):
            subject.restart(job.task.delivery)
        if subject.number and job.task.kind != "recover":
            job.queue.submit(job.follow_up("recover", str(subject.number)))
    subject.redis_start = start


def is_catching_up(job: Job, subject: Subject) -> bool:
    """Whether its rulings may still lack the commands that were given after a backup."""
    number = subject.pull_number
    return job.queue.holds(job.follow_up("recover", str(number)).id)
