"""Parses TypeScript and JavaScript into an outline. Their module syntax is in `modules`."""

import re
from typing import Any, ClassVar

from ast_grep_py import SgNode

from verifybot.languages.javascript.modules import ModuleParser, required, string_value
from verifybot.languages.syntax.nodes import (
    child,
    compact,
    field_text,
    is_literal,
    parse_tree,
    parts,
    says_todo,
)
from verifybot.languages.syntax.outline import (
    Arguments,
    Body,
    Definition,
    Kind,
    Mark,
    Names,
    Outline,
    Parameter,
    Unparsed,
)
from verifybot.languages.syntax.parser import shape

_FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
_LITERAL = frozenset(
    "return_statement null undefined true false number unary_expression string string_fragment "  # noqa: SIM905
    "escape_sequence array object pair property_identifier parenthesized_expression".split()
)
_TEST = re.compile(r"(?:(?P<group>(?:test\.)?(?:describe|suite|context))|it|test)(?:\.\w+)*(?:$|[(`])")


def read(text: str, grammar: str) -> Outline:
    try:
        root = parse_tree(text, grammar)
    except Unparsed:
        root = parse_tree(_within_grammar(text), grammar)
    reader = _JavaScriptParser(root)
    reader.visit(root)
    return reader.finish(text)


def _within_grammar(text: str) -> str:
    """Rewrites valid TypeScript that the grammar lacks, and keeps every line in its place."""
    text = re.sub(r"\bexport type \*", "export *", text)
    text = re.sub(
        r"""\btypeof import\(["'][^"'\n]*["']\)|\bimport\(["'][^"'\n]*["']\)(?=\.[A-Z])""", "_", text
    )
    text = re.sub(r'(?<=\w=")[^"\n]*', lambda attribute: attribute[0].replace("&", "+"), text)
    # A generic call signature that follows another with no semicolon between them.
    return re.sub(
        r"(?m)^(?![ \t]*(?://|/?\*))(.*[\w\]>}])(?=(?:\n[ \t]*+(?:(?://|/?\*).*+)?){1,60}<(?![a-z]+[ >]|/))",
        r"\1;",
        text,
    )


