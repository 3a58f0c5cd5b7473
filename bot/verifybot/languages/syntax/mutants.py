"""Finds the small faults that can be put into a file's functions. Each language adds its own syntax."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from pathlib import Path
from typing import ClassVar, NamedTuple

from ast_grep_py import SgNode

from verifybot.languages.syntax.nodes import field_text, parse_tree, parts
from verifybot.languages.toolchains.resolve import Step
from verifybot.languages.toolchains.tool import WorkerCall

_ARID = re.compile(
    r"(?i)(?<![a-z])(?:log(?:s|ger|ging|f)?|warn(?:ings?|f)?|debugf?|tracer?|deprecat\w*|verbose|metrics?"
    r"|telemetry|time_?out\w*|deadline|sleep|delay|backoff|(?:un)?cached?|memo(?:ize)?"
    r"|windows|win32|darwin)(?![a-z])"
)
"""Words of code whose faults nobody would write a test for, or that only another system can show."""
_TIDIES = re.compile(
    r"(?i)(?:^|\.)(?:print\w*|close|flush|r?unlock|r?lock|release|grow|cancel|unref|super)$|^console\."
)
_EXCUSED = re.compile(r"(?i)pragma: no (?:cover|mutate)|(?:istanbul|[cv]8) ignore")
_DESTROYS = re.compile(
    r"\b(?:rmtree|rmdir\w*|removedirs|unlink\w*|rm|rmSync|rimraf|RemoveAll|os\.[rR]emove|[kK]ill(?:pg)?)\("
)
"""Outside a sandbox, a fault in such a function could reach the user's own files."""
_RESETS = re.compile(
    r"""[\w$]+(?:\.[\w$#]+)+(?::[^=]+)? = (?:0|[Ff]alse|null|undefined|nil|""|''|\[]|\{});?"""
)
"""A field that is cleared often is so already, or is set again before it is read."""
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OTHER_OPERATORS = {"+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+="}
_OTHER_JOINS = {"and": "or", "or": "and", "&&": "||", "||": "&&"}
_OPPOSITES = {"==": "!=", "===": "!==", "is": "is not", "in": "not in", "True": "False", "true": "false"}
_OPPOSITES |= {new: old for old, new in _OPPOSITES.items()}


class FaultKind(IntEnum):
    """The most telling first."""

    BOUNDARY = 1
    OPERATOR = 2
    CONDITION = 3
    RESULT = 4
    DROPPED = 5
    VALUE = 6


class Span(NamedTuple):
    """A statement or an expression, in characters. A probe there tells whether it ran."""

    start: int
    end: int
    is_statement: bool


class Routine(NamedTuple):
    name: str
    line: int
    end_line: int


class Mutant(NamedTuple):
    kind: FaultKind
    routine: Routine
    lines: range
    start: int
    end: int
    text: str
    span: Span


