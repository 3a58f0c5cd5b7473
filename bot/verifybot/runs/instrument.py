"""Adds to a command what makes its tools write reports, and keep their caches, outside the tree."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from verifybot.core.git.tree import Tree
from verifybot.core.text.paths import inside
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.resolve import Resolution, Step
from verifybot.languages.toolchains.settings import settings_text
from verifybot.languages.toolchains.tool import Extra

_OWN_REPORT = re.compile(r"--(?:junit-?xml|outputFile(?:\.json|\.junit)?|reporter-outfile)[= ](\S+)")


@dataclass
class Instruments:
    suffix: str = ""
    env: dict[str, str] = field(default_factory=dict)
    results: list[str] = field(default_factory=list)
    """Files in the output folder that hold test results or diagnostics."""
    coverage: list[str] = field(default_factory=list)
    own_reports: list[str] = field(default_factory=list)
    """Repository paths of the reports that the command asks for by itself."""
    own_coverage: list[str] = field(default_factory=list)
    """Likewise for its coverage."""
    started_meter: bool = False


def instrument(
    behind: Resolution, tree: Tree, measure: bool, *, out: str, cache: str, inherited: Mapping[str, str]
) -> Instruments:
    added = Instruments()
    calls = Counter(step.tool for step in behind.steps)

    def placed(text: str) -> str:
        return text.replace("{out}", out).replace("{cache}", cache)

    for step in behind.steps:
        if step.tool is None:
            continue
        added.env |= {name: placed(value) for name, value in step.tool.env.items()}
        named = _OWN_REPORT.findall(" ".join(step.call.argv))
        added.own_reports += filter(None, (inside(step.cwd, name) for name in named))
        if measure and (meter := step.tool.meter) and calls[step.tool] == 1:
            named = re.findall(meter.own_report[0], " ".join(step.call.argv))[-1:]
            added.own_coverage += filter(None, (inside(step.cwd, n or meter.own_report[1]) for n in named))
        given = (inherited.get(extra.through, "") for extra in step.tool.extras if extra.through)
        context = " ".join([*step.call.words, *given, settings_text(step.tool, Folder(tree, step.cwd))])
        for extra, reports, starts in _wanted(step, added, context, measure):
            # Called twice, a tool would overwrite its first report.
            if not _fits(extra, step, context) or (extra.report and calls[step.tool] > 1):
                continue
            words = shlex.join(map(placed, (*starts, *extra.args)))
            if extra.through:
                before = added.env.get(extra.through, inherited.get(extra.through, ""))
                added.env[extra.through] = f"{before} {words}".strip()
            else:
                added.suffix += f"{'' if added.suffix else step.append} {words}"
            reports += [extra.report] if extra.report else []
            added.started_meter |= bool(starts)
    return added


def _wanted(
    step: Step, added: Instruments, context: str, measure: bool
) -> list[tuple[Extra, list[str], tuple[str, ...]]]:
    """Each addition, the list that its report joins, and the arguments that start a meter."""
    assert step.tool
    wanted: list[tuple[Extra, list[str], tuple[str, ...]]] = [
        (e, added.results, ()) for e in step.tool.extras
    ]
    if measure and (meter := step.tool.meter):
        wanted.append((meter.extra, added.coverage, () if re.search(meter.active, context) else meter.start))
    return wanted


def _fits(extra: Extra, step: Step, context: str) -> bool:
    reaches = bool(extra.through) or (step.append is not None and "--" not in step.call.argv)
    clashes = any(word.startswith(extra.unless) for word in step.call.argv) or re.search(
        extra.unless_set, context
    )
    return reaches and not clashes