class _JavaScriptParser(ModuleParser):
    NAMES = frozenset({"identifier", "type_identifier", "shorthand_property_identifier", "this"})
    LINKS: ClassVar = {
        "member_expression": ("object", "property"),
        "nested_identifier": ("object", "property"),
        "nested_type_identifier": ("module", "name"),
    }

    on_statement_block = on_for_statement = ModuleParser.visit_scoped
    on_jsx_closing_element = on_string = ModuleParser.skip

    def on_jsx_opening_element(self, node: SgNode) -> None:
        is_tag = re.fullmatch(r"[a-z][\w-]*", field_text(node, "name")) is not None
        for part in parts(node)[is_tag:]:
            self.visit(part)

    on_jsx_self_closing_element = on_jsx_opening_element

    def on_index_signature(self, node: SgNode) -> None:
        """In a type, the name of a key or of a tuple's item is only a label."""
        for part in parts(node):
            self.visit(None if part.kind() == "identifier" else part)

    on_required_parameter = on_optional_parameter = on_index_signature

    def on_debugger_statement(self, node: SgNode) -> None:
        self.marks.append(Mark("debugger", self.line(node)))

    def on_try_statement(self, node: SgNode) -> None:
        body, handler = node.field("body"), node.field("handler")
        with self.guard(
            handler is not None and re.search(r"\b(?:require|import)\(", field_text(node, "body")) is not None
        ):
            self.visit(body)
        if handler:
            if compact(handler.field("body")) == "{}":
                self.marks.append(Mark("swallowed", self.line(handler)))
            with self.scope():
                self._declare(handler.field("parameter"))
                self.visit(handler.field("body"))
        self.visit(node.field("finalizer"))

    def on_for_in_statement(self, node: SgNode) -> None:
        self.visit(node.field("right"))
        with self.scope():
            self._declare(node.field("left"))
            self.visit(node.field("body"))

    def on_call_expression(self, node: SgNode) -> None:
        function, given = node.field("function") or node.field("constructor"), node.field("arguments")
        if function is None or self.loads_module(node):
            return
        items = parts(given)
        spread = sum(item.kind() == "spread_element" for item in items)
        tagged = given is not None and given.kind() == "template_string"
        self.refer(function, None if tagged else Arguments(len(items) - spread, (), spread > 0))
        self.visit(node.field("type_arguments"))
        has_body = any(item.kind() in _FUNCTIONS for item in items[1:3])
        if has_body and (declares := _TEST.match(function.text()[:200])):
            title = string_value(items[0]) or items[0].text()
            is_computed = items[0].kind() not in ("string", "template_string")
            kind: Kind = "group" if declares["group"] else "test"
            self.definitions.append(Definition(title, kind, *self.lines(node), opaque=is_computed))
        with self.guard(function.text() == "expect" and ".toThrow" in (node.parent() or node).text()):
            self.visit(given)

    on_new_expression = on_call_expression

    def on_variable_declarator(self, node: SgNode) -> None:
        target, value, annotation = node.field("name"), node.field("value"), node.field("type")
        if target is None or (value and required(value) and self.bind_required(target, value)):
            return
        self.visit(annotation)
        if value and value.kind() in _FUNCTIONS:
            self.function(value, target.text(), opaque=annotation is not None)
        elif value and value.kind() == "class":
            self.on_class_declaration(value, target.text())
        elif (
            value and value.kind() == "new_expression" and self.in_function and target.kind() == "identifier"
        ):
            self.bind(target.text(), None if annotation else self.names(value.field("constructor")))
            self.visit(value)
        else:
            self._declare(target, node)
            self.visit(value)

    def _declare(self, pattern: SgNode | None, statement: SgNode | None = None) -> None:
        if pattern is None:
            return
        if pattern.kind() in ("identifier", "shorthand_property_identifier_pattern"):
            self.define(statement or pattern, pattern.text(), "variable")
        elif pattern.kind() == "pair_pattern":
            self._declare(pattern.field("value"))
        elif pattern.kind().endswith("assignment_pattern"):
            self._declare(pattern.field("left"))
            self.visit(pattern.field("right"))
        else:
            for part in parts(pattern):
                self._declare(part)

    def on_function_declaration(self, node: SgNode) -> None:
        self.function(node, field_text(node, "name"))

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def on_arrow_function(self, node: SgNode) -> None:
        self.function(node, "")

    on_function_expression = on_generator_function = on_method_definition = on_arrow_function
    on_function_type = on_method_signature = on_call_signature = on_arrow_function

    def value(self, node: SgNode, name: str) -> None:
        if node.kind() in _FUNCTIONS or node.kind() == "method_definition":
            self.function(node, name)
        elif node.kind() == "class":
            self.on_class_declaration(node, name)
        else:
            self.define(node, name, "variable")
            self.visit(node)

    def function(self, node: SgNode, name: str, this: Names | None = None, **more: Any) -> None:
        lone = node.field("parameter")
        written = [lone] if lone else parts(node.field("parameters"))
        with self.generic(node.field("type_parameters")), self.scope() as scope:
            if node.kind() != "arrow_function":
                self.bind("this", this)
            if node.kind() == "function_expression":
                self._declare(node.field("name"))
            for part in written:
                pattern, annotation = part.field("pattern") or part, parts(part.field("type"))
                if pattern.kind() == "identifier" and annotation:
                    self.bind(pattern.text(), self.names(annotation[0]))
                else:
                    self._declare(pattern)
                self.visit(part.field("type"))
                self.visit(part.field("value"))
            for field in ("type_parameters", "return_type"):
                self.visit(node.field(field))
            body = node.field("body")
            (self.visit_children if body and body.kind() == "statement_block" else self.visit)(body)
        if name:
            bound = tuple(sorted(scope.within - {"this"}))
            self.define(
                node,
                name,
                "function",
                parameters=_parameters(written),
                locals=bound,
                returns=compact(node.field("return_type")).lstrip(":"),
                **_body(body),
                **more,
            )

    def on_class_declaration(self, node: SgNode, name: str = "") -> None:
        name = name or field_text(node, "name")
        heritage = child(node, "class_heritage", "extends_type_clause")
        decorators = [part for part in parts(node) if part.kind() == "decorator"]
        with self.generic(node.field("type_parameters")):
            for part in (heritage, node.field("type_parameters"), *decorators):
                self.visit(part)
            members = self._members(node.field("body"), (name,) if name and len(self.scopes) == 1 else None)
        makers = [member for member in members if member.name == "constructor"]
        bases = re.findall(r"(?:extends|implements|,)\s+([\w$.]+)", heritage.text()) if heritage else []
        if name:
            self.define(
                node,
                name,
                "interface" if node.kind() == "interface_declaration" else "class",
                members=members,
                parameters=makers[0].parameters if len(makers) == 1 else None,
                bases=tuple(tuple(base.split(".")) for base in bases),
                decorators=tuple(decorator.text()[1:].partition("(")[0] for decorator in decorators),
            )

    on_class = on_abstract_class_declaration = on_interface_declaration = on_class_declaration

    def _members(self, body: SgNode | None, this: Names | None) -> tuple[Definition, ...]:
        members: list[Definition] = []
        with self.scope(members):
            self.bind("this")
            for part in parts(body):
                name = field_text(part, "name").strip("'\"")
                words = {
                    word.text()
                    for word in part.children()
                    if word.is_leaf() or word.kind().endswith("modifier")
                } - {name}
                public = not name.startswith("#") and not words & {"private", "protected"}
                if name and part.field("parameters") and not words & {"get", "set"}:
                    own = "static" not in words
                    self.function(part, name, this if own else None, receiver=own, exported=public)
                else:
                    if name or part.kind() == "property_identifier":
                        self.define(part, name or part.text(), "variable", exported=public)
                    self.visit(part)
        return tuple(members)

    def on_enum_declaration(self, node: SgNode) -> None:
        self.define(node, field_text(node, "name"), "enum", members=self._members(node.field("body"), None))

    def on_type_alias_declaration(self, node: SgNode) -> None:
        with self.generic(node.field("type_parameters")):
            self.visit(node.field("type_parameters"))
            self._alias(node, field_text(node, "name"), node.field("value"))

    def _alias(self, node: SgNode, name: str, value: SgNode | None) -> None:
        if value and value.kind() == "object_type":
            self.define(node, name, "type", members=self._members(value, None))
            return
        callable_ = value is not None and value.kind() == "function_type"
        parameters = _parameters(parts(value.field("parameters"))) if value and callable_ else None
        self.define(node, name, "type", parameters=parameters, opaque=True)
        self.visit(value)

    def on_internal_module(self, node: SgNode) -> None:
        members: list[Definition] = []
        with self.scope(members) as scope:
            self.visit_children(node.field("body"))
            scope.bound.update(member.name for member in members)
        kind: Kind = "module"
        self.define(
            node, field_text(node, "name").partition(".")[0], kind, members=tuple(members), opaque=True
        )

    on_module = on_internal_module


def _parameters(written: list[SgNode]) -> tuple[Parameter, ...]:
    parameters = []
    for node in written:
        pattern, annotation = node.field("pattern") or node, compact(node.field("type")).lstrip(":")
        name = pattern.text().removeprefix("...")
        optional = node.kind() == "optional_parameter" or node.field("value") is not None
        if name != "this":
            parameters.append(
                Parameter(
                    "" if name[0] in "{[" else name,
                    "rest" if pattern.kind() == "rest_pattern" else "position",
                    optional,
                    annotation,
                )
            )
    return tuple(parameters)


def _body(node: SgNode | None) -> dict[str, Any]:
    if node is None:
        return {"body": "abstract"}
    statements = parts(node) if node.kind() == "statement_block" else [node]
    text = statements[0].text().rstrip(";") if len(statements) == 1 else ""
    body: Body = "code"
    if not statements or text == "return":
        body = "empty"
    elif text.startswith("throw ") and says_todo(text):
        body = "todo"
    elif text and is_literal(statements[0], _LITERAL):
        body = "constant"
    return shape(body, node)
