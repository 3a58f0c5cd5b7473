"""Rust. Macros are not expanded: one that stands where items do makes its module or `impl` opaque."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

from ast_grep_py import SgNode

from verifybot.syntax.outline import (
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
from verifybot.syntax.readers.base import Reader, shape
from verifybot.syntax.readers.nodes import child, compact, field_text, parse_tree, parts

_LITERAL = r"""true|false|None|\(\)|-?[\d._]+|"[^"]*"(?:\.\w+\(\))?|(?:Vec|String)::new\(\)|vec!\[\]"""
_TAKES_EXPRESSIONS = re.compile(r"(?:debug_)?assert(?:_eq|_ne)?|e?print(?:ln)?|write(?:ln)?|format|vec|dbg")
_HARMLESS = re.compile(
    r"(?:cfg|derive|doc|allow|expect|warn|deny|inline|must_use|deprecated|repr|non_exhaustive|test|path|cold"
    r"|track_caller|macro_use|macro_export|rustfmt|serde|async_trait|(?:tracing::)?instrument)\b"
)
_KINDS: dict[str, Kind] = {
    "struct_item": "class",
    "union_item": "class",
    "enum_item": "enum",
    "type_item": "type",
    "associated_type": "type",
    "const_item": "variable",
    "static_item": "variable",
}


def read(text: str, grammar: str) -> Outline:
    reader = _Rust()
    opaque = reader.items(parse_tree(text, grammar))
    return reader.outline(opaque=opaque, conditional="#![cfg(" in text)