class Mutator:
    """As it stands, it knows no fault and no probe."""

    FUNCTIONS: ClassVar[frozenset[str]] = frozenset()
    CONDITIONALS: ClassVar[frozenset[str]] = frozenset()
    BINARY: ClassVar[frozenset[str]] = frozenset()
    LEFT_ALONE: ClassVar[frozenset[str]] = frozenset()
    """Types, messages, and whatever else holds no behaviour."""
    ARID: ClassVar[str] = "(?!)"
    """Conditions, calls and names of functions that get no fault."""
    RAISES: ClassVar[str] = "(?!)"
    """The start of a call that raises an error. The condition that guards it is behaviour."""
    MESSAGE: ClassVar[str] = "(?!)"
    """The message of an error that is a value. A line with only another message is not changed."""
    RETURNED: ClassVar[Mapping[str, str]] = {}
    """By type, the names of the standard functions that return it. A fault keeps the type, if it can."""
    NEGATION: ClassVar[str] = "!({})"
    NOTHING: ClassVar[str] = ""
    """What takes the place of a dropped statement."""
    STATEMENT_PROBE: ClassVar[tuple[str, str]] = ("", "")
    EXPRESSION_PROBE: ClassVar[tuple[str, str]] = ("", "")
    """What goes before and after. `@` stands for the call of the probe."""
    SWITCHES: ClassVar[bool] = False
    """Its worker reads the files only once, so it can only try the faults that have a switch."""
    LOADS_ON_DEMAND: ClassVar[bool] = False
    """Its worker loads a test file when it is asked to run it, so one worker serves any set of files."""
    COMPILE_ERROR: ClassVar[str] = "(?!)"
    """In a test run's output."""
    CRASH: ClassVar[str] = "(?!)"
    """In a test's failure: it was no assertion that failed."""

    def mutants(self, text: str, grammar: str) -> list[Mutant]:
        """In the order of the text. Raises `Unparsed`."""
        found: list[Mutant] = []
        waiting: list[tuple[SgNode, Routine | None]] = [(parse_tree(text, grammar), None)]
        while waiting:
            node, routine = waiting.pop()
            if node.kind() in self.FUNCTIONS:
                name = self.name_of(node)
                if self._is_left_out(node, name):
                    continue
                if name or not routine:
                    routine = Routine(name, node.range().start.line + 1, node.range().end.line + 1)
                waiting += [(body, routine) for body in [node.field("body")] if body]
                found += self._made(self.of_function(node), routine)
            elif not self._is_arid(node):
                found += self._made(self._edits(node), routine) if routine else ()
                waiting += [(part, routine) for part in parts(node)]
        return sorted(set(found), key=lambda each: (each.start, each.kind, each.text))

    def edited(
        self,
        text: str,
        probes: Mapping[Span, int],
        call: str,
        fault: Mutant | None = None,
        switches: Mapping[Mutant, int] | None = None,
    ) -> str:
        """`text` with the fault, the switches, and a call of the function `call` at each probe."""
        switched: dict[Span, dict[int, str]] = {}
        for (_, _, _, start, end, new, span), number in (switches or {}).items():
            switched.setdefault(span, {})[number] = text[span.start : start] + new + text[end : span.end]
        edits = [(fault.start, 2, 0, fault.end, fault.text)] if fault else []
        for span, number in probes.items():
            before, after = self.STATEMENT_PROBE if span.is_statement else self.EXPRESSION_PROBE
            opening, closing = self.switch(span, switched[span], call) if span in switched else ("", "")
            before, after = before.replace("@", f"{call}({number})") + opening, closing + after
            size = 2 * (span.end - span.start) + span.is_statement
            edits += [(span.start, 1, -size, span.start, before), (span.end, 0, size, span.end, after)]
        pieces, at = [], 0
        for start, _, _, end, new in sorted(edits):
            pieces += [text[at:start], new]
            at = end
        return "".join([*pieces, text[at:]])

    def can_switch(self, text: str, mutant: Mutant) -> bool:
        return False

    def switch(self, span: Span, versions: Mapping[int, str], call: str) -> tuple[str, str]:
        """What goes around `span`, so that a version can run in its place, and set off its own probe."""
        raise NotImplementedError

    def with_probe(self, text: str, call: str, hits: str, loaded: int) -> str:
        """Defines the function `call`, and calls it with `loaded` when the file loads.

        It adds a line to the file `hits`: its number, a space, and the test or the test's file, if known.
        """
        return text

    def worker(self, step: Step, folder: Path) -> WorkerCall | None:
        """How to keep a runner's process for many runs. `folder` is where the worker's file will be."""
        return None

    def stopping_early(self, step: Step) -> str:
        """The arguments with which a runner stops at the first failure."""
        return ""

    def name_of(self, function: SgNode) -> str:
        return name.text() if (name := function.field("name")) else ""

    def of_function(self, function: SgNode) -> Iterator["Edit"]:
        """For a function whose body is one expression."""
        return iter(())

    def of_statement(self, node: SgNode) -> Iterator["Edit"]:
        """The faults of returns, calls and assignments."""
        return iter(())

    def condition_of(self, node: SgNode) -> SgNode | None:
        return node.field("condition")

    def span_of(self, node: SgNode) -> Span | None:
        """Where a probe can tell that this statement or expression ran."""
        return Span(*offsets(node), node.kind().endswith("statement"))

    def dropped(self, statement: SgNode, call: SgNode) -> Iterator["Edit"]:
        called = call.field("function")
        if called and not _TIDIES.search(called.text()):
            yield Edit(FaultKind.DROPPED, statement, self.NOTHING.replace("@", statement.text()), statement)

    def type_of(self, value: SgNode) -> str:
        name = field_text(value, "function").rpartition(".")[2]
        return next((kind for kind, names in self.RETURNED.items() if name in names.split()), "")

    def is_arid(self, text: str) -> bool:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
        return bool(_ARID.search(words) or re.search(self.ARID, text))

    def _is_left_out(self, function: SgNode, name: str) -> bool:
        own = function.text()
        inner = (each.text() for each in self._functions_in(function.field("body")))
        destroys = len(_DESTROYS.findall(own)) > sum(len(_DESTROYS.findall(each)) for each in inner)
        return destroys or self.is_arid(name) or _is_excused(function)

    def _functions_in(self, node: SgNode | None) -> Iterator[SgNode]:
        """The outermost that have a name."""
        waiting = parts(node) if node and _DESTROYS.search(node.text()) else []
        while waiting:
            if (part := waiting.pop()).kind() in self.FUNCTIONS and self.name_of(part):
                yield part
            else:
                waiting += parts(part)

    def _is_arid(self, node: SgNode) -> bool:
        kind = node.kind()
        if kind in self.LEFT_ALONE or (kind.endswith(("statement", "clause")) and _is_excused(node)):
            return True
        if kind in self.CONDITIONALS:
            condition = self.condition_of(node)
            return bool(condition and self.is_arid(condition.text())) or self._only_reports(node)
        if kind == "expression_statement" and parts(node):
            return self._is_arid(parts(node)[0])
        named = node.field("function") or node.field("key") or node.field("name") or node.field("left")
        is_short = named is not None and len(text := named.text()) < 80
        return is_short and kind not in self.BINARY and "class" not in kind and self.is_arid(text)

    def _only_reports(self, node: SgNode) -> bool:
        """Whether all that a condition decides is arid, as a line of logging is."""
        body = node.field("consequence")
        inner = parts(body) if body and body.kind().endswith("block") else [body] if body else []
        inner = parts(inner[0]) if inner and inner[0].kind() == "statement_list" else inner
        return not node.field("alternative") and bool(inner) and all(map(self._reports, inner))

    def _reports(self, statement: SgNode) -> bool:
        is_call = statement.kind() == "expression_statement"
        return is_call and self._is_arid(statement) and not re.match(self.RAISES, statement.text())

    def _edits(self, node: SgNode) -> Iterator["Edit"]:
        if node.kind() in self.BINARY:
            yield from self._of_operator(node)
        elif node.kind() in self.CONDITIONALS and (condition := self.condition_of(node)):
            if not (condition.kind() in self.BINARY and _operator(condition) in _OPPOSITES):
                yield Edit(FaultKind.CONDITION, condition, self.negated(condition), condition)
        elif (edits := list(self.of_statement(node))) and not _RESETS.fullmatch(node.text()):
            yield from edits

    def negated(self, node: SgNode) -> str:
        if bare := re.fullmatch(r"(?:not |!)([\w.]*(?:\([^()]*\))?)", node.text()):
            return bare[1]
        return _OPPOSITES.get(node.text()) or self.NEGATION.format(node.text())

    def _of_operator(self, node: SgNode) -> Iterator["Edit"]:
        operator, sides = _operator(node), parts(node)
        if len(sides) != 2 or self.is_arid(node.text()):
            return
        sign = next(each for each in node.children() if not each.is_named())
        if operator in _BOUNDARIES and not (self._clamps(node) or _ends_a_sequence(node)):
            yield Edit(FaultKind.BOUNDARY, sign, _BOUNDARIES[operator], node)
        elif operator in _OPPOSITES and not (operator == "in" and self.NEGATION.startswith("!")):
            yield Edit(FaultKind.CONDITION, sign, _OPPOSITES[operator], node)
        elif operator in _OTHER_JOINS and not _guards(*sides):
            yield Edit(FaultKind.OPERATOR, sign, _OTHER_JOINS[operator], node)
        elif operator in _OTHER_OPERATORS and not re.search(r"""["'`]|^\[|\]$""", _outline(node)):
            yield Edit(FaultKind.OPERATOR, sign, _OTHER_OPERATORS[operator], node)

    def _clamps(self, comparison: SgNode) -> bool:
        """As in `if a > b: a = b`, where the boundary makes no difference."""
        around = next((each for each in comparison.ancestors()[:3] if each.kind() in self.CONDITIONALS), None)
        if around is None:
            return False
        rest = around.text().replace(comparison.text(), " ", 1)
        one, other = (re.escape(side.text()) for side in parts(comparison))
        shapes = (
            rf"(?<![\w.]){a} = {b}(?![\w.(])|^{a} if +else {b}$|\? {a} : {b}$|return {b};?\s*\}}?$"
            for a, b in ((one, other), (other, one))
        )
        return re.search("|".join(shapes), rest) is not None

    def _made(self, edits: Iterator["Edit"], routine: Routine) -> Iterator[Mutant]:
        for kind, node, text, probed in edits:
            place, span = node.range(), self.span_of(probed)
            lines = range(place.start.line + 1, place.end.line + 2)
            # A long callback has faults of its own, and no line could show its loss.
            if span and text != node.text() and not (len(lines) > 2 and self._holds_function(node)):
                yield Mutant(kind, routine, lines, *offsets(node), text, span)

    def _holds_function(self, node: SgNode) -> bool:
        return node.find(any=[{"kind": kind} for kind in self.FUNCTIONS]) is not None


