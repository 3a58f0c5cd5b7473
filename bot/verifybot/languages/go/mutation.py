"""Go's faults and probes."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from ast_grep_py import SgNode

from verifybot.languages.syntax.mutants import Edit, FaultKind, Mutant, Mutator, Span, offsets
from verifybot.languages.syntax.nodes import child, field_text, parse_tree, parts
from verifybot.languages.toolchains.resolve import Step
from verifybot.languages.toolchains.tool import WorkerCall

_IMPORTS = '; import CALLos "os"; import CALLsync "sync"; import CALLconv "strconv"'
_IMPORTS += '; import CALLreflect "reflect"'
_PROBE = """
var CALLseen CALLsync.Map
var CALLfolder, _ = CALLos.Getwd()
var CALLfault, _ = CALLconv.Atoi(CALLos.Getenv("VERIFYBOT_FAULT"))
var _ = CALL(LOADED)

func CALL(n int) bool {
	if _, seen := CALLseen.LoadOrStore(n, true); !seen {
		file, _ := CALLos.OpenFile(HITS, CALLos.O_WRONLY|CALLos.O_APPEND|CALLos.O_CREATE, 0666)
		file.WriteString(CALLconv.Itoa(n) + " " + CALLfolder + "/\\n")
		file.Close()
	}
	return true
}

