"""Reads what a nox session would install and run. The noxfile is never executed."""

import ast
import shlex
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from verifybot.languages.toolchains.vocabulary import (
    UNKNOWN_MARK,
    RunnerTask,
    TaskCall,
    option_values,
    split_at_dashes,
)

_FILE = "noxfile.py"
_MOST_CALLS = 50
_LONGEST = 2000


class _Unreadable(Exception):
    """What the session runs depends on something that only a run knows."""


class _Returned(Exception):
    pass


def nox_tasks(call: TaskCall) -> list[RunnerTask] | None:
    own, posargs = split_at_dashes(call.args)
    try:
        module = ast.parse(call.folder.text(_FILE))
    except (SyntaxError, ValueError, RecursionError):
        return None
    if {"--install-only", "--version", "--list", "-l"} & set(own):
        return []
    functions = {each.name: each for each in module.body if isinstance(each, ast.FunctionDef)}
    shared = _SessionReader(functions, {"session.posargs": posargs or [], "session.python": call.version})
    shared.read(each for each in module.body if _is_assignment(each))
    sessions = {
        str(settings.get("name", name)): (function, settings)
        for name, function in functions.items()
        if (settings := shared.settings(function)) is not None
    }
    named = (
        option_values(own, "-s", "-e", "--session", "--sessions") or call.env.get("NOXSESSION", "").split()
    )
    if tags := set(option_values(own, "-t", "--tags")):
        named = [name for name, (_, each) in sessions.items() if tags & set(_texts(each.get("tags")))]
    elif not named and "nox.options.sessions" in shared.names:
        named = _texts(shared.names["nox.options.sessions"])
    elif not named:
        named = [name for name, (_, settings) in sessions.items() if settings.get("default") is not False]
    tasks = []
    for asked in named:
        name = max(
            (each for each in sessions if f"{asked}-".startswith((f"{each}-", f"{each}("))),
            key=len,
            default="",
        )
        script = _SessionReader(functions, shared.names).script(sessions[name][0]) if name else None
        tasks.append(RunnerTask(call.folder.join(_FILE), name or asked, script))
    return tasks or None


def _is_assignment(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.AnnAssign) or (
        isinstance(statement, ast.Assign) and len(statement.targets) == 1
    )


def _texts(value: Any) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else [UNKNOWN_MARK]


def _is_known(value: Any) -> bool:
    return UNKNOWN_MARK not in repr(value)


