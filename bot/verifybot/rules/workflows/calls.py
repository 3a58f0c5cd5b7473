"""Asks the languages' vocabularies about one call of a workflow."""

import re
import shlex
from collections.abc import Callable

from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.pre_commit import pre_commit_tasks
from verifybot.languages.toolchains.purposes import words_of
from verifybot.languages.toolchains.resolve import Step
from verifybot.languages.toolchains.shell import Call
from verifybot.languages.toolchains.vocabularies import TASK_RUNNERS, VOCABULARIES
from verifybot.languages.toolchains.vocabulary import FanOut, Installing, RunnerTask, TaskCall, Vocabulary

_RUNNERS = {**TASK_RUNNERS, **dict.fromkeys(("pre-commit", "pre_commit", "prek"), pre_commit_tasks)}


def variables_of(call: Call) -> tuple[str, ...]:
    """The assignments before its program."""
    return call.words[: next((at for at, word in enumerate(call.words) if not re.match(r"\w+=", word)), 0)]


def installing(call: Call, folder: Folder) -> tuple[Vocabulary, Installing] | None:
    """The words as written come first, since `argv` has lost a launcher such as `uv run`."""
    for words in (call.words[len(variables_of(call)) :], [shlex.quote(word) for word in call.argv]):
        words = words[1:] if len(words) > 1 and words[0] == "sudo" else words
        for language in VOCABULARIES:
            if (found := language.installing(words, folder)) is not None:
                return language, found
    return None


def task_reader(call: Call) -> Callable[[TaskCall], list[RunnerTask] | None] | None:
    """For a runner that would make an environment of its own."""
    return _RUNNERS.get(call.program)


def is_threshold(call: Call) -> bool:
    return bool(call.argv) and any(re.match(each.thresholds, words_of(call.argv)) for each in VOCABULARIES)


def fan_out(step: Step, folder: Folder) -> FanOut | None:
    found = (language.fan_out(step.call.argv, folder) for language in VOCABULARIES if step.tool is None)
    return next((each for each in found if each is not None), None)