class Edit(NamedTuple):
    kind: FaultKind
    node: SgNode
    text: str
    probed: SgNode


def offsets(node: SgNode) -> tuple[int, int]:
    place = node.range()
    return place.start.index, place.end.index


def _operator(node: SgNode) -> str:
    return next((each.kind() for each in node.children() if not each.is_named()), "")


def _guards(first: SgNode, second: SgNode) -> bool:
    """As in `a and a[0]`. Joined the other way, the two either crash or mean the same."""
    name = re.fullmatch(r"(?:not |!)?([\w$.]+)(?: is not None| !==? (?:nil|null|undefined))?", first.text())
    return bool(name and re.search(rf"(?<![\w$.]){re.escape(name[1])}(?![\w$])", second.text()))


def _ends_a_sequence(comparison: SgNode) -> bool:
    """As in `for (…; i < a.length; …)`. One more round either crashes or changes nothing."""
    in_loop = any(each.kind() in ("for_statement", "for_clause") for each in comparison.ancestors()[:2])
    return in_loop and re.search(r" < (?:len\(.*\)|.*\.length)$", comparison.text()) is not None


def _outline(node: SgNode) -> str:
    """An expression without its arguments and subscripts."""
    return re.sub(r"(?<=[\w\])])(?:\([^()]*\)|\[[^\[\]]*\])", "", node.text())


def _is_excused(node: SgNode) -> bool:
    before = node.prev()
    above = before.text() if before and before.kind() == "comment" else ""
    return _EXCUSED.search(above + node.text().partition("\n")[0]) is not None