class _Rust(Reader):
    NAMES = frozenset({"identifier", "type_identifier", "self", "super", "crate"})
    LINKS: ClassVar = {
        "scoped_identifier": ("path", "name"),
        "scoped_type_identifier": ("path", "name"),
        "generic_function": ("function", ""),
    }

    on_visibility_modifier = on_lifetime = on_label = on_attribute_item = on_inner_attribute_item = (
        Reader.skip
    )
    attributes: Names = ()
    """Those of the item being read."""
    self_type: Names | None = None

    def items(self, node: SgNode | None) -> bool:
        """Visits a list of items or statements. Returns whether a macro may have added to it."""
        attributes: list[str] = []
        opaque = False
        for part in parts(node):
            if part.kind() == "attribute_item":
                attributes.append(compact(parts(part)[0]))
                continue
            self.attributes, attributes = tuple(attributes), []
            opaque |= (
                parts(part)[0] if part.kind() == "expression_statement" else part
            ).kind() == "macro_invocation"
            with self.guard(any(re.match(r"cfg\((?!test\))", attribute) for attribute in self.attributes)):
                self.visit(part)
        return opaque

    def on_block(self, node: SgNode) -> None:
        imports = len(self.imports)
        with self.scope() as scope:
            self.items(node)
            for at, item in enumerate(self.imports[imports:], imports):
                if item.module.partition("::")[0] in scope.bound:
                    self.imports[at] = item._replace(guarded=True)
                if item.name == "*":  # it may hide any name
                    scope.references = [reference._replace(guarded=True) for reference in scope.references]

    def _define(self, node: SgNode, name: str, kind: Kind, attributes: Names, **more: Any) -> None:
        more["opaque"] = more.get("opaque") or not all(map(_HARMLESS.match, attributes))
        public = child(node, "visibility_modifier") is not None or "macro_export" in attributes
        self.define(node, name.removeprefix("r#"), kind, exported=public, decorators=attributes, **more)

    def on_use_declaration(self, node: SgNode) -> None:
        public = child(node, "visibility_modifier") is not None
        for item, path, alias in _use_tree(node.field("argument") or node, ()):
            *module, name = path if len(path) > 1 else (*path, "")
            self.add_import(
                item, "::".join(module), name, "" if name == "*" else alias or path[-1], exported=public
            )

    def on_extern_crate_declaration(self, node: SgNode) -> None:
        name = field_text(node, "name")
        self.add_import(
            node,
            "crate" if name == "self" else f"::{name}",
            "",
            field_text(node, "alias") or name,
            exported=True,
        )

    def on_mod_item(self, node: SgNode) -> None:
        name, body, attributes, around = (
            field_text(node, "name"),
            node.field("body"),
            self.attributes,
            self.modules,
        )
        members: list[Definition] = []
        self.modules = (*around, name.removeprefix("r#"))
        with self.scope(members):
            opaque = self.items(body)
        self.modules = around
        self._define(
            node,
            name,
            "module",
            attributes,
            members=tuple(members),
            opaque=opaque,
            body="code" if body else "abstract",
        )

    def on_foreign_mod_item(self, node: SgNode) -> None:
        self.items(node.field("body"))

    def on_macro_definition(self, node: SgNode) -> None:
        self._define(node, field_text(node, "name"), "macro", self.attributes)

    def on_struct_item(self, node: SgNode) -> None:
        attributes, members = self.attributes, list[Definition]()
        with self.scope(members):
            self._visit_apart_from(node, "name")
        required = node.kind() == "associated_type" or (
            node.kind() == "const_item" and not node.field("value")
        )
        body = "abstract" if required else "code"
        self._define(
            node, field_text(node, "name"), _KINDS[node.kind()], attributes, members=tuple(members), body=body
        )

    on_union_item = on_enum_item = on_type_item = on_associated_type = on_const_item = on_static_item = (
        on_struct_item
    )

    def on_enum_variant(self, node: SgNode) -> None:
        self._define(node, field_text(node, "name"), "variable", ())
        with self.scope([]):
            self._visit_apart_from(node, "name")

    on_field_declaration = on_enum_variant

    def on_type_parameter(self, node: SgNode) -> None:
        self.bind(field_text(node, "name"))
        self._visit_apart_from(node, "name")

    on_const_parameter = on_type_parameter

    def _visit_apart_from(self, node: SgNode, *fields: str) -> None:
        left_out = [node.field(name) for name in fields]
        for part in parts(node):
            if not any(other is not None and part == other for other in left_out):
                self.visit(part)

    def on_impl_item(self, node: SgNode) -> None:
        attributes, members, before = self.attributes, list[Definition](), self.self_type
        own, trait = self._type(node.field("type") or node.field("name")), self._type(node.field("trait"))
        self.self_type = own
        with self.scope(members):
            self._visit_apart_from(node, "name", "body")
            opaque = self.items(node.field("body")) or child(node, "!") is not None
        self.self_type = before
        kind: Kind = "impl" if node.kind() == "impl_item" else "interface"
        if kind == "interface" or not self.in_function:
            name = own[-1] if own else compact(node.field("type"))
            bases = (trait,) if trait else ()
            self._define(node, name, kind, attributes, members=tuple(members), bases=bases, opaque=opaque)

    on_trait_item = on_impl_item

    def on_function_item(self, node: SgNode) -> None:
        attributes = self.attributes
        written = [part for part in parts(node.field("parameters")) if part.kind() != "attribute_item"]
        receiver = bool(written) and (written[0].field("pattern") or written[0]).text().endswith("self")
        with self.scope() as scope:
            self.bind("self.", self.self_type if receiver else None)
            self._visit_apart_from(node, "name")
        self._define(
            node,
            field_text(node, "name"),
            "function",
            attributes,
            parameters=tuple(map(_parameter, written[receiver:])),
            receiver=receiver,
            opaque="#[cfg" in field_text(node, "parameters"),
            locals=tuple(sorted(scope.within - {"self."})),
            **_body(node.field("body")),
        )

    on_function_signature_item = on_function_item
    on_closure_expression = Reader.visit_scoped

    def on_parameter(self, node: SgNode) -> None:
        pattern = node.field("pattern")
        if pattern and pattern.kind() == "identifier":
            self.bind(f"{pattern.text()}.", self._type(node.field("type")))
            self.bind(pattern.text())
        else:
            self._bind_pattern(pattern)
        self._visit_apart_from(node, "pattern")

    on_let_declaration = on_let_condition = on_for_expression = on_parameter

    def on_closure_parameters(self, node: SgNode) -> None:
        for part in parts(node):
            (self.visit if part.kind() == "parameter" else self._bind_pattern)(part)

    def on_match_arm(self, node: SgNode) -> None:
        if re.fullmatch(r"Err\(_\w*\)=>(?:\{\}|\(\)),?", compact(node)):
            self.marks.append(Mark("swallowed", self.line(node)))
        with self.scope():
            pattern = node.field("pattern") or node
            self._bind_pattern(pattern.child(0))
            self.visit(pattern.field("condition"))
            self.visit(node.field("value"))

    def on_if_expression(self, node: SgNode) -> None:
        if (
            re.match(r"let Err\(_\w*\)", field_text(node, "condition"))
            and compact(node.field("consequence")) == "{}"
        ):
            self.marks.append(Mark("swallowed", self.line(node)))
        self.visit_scoped(node)

    def _bind_pattern(self, node: SgNode | None) -> None:
        if node is None:
            return
        if node.kind() in ("identifier", "shorthand_field_identifier") and not node.text()[0].isupper():
            self.bind(node.text())
            self.bind(f"{node.text()}.")
        elif self.names(node):
            self.refer(node)
        else:
            for part in parts(node):
                self._bind_pattern(part)

    def on_call_expression(self, node: SgNode) -> None:
        function, given = parts(node)
        items = parts(given)
        arguments = None if child(given, "attribute_item") else Arguments(len(items))
        value = function.field("value") if function.kind() == "field_expression" else None
        if value and value.kind() in ("identifier", "self"):
            # The dot keeps the value `a.b()` apart from the module `a::b()`.
            self.add_reference(
                (f"{value.text()}.", field_text(function, "field")), self.line(node), arguments
            )
            self.visit(value)
        else:
            self.refer(function, arguments)
        self.visit(given)

    def add_reference(self, names: Names, line: int, arguments: Arguments | None = None) -> None:
        if names[0] == "Self" and self.self_type and len(names) > 1:
            names = (*self.self_type, *names[1:])
        if names != ("self",):
            super().add_reference(tuple(name.removeprefix("r#") for name in names), line, arguments)

    def on_macro_invocation(self, node: SgNode) -> None:
        name, tokens = field_text(node, "macro"), parts(node)[-1]
        self.add_reference((*f"{name}!".split("::"),), self.line(node), Arguments(0, (), True))
        if _TAKES_EXPRESSIONS.fullmatch(name) and re.search(r"::|\w\(", tokens.text()):
            try:
                inside = parse_tree(f"const _: _ = [{tokens.text()[1:-1]}];", "rust")
            except Unparsed:
                return
            before, self.offset = self.offset, self.line(tokens)
            self.visit(parts(inside)[0].field("value"))
            self.offset = before

    def _type(self, node: SgNode | None) -> Names | None:
        while node and node.kind() in ("reference_type", "generic_type"):
            node = node.field("type")
        return self.names(node)


