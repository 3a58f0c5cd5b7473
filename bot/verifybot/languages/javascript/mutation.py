"""JavaScript's and TypeScript's faults and probes."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import ClassVar

from ast_grep_py import SgNode

from verifybot.languages.syntax.mutants import Edit, FaultKind, Mutant, Mutator, Span, offsets
from verifybot.languages.syntax.nodes import field_text, parts
from verifybot.languages.toolchains.resolve import Step
from verifybot.languages.toolchains.tool import WorkerCall

# Valid, and well typed, as a script, a module and TypeScript.
_PROBE = """
;function CALL(n = 0) { return (Object(CALL).hit = Object(CALL).hit || Function(BODY)())(n); }
CALL(LOADED);
"""
# A number below zero asks whether that fault is switched on. A worker sets `verifybot` anew for each run.
_BODY = """
const g = globalThis, p = g.process, add = p.getBuiltinModule("fs").appendFileSync;
const alone = { fault: Number(p.env.VERIFYBOT_FAULT) };
return (n) => {
  const run = g.verifybot || alone;
  if (n < 0 && run.fault !== -n) return false;
  const jest = run === alone && p.env.JEST_WORKER_ID && g.expect?.getState?.().testPath;
  const test = run.test ?? (g.__vitest_worker__?.filepath || jest || p.argv[1] || "");
  const seen = (run.seen ||= new Map());
  if (seen.get(n) !== test) seen.set(n, test), add(HITS, Math.abs(n) + " " + test + "\\n");
  return true;
};
"""
_EMPTY = {"string": '""', "template_string": '""', "array": "[]"}
_TRUTHS = ("true", "false")
_NAMED_BY = {"variable_declarator": "name", "pair": "key", "assignment_expression": "left"}
_NAMED_BY["public_field_definition"] = "name"
_BAIL = {"jest": "--bail", "vitest": "--bail=1", "mocha": "--bail", "bun test": "--bail"}


class JavaScriptMutator(Mutator):
    FUNCTIONS = frozenset(
        {"function_declaration", "function_expression", "arrow_function", "method_definition"}
        | {"generator_function_declaration", "generator_function"}
    )
    CONDITIONALS = frozenset({"if_statement", "ternary_expression"})
    BINARY = frozenset({"binary_expression", "augmented_assignment_expression"})
    LEFT_ALONE = frozenset(
        {"type_annotation", "type_arguments", "type_alias_declaration", "interface_declaration"}
        | {"enum_declaration", "throw_statement", "decorator"}
    )
    ARID = (
        r"NODE_ENV|import\.meta|process\.platform|require\.main|captureStackTrace|^console\."
        r"|typeof (?:process|window|navigator|document|globalThis|require|module)\b"
    )
    RETURNED: ClassVar = {
        "string": "String toString join trim replace replaceAll toLowerCase toUpperCase stringify",
        "number": "Number parseInt parseFloat indexOf round floor ceil abs",
        "any[]": "map flatMap filter split",
        "boolean": "Boolean test includes startsWith endsWith some every has isArray",
    }
    NOTHING = "{}"
    STATEMENT_PROBE = ("{@; ", "}")
    EXPRESSION_PROBE = ("(@, ", ")")
    SWITCHES = LOADS_ON_DEMAND = True
    COMPILE_ERROR = r"error\W+TS\d+|TSError|Transform failed|Jest encountered an unexpected token"
    CRASH = r"^(?:Type|Reference|Range)Error\b|^Cannot read prop|is not (?:a function|iterable)"

    def with_probe(self, text: str, call: str, hits: str, loaded: int) -> str:
        body = json.dumps(_BODY.replace("HITS", json.dumps(hits)))
        return text + _PROBE.replace("CALL", call).replace("LOADED", str(loaded)).replace("BODY", body)

    def can_switch(self, text: str, mutant: Mutant) -> bool:
        return True

    def switch(self, span: Span, versions: Mapping[int, str], call: str) -> tuple[str, str]:
        if span.is_statement:
            return "".join(f"if ({call}(-{n})) {{ {code}\n}} else " for n, code in versions.items()), ""
        return "".join(f"{call}(-{n}) ? ({code}) : " for n, code in versions.items()) + "(", ")"

    def worker(self, step: Step, folder: Path) -> WorkerCall | None:
        program, runner = Path(__file__).with_name("worker.cjs"), step.call.program.removesuffix(".js")
        if runner not in ("jest", "vitest", "mocha"):
            return None
        words, path = step.call.words, shlex.quote(str(folder / program.name))
        variables = list(takewhile(lambda word: re.match(r"\w+=|(?:cross-)?env$", word), words))
        arguments = words[len(words) - len(step.call.argv) + 1 :]
        start = ["mocha", "--require", path] if runner == "mocha" else ["node", path]
        own = f"VERIFYBOT_RUNNER={runner} TS_NODE_TRANSPILE_ONLY=true"  # a fault may have the wrong type
        return WorkerCall(program, " ".join([own, *variables, *start, *arguments]))

    def stopping_early(self, step: Step) -> str:
        return _BAIL.get(step.tool.name, "") if step.tool and "--bail" not in str(step.call.argv) else ""

    def name_of(self, function: SgNode) -> str:
        around = function.parent()
        given = field_text(around, _NAMED_BY[around.kind()]) if around and around.kind() in _NAMED_BY else ""
        return field_text(function, "name") or given.rpartition(".")[2]

    def condition_of(self, node: SgNode) -> SgNode | None:
        condition = node.field("condition")
        return parts(condition)[0] if node.kind() == "if_statement" else condition

    def span_of(self, node: SgNode) -> Span | None:
        """A statement must not start with a bracket, which would continue a line that has no semicolon."""
        start = offsets(node)[0]
        around = takewhile(lambda each: offsets(each)[0] == start, node.ancestors())
        return super().span_of(next((each for each in around if each.kind() == "expression_statement"), node))

    def of_function(self, function: SgNode) -> Iterator[Edit]:
        body = function.field("body")
        if body and body.kind() != "statement_block" and self.name_of(function):
            other = self._other(body, field_text(function, "return_type"))
            yield Edit(FaultKind.RESULT, body, "({})" if other == "{}" else other, body)

    def of_statement(self, node: SgNode) -> Iterator[Edit]:
        kind, inner = node.kind(), parts(node)
        if kind == "return_statement" and inner and inner[0].kind() not in ("undefined", "null"):
            function = next(each for each in node.ancestors() if each.kind() in self.FUNCTIONS)
            if not re.match(r"(?:cb|callback|next|done|resolve|reject)\(", inner[0].text()):
                other = self._other(inner[0], field_text(function, "return_type"))
                yield Edit(FaultKind.RESULT, inner[0], other, node)
        elif kind == "variable_declarator" and (value := node.field("value")):
            only_names = re.fullmatch(r"[a-zA-Z_$][\w$.?]*", value.text()) and value.kind() not in _TRUTHS
            if not only_names and value.kind() not in self.FUNCTIONS and "require(" not in value.text():
                yield Edit(FaultKind.VALUE, value, self._other(value, ""), value)
        elif kind == "expression_statement" and inner:
            done = parts(inner[0])[0] if inner[0].kind() == "await_expression" else inner[0]
            if done.kind() == "call_expression":
                yield from self.dropped(node, done)
            elif done.kind() == "assignment_expression" and _is_plain(given := parts(done)[-1]):
                yield Edit(FaultKind.DROPPED, given, self._other(given, ""), node)
            elif done.kind() == "assignment_expression":
                yield Edit(FaultKind.DROPPED, node, self.NOTHING, node)

    def _other(self, value: SgNode, annotation: str) -> str:
        """Never undefined, which even `toBeDefined` would notice."""
        kind, text, annotation = value.kind(), value.text(), annotation.lstrip(": ") or self.type_of(value)
        compares = kind == "binary_expression" and re.match("[=!]=|[<>]=?$", field_text(value, "operator"))
        if kind in _TRUTHS or compares or text[0] == "!" or re.match(r"boolean$|\w+ is ", annotation):
            return self.negated(value)
        if kind == "number" or annotation == "number":
            return f"{text} + 1" if kind in ("number", "identifier", "call_expression") else f"({text}) + 1"
        if text in ('""', "''"):
            return '"x"'
        empty = _EMPTY.get(kind) or ('""' if annotation == "string" else "[]" * annotation.endswith("[]"))
        return empty if empty and empty != text else "{}"


def _is_plain(value: SgNode) -> bool:
    """Without such an assignment, the variable often has that value all the same."""
    return value.text() in ("0", "false", '""', "''")
