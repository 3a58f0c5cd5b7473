"""Turns pre-commit's hooks into plain commands, since pre-commit would fetch them from elsewhere."""

import re
import shlex
import warnings
from collections.abc import Iterator
from typing import Any

from verifybot.core.text.manifests import dig, strings
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.vocabularies import VOCABULARIES
from verifybot.languages.toolchains.vocabulary import Hook, RunnerTask, TaskCall, option_values

CONFIG = ".pre-commit-config.yaml"

_HOOKS = {name: hook for each in VOCABULARIES for name, hook in each.hooks.items()}
_FIXES = re.compile(r"--(fix|fix-only|unsafe-fixes|show-fixes|exit-non-zero-on-\w+)")
_RISKY_REGEX = re.compile(r"[*+}]\)[*+{]")


def pre_commit_tasks(call: TaskCall) -> list[RunnerTask] | None:
    """One for each hook that a commit runs. That of a hook that we do not know has no script."""
    if "run" not in call.args and call.args[:1] in (["install"], ["install-hooks"], ["gc"], ["--version"]):
        return []
    root = Folder(call.folder.tree, ".")
    config = root.table(CONFIG)
    stage = next(iter(option_values(call.args, "--hook-stage")), "commit").removeprefix("pre-")
    listed = [(repo, hook) for repo in _list(config, "repos") for hook in _hooks(repo)]
    named = {hook["id"] for _, hook in listed} & set(call.args)
    tasks = [
        _task(root, config, repo, hook)
        for repo, hook in listed
        if (not named or hook["id"] in named)
        and hook["id"] not in re.split(r"[,\s]+", call.env.get("SKIP", ""))
        and stage
        in (s.removeprefix("pre-") for s in strings(hook.get("stages", config.get("default_stages", stage))))
    ]
    return tasks if listed else None


def _list(holder: Any, key: str) -> list[Any]:
    return value if isinstance(value := dig(holder, key), list) else []


def _hooks(repo: Any) -> Iterator[dict[str, Any]]:
    return (hook for hook in _list(repo, "hooks") if isinstance(dig(hook, "id"), str))


def _task(root: Folder, config: dict[str, Any], repo: dict[str, Any], hook: dict[str, Any]) -> RunnerTask:
    args = [str(arg) for arg in _list(hook, "args") if not _FIXES.fullmatch(str(arg))]
    if repo.get("repo") == "local":
        return RunnerTask(CONFIG, hook["id"], _local(root, config, hook, args))
    known = _HOOKS.get(hook["id"])
    left_out = _left_out(root, known, [config, hook]) if known else None
    if known is None or left_out is None:
        return RunnerTask(CONFIG, hook["id"], None)
    # A commit's id pins the hook. `pre-commit autoupdate --freeze` notes the version beside it.
    frozen = re.search(rf"{re.escape(str(repo.get('rev')))}\W*# *(?:frozen: *)?(\S+)", root.text(CONFIG))
    version = re.fullmatch(r"v?(\d+(?:\.\d+)+)", frozen[1] if frozen else str(repo.get("rev")))
    packages = [
        known.package + (f"=={version[1]}" if version else ""),
        *strings(hook.get("additional_dependencies")),
    ]
    words = [*args, *(known.exclude(left_out) if left_out else ()), "."]
    return RunnerTask(
        CONFIG,
        hook["id"],
        f"{known.command} {shlex.join(words)}",
        (shlex.join(["pip", "install", *packages]),),
    )


def _local(root: Folder, config: dict[str, Any], hook: dict[str, Any], args: list[str]) -> str | None:
    """A hook that runs a program of the project's own environment. Only a known one can be given files."""
    entry = " ".join(word for word in str(hook.get("entry")).split() if not _FIXES.fullmatch(word))
    if hook.get("language") not in ("system", "unsupported"):
        return None
    for known in _HOOKS.values():
        call = re.escape(known.command.partition(" --")[0])
        if found := re.fullmatch(rf"((?:\w+ run |python3? -m )?){call}((?: -\S+)*)", entry):
            left_out = _left_out(root, known, [config, hook])
            own = [word for word in found[2].split() if word not in known.command.split()]
            words = [*own, *args, *(known.exclude(left_out) if left_out else ()), "."]
            return None if left_out is None else f"{found[1]}{known.command} {shlex.join(words)}"
    return f"{entry} {shlex.join(args)}".strip() if hook.get("pass_filenames") is False else None


def _left_out(root: Folder, known: Hook, holders: list[dict[str, Any]]) -> list[str] | None:
    """The widest folders, and the files, that `files` and `exclude` keep from a hook. None if unreadable."""
    wanted, unwanted = ([str(h[key]) for h in holders if h.get(key)] for key in ("files", "exclude"))
    if any(map(_RISKY_REGEX.search, (*wanted, *unwanted))):
        return None
    warnings.filterwarnings("ignore", category=FutureWarning, module=__name__)  # as for `[[a]`
    try:
        kept = {
            path: all(re.search(each, path) for each in wanted)
            and not any(re.search(each, path) for each in unwanted)
            for path in root.files
            if path.endswith(known.endings)
        }
    except (re.error, OverflowError, RecursionError):
        return None
    used = {folder.path for path in kept if kept[path] for folder in Folder(root.tree, path).upwards()}
    chains = (
        [each.path for each in Folder(root.tree, path).upwards()][:-1] for path in kept if not kept[path]
    )
    return sorted({[place for place in chain if place not in used][-1] for chain in chains})