def _use_tree(node: SgNode, prefix: Names) -> Iterator[tuple[SgNode, Names, str]]:
    """Each leaf of a `use`, with its whole path and its alias."""
    if node.kind() in ("use_list", "scoped_use_list"):
        path = (*prefix, *_split(node.field("path")))
        for part in parts(node.field("list") or node):
            yield from _use_tree(part, path)
    else:
        path = _split(node.field("path") if node.kind() == "use_as_clause" else node)
        yield node, prefix if prefix and path == ("self",) else (*prefix, *path), field_text(node, "alias")


def _split(node: SgNode | None) -> Names:
    return tuple(compact(node).replace("r#", "").split("::")) if node else ()


def _parameter(node: SgNode) -> Parameter:
    name = field_text(node, "pattern")
    passing: Any = "rest" if node.kind() == "variadic_parameter" else "position"
    return Parameter(name if name.isidentifier() else "", passing, False, compact(node.field("type")))


def _body(node: SgNode | None) -> dict[str, Any]:
    if node is None:
        return {"body": "abstract"}
    statements = parts(node)
    text = statements[0].text().rstrip(";").removeprefix("return ") if len(statements) == 1 else ""
    body: Body = "code"
    if not statements:
        body = "empty"
    elif text.startswith(("todo!", "unimplemented!")):
        body = "todo"
    elif re.fullmatch(rf"{_LITERAL}|(?:Ok|Some)\((?:{_LITERAL})\)", text):
        body = "constant"
    return shape(body, node)