class _SessionReader:
    """Follows plain statements. A value that it cannot work out is `UNKNOWN_MARK`."""

    def __init__(self, functions: dict[str, ast.FunctionDef], names: dict[str, Any]) -> None:
        self._functions, self.names = functions, dict(names)
        self._lines: list[str] = []
        self._calls = 0

    def settings(self, function: ast.FunctionDef) -> dict[str, Any] | None:
        """The arguments of its `@nox.session`; None if it is no session."""
        for decorator in function.decorator_list:
            call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
            if ast.unparse(call.func).endswith("session"):
                return {each.arg: self._value(each.value) for each in call.keywords if each.arg}
        return None

    def script(self, function: ast.FunctionDef) -> str | None:
        for call in (each for each in function.decorator_list if isinstance(each, ast.Call)):
            values = [self._value(each) for each in call.args]
            if ast.unparse(call.func).endswith("parametrize") and len(values) > 1 and values[1]:
                self.names[str(values[0])] = values[1][-1] if isinstance(values[1], list) else UNKNOWN_MARK
            self._install_groups(call)
        try:
            self._body(function)
        except (_Unreadable, RecursionError):
            return None
        return "\n".join(self._lines)

    def _install_groups(self, decorator: ast.Call) -> None:
        """nox-uv installs what the decorator names."""
        flags = [
            f"--{kind}={name}"
            for each in decorator.keywords
            for kind in ("group", "extra")
            if each.arg in (f"uv_{kind}s", f"uv_only_{kind}s")
            for name in _texts(self._value(each.value))
        ]
        self._lines += [shlex.join(["uv", "sync", *flags])] if flags else []

    def _body(self, function: ast.FunctionDef) -> None:
        self._calls += 1
        if self._calls > _MOST_CALLS:
            raise _Unreadable
        with suppress(_Returned):
            self.read(function.body)

    def read(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case (
                    ast.Assign(targets=[target], value=value)
                    | ast.AnnAssign(target=target, value=ast.expr() as value)
                ):
                    self.names[ast.unparse(target)] = self._value(value)
                case ast.AugAssign(target=target, op=op, value=value):
                    self.names[ast.unparse(target)] = self._value(ast.BinOp(target, op, value))
                case ast.Expr(value=ast.Call() as call):
                    self._call(call)
                case ast.If(test=test) if _is_known(holds := self._value(test)):
                    self.read(statement.body if holds else statement.orelse)
                case ast.Try():
                    self.read([*statement.body, *statement.finalbody])
                case ast.Return():
                    raise _Returned
                case _:
                    self._pass_over(statement)

    def _pass_over(self, statement: ast.stmt) -> None:
        """A branch or a loop that cannot be decided. It must run nothing, and what it sets is unknown."""
        for node in ast.walk(statement):
            called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
            if called.endswith(".run") or called in self._functions:
                raise _Unreadable
            if called.endswith(".install"):
                self._lines.append(f"pip install {UNKNOWN_MARK}")
            elif called.endswith((".append", ".extend")):
                self.names[called.rpartition(".")[0]] = UNKNOWN_MARK
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.names[node.id] = UNKNOWN_MARK

    def _call(self, call: ast.Call) -> None:
        owner, _, method = ast.unparse(call.func).rpartition(".")
        values = self._value(ast.List(call.args))
        if not owner and method in self._functions:
            function = self._functions[method]
            names = [each.arg for each in function.args.args]
            defaults = map(self._value, reversed(function.args.defaults))
            self.names |= dict(zip(reversed(names), defaults, strict=False)) | dict(
                zip(names, values, strict=False)
            )
            self.names |= {function.args.vararg.arg: values[len(names) :]} if function.args.vararg else {}
            self.names |= {each.arg: self._value(each.value) for each in call.keywords if each.arg}
            self._body(function)
        elif method in ("append", "extend") and isinstance(self.names.get(owner), list) and values:
            self.names[owner] = [*self.names[owner], *(values if method == "append" else _texts(values[0]))]
        elif method == "notify" and _texts(values)[:1] and str(values[0]) in self._functions:
            self._body(self._functions[values[0]])
        elif (
            method in ("install", "run", "run_install", "run_always", "chdir", "cd") and owner != "subprocess"
        ):
            start = {"install": ["pip", "install"], "chdir": ["cd"], "cd": ["cd"]}.get(method, [])
            env = next((self._value(each.value) for each in call.keywords if each.arg == "env"), None)
            pairs = env.items() if isinstance(env, dict) and method == "run" else ()
            self._lines += [f"export {n}={shlex.quote(str(v))}" for n, v in pairs if str(n).isidentifier()]
            self._lines.append(shlex.join([*start, *_texts(values)]))

    def _value(self, node: ast.expr) -> Any:
        value = self._worked_out(node)
        return UNKNOWN_MARK if len(repr(value)) > _LONGEST else value

    def _worked_out(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.List(elts=items) | ast.Tuple(elts=items):
                parts = (
                    _texts(self._value(e.value)) if isinstance(e, ast.Starred) else [self._value(e)]
                    for e in items
                )
                return [item for part in parts for item in part]
            case ast.Dict(keys=keys, values=values):
                return {str(self._value(k)): self._value(v) for k, v in zip(keys, values, strict=True) if k}
            case ast.JoinedStr(values=values):
                return "".join(str(self._value(each)) for each in values)
            case ast.FormattedValue(value=inner):
                return self._value(inner)
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                one, other = self._value(left), self._value(right)
                return (
                    one + other if type(one) is type(other) and isinstance(one, str | list) else UNKNOWN_MARK
                )
        return self._decided(node)

    def _decided(self, node: ast.expr) -> Any:
        match node:
            case ast.BoolOp(op=op, values=values):
                found = [self._value(each) for each in values]
                return next(
                    (v for v in found if not _is_known(v) or bool(v) == isinstance(op, ast.Or)), found[-1]
                )
            case ast.IfExp(test=test) if _is_known(holds := self._value(test)):
                return self._value(node.body if holds else node.orelse)
            case ast.UnaryOp(op=ast.Not(), operand=operand) if _is_known(holds := self._value(operand)):
                return not holds
            case ast.Compare(left=left, ops=[op], comparators=[right]):
                return _compared(self._value(left), op, self._value(right))
            case ast.Call(func=ast.Attribute(attr="dependency_groups"), args=[_, *groups]):
                return [f"--group={self._value(group)}" for group in groups]
            case ast.Attribute(attr="posargs" | "python" as name):
                return self.names[f"session.{name}"]
        return self.names.get(ast.unparse(node), UNKNOWN_MARK)


def _compared(left: Any, operator: ast.cmpop, right: Any) -> Any:
    if _is_known([left, right]) and isinstance(operator, ast.Eq | ast.NotEq):
        return (left == right) == isinstance(operator, ast.Eq)
    if (
        _is_known([left, right])
        and isinstance(operator, ast.In | ast.NotIn)
        and isinstance(right, list | str)
    ):
        return (str(left) in right) == isinstance(operator, ast.In)
    return UNKNOWN_MARK