func CALLzero(pointer interface{}) {
	value := CALLreflect.ValueOf(pointer).Elem()
	value.Set(CALLreflect.Zero(value.Type()))
}
"""
_ZEROED = re.compile(r"(?<=[;{] )setToZero\(&\w+\)")
"""The fault of a declaration, whose type we do not know."""
_NOT_ZERO = {"0": "1", "false": "true", '""': '"x"'}
_NUMBER = r"u?int\d*|float\d+|byte|rune"


class GoMutator(Mutator):
    FUNCTIONS = frozenset({"function_declaration", "method_declaration", "func_literal"})
    CONDITIONALS = frozenset({"if_statement"})
    BINARY = frozenset({"binary_expression"})
    LEFT_ALONE = frozenset({"const_declaration", "type_declaration", "array_type", "defer_statement"})
    ARID = r"^(?:panic|make|fmt\.Errorf|errors\.New|slog\.\w+|init|main)$|runtime\.GOOS"
    RAISES = r"panic\("
    MESSAGE = r"(?<=Errorf\().*|(?<=errors\.New\().*"
    NOTHING = "if false { @ }"  # its variables and imports stay in use
    STATEMENT_PROBE = ("@; ", "")
    EXPRESSION_PROBE = ("(@ == true && (", "))")
    SWITCHES = True
    COMPILE_ERROR = r"\[(?:build|setup) failed\]"
    CRASH = r"\bpanic: "

    def with_probe(self, text: str, call: str, hits: str, loaded: int) -> str:
        text = _ZEROED.sub(lambda found: found[0].replace("setToZero", f"{call}zero", 1), text)
        clause = child(parse_tree(text + "\n", "go"), "package_clause")
        assert clause
        at, probe = offsets(clause)[1], _PROBE.replace("CALL", call).replace("LOADED", str(loaded))
        return (
            text[:at] + _IMPORTS.replace("CALL", call) + text[at:] + probe.replace("HITS", json.dumps(hits))
        )

    def can_switch(self, text: str, mutant: Mutant) -> bool:
        """A declaration would lose its scope in a branch, and a block would be repeated for each fault."""
        keeps, span = re.compile(r"(?:var|if|for|switch|select)\b|[\w, ]+:"), mutant.span
        return mutant.kind is FaultKind.VALUE or not (span.is_statement and keeps.match(text, span.start))

    def switch(self, span: Span, versions: Mapping[int, str], call: str) -> tuple[str, str]:
        """The comments let the worker take out one that does not compile."""
        tests = {f"{call}fault == {n} && {call}({n}) == true": code for n, code in versions.items()}
        if zeroed := [(test, found[0]) for test, code in tests.items() if (found := _ZEROED.search(code))]:
            return "", "".join(f"; if {test} {{ {code} }}" for test, code in zeroed)
        if span.is_statement:
            chain = "".join(f"if {test} {{ {code} }} else " for test, code in tests.items())
            return f"/*<switch*/{chain}/*switch>*/{{ ", " }"
        chain = "".join(f"{test} && ({code}) || " for test, code in tests.items())
        chain += "".join(f"{call}fault != {number} && " for number in versions)
        return f"/*<switch*/{chain}/*switch>*/(", ")"

    def worker(self, step: Step, folder: Path) -> WorkerCall | None:
        program, words, argv = Path(__file__).with_name("worker.go"), step.call.words, step.call.argv
        if argv[1:2] != ("test",) or any(word.startswith("-exec") for word in argv):
            return None
        at, path = len(words) - len(argv) + 1, shlex.quote(str(folder / program.name))
        return WorkerCall(program, " ".join([*words[:at], "run", path, *words[at:]]))

    def stopping_early(self, step: Step) -> str:
        return "" if "-args" in step.call.argv else "-failfast -vet=off"

    def span_of(self, node: SgNode) -> Span | None:
        """Only a condition can hold a probe. For all else, its statement does."""
        for each in (node, *node.ancestors()):
            around = each.parent()
            if around and around.kind() == "statement_list":
                return Span(*offsets(each), True)
            if re.fullmatch(r"[=!<>]=|[<>]|&&|\|\|", field_text(each, "operator")) or (
                around and around.field("condition") == each
            ):
                return Span(*offsets(each), False)
        return None

    def of_statement(self, node: SgNode) -> Iterator[Edit]:
        kind, inner, around = node.kind(), parts(node), node.parent()
        if kind == "return_statement" and inner:
            yield from self._of_results(node, parts(inner[0]))
        elif not around or around.kind() != "statement_list":
            return
        elif kind == "expression_statement" and inner[0].kind() == "call_expression":
            yield from self.dropped(node, inner[0])
        elif kind == "assignment_statement" and (other := _NOT_ZERO.get(inner[-1].text())):
            yield Edit(FaultKind.DROPPED, inner[-1], other, node)  # without it, the value is often the same
        elif kind in ("assignment_statement", "inc_statement", "dec_statement") and node.text()[0] != "_":
            yield Edit(FaultKind.DROPPED, node, self.NOTHING.replace("@", node.text()), node)
        elif kind == "short_var_declaration" and parts(inner[-1])[0].kind() == "call_expression":
            name, called = parts(inner[0])[0].text(), field_text(parts(inner[-1])[0], "function")
            if not re.fullmatch(r"_|\w*[eE]rr", name) and not self.is_arid(called):
                yield Edit(FaultKind.VALUE, node, f"{node.text()}; setToZero(&{name})", node)

    def _of_results(self, statement: SgNode, values: list[SgNode]) -> Iterator[Edit]:
        """Beside an error, the other results mean nothing."""
        result = next(each for each in statement.ancestors() if each.kind() in self.FUNCTIONS).field("result")
        listed = parts(result) if result and result.kind() == "parameter_list" else []
        types = [field_text(each, "type") for each in listed for _ in each.field_children("name") or [each]]
        types = types or ([result.text()] if result else [])
        if len(types) != len(values):
            return
        last = values[-1].text()
        if types[-1] == "error" and (last == "nil" or _was_ruled_out(statement, last)):
            types, values = types[:-1], values[:-1]
        elif types[-1] == "error" or (types[-1], last) == ("bool", "false"):
            types, values = types[-1:], values[-1:]
        for kind, value in zip(types, values, strict=True):
            if other := self._other(value, kind):
                yield Edit(FaultKind.RESULT, value, other, statement)

    def _other(self, value: SgNode, kind: str) -> str:
        text = value.text()
        if kind == "bool":
            return self.negated(value)
        if re.fullmatch(_NUMBER, kind) or kind == "string":
            return text + (' + "x"' if kind == "string" else " + 1")
        if kind.startswith("[]") and not re.search(r"(?:^|\()nil\)?$", text):
            return f"{text}[:0]"
        return "nil" if re.match(r"error$|any$|\*|map\[|func\(|interface\{", kind) else ""


def _was_ruled_out(statement: SgNode, error: str) -> bool:
    """Whether the statement before it returns if `error` is not nil."""
    before = next((each for each in statement.prev_all() if each.is_named()), None)
    guard = rf"(?s)if {re.escape(error)} != nil \{{.*\breturn\b[^{{}}]*\}}"
    return before is not None and re.fullmatch(guard, before.text()) is not None
