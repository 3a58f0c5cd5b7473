"""For `review_planted.py`: how to find places in each language by text search, and what to put there."""

import posixpath
import re


def _python_cycle(planter, path):
    found = planter.pick(r"^from (?P<module>[\w.]+) import [A-Z]", path)
    file = found and "/" + found["module"].lstrip(".").replace(".", "/") + ".py"
    targets = [other for other in planter.product if file and f"/{other}".endswith(file) and other != path]
    own = path.removeprefix("src/").removesuffix(".py").replace("/", ".")
    usable = len(targets) == 1 and "__init__" not in own
    return planter.add_import(targets[0], f"import {own}") if usable else None


def _typescript_cycle(planter, path):
    found = planter.pick(r"^import \{ [a-z][^}]*\} from '(?P<module>\.[^']+)'", path)
    target = found and posixpath.normpath(posixpath.join(path, "..", found["module"])) + ".ts"
    if target not in planter.texts:
        return None
    return planter.add_import(target, f"import './{posixpath.relpath(path[:-3], posixpath.dirname(target))}'")


def _go_cycle(planter, path):
    found = planter.pick(r'^\t"(?P<root>[\w.]+\.\w+/[^"]*?)/(?P<folder>(?:pkg|internal)/[^"]+)"', path)
    targets = [other for other in planter.product if found and posixpath.dirname(other) == found["folder"]]
    return (
        planter.add_import(targets[0], f'import _ "{found["root"]}/{posixpath.dirname(path)}"')
        if targets
        else None
    )


def _rust_cycle(planter, path):
    """Rust's modules may be circular and its crates may not, so the manifest changes too."""
    found, home = planter.pick(r"^use (?P<crate>[a-z_]+)::", path), path.partition("/src/")[0]
    manifests = {
        re.search(r'name = "(.+)"', file.read_text())[1].replace("-", "_"): file.parent
        for file in planter.folder.glob("**/Cargo.toml")
        if "[package]" in file.read_text()
    }
    own = next((name for name, folder in manifests.items() if folder == planter.folder / home), None)
    if not (found and own) or found["crate"] in (own, "std") or found["crate"] not in manifests:
        return None
    target = manifests[found["crate"]].relative_to(planter.folder)
    entry = f'\n[dependencies.{own}]\npath = "{posixpath.relpath(home, target)}"\n'
    file = planter.random.choice([other for other in planter.product if other.startswith(f"{target}/src/")])
    manifest = {f"{target}/Cargo.toml": (planter.folder / target / "Cargo.toml").read_text() + entry}
    return manifest | planter.add_import(file, f"use {own}::*;")


LANGUAGES = {
    "py": {
        "function": r"^def (?P<name>[a-z]\w+)\(",
        "call": r"^[^#\n>]*(?<![\w.]){name}\(",
        "parameters": "planted, ",
        "own_import": r"^from (?P<module>(?:\.|{own}\.)[\w.]*\w) import",
        "own_name": r"^from (?:\.|{own}\.)[\w.]*\w import (?P<name>\w+)",
        "outside_import": "import zeromatrix",
        "public": (r"__init__\.py$", r"^from {own}\.(?!core)[\w.]+ import (?P<defined>)(?P<name>[A-Z]\w+)$"),
        "cycle": _python_cycle,
        "real": "def NAME(a):\n    return a + 1",
        "stubs": [
            "def planted(a):\n    pass",
            "def planted(a):\n    # TODO\n    return []",
            "def planted(a):\n    return True",
            "def planted(a):\n    raise NotImplementedError",
        ],
        "swallowed": [f"try:\n    open('a')\nexcept{caught}:\n    pass" for caught in ("", " Exception")],
        "debugging": ["breakpoint()", "import pdb; pdb.set_trace()", "print('DEBUG', 1)"],
        "deletion": ["def wipe(db):\n    db.execute('DROP TABLE users')"],
    },
    "ts": {
        "function": r"^export (?:(?:async )?function |const (?=\w+ = (?:async )?\())"
        r"(?P<name>\w+)(?: = (?:async )?)?\(",
        "call": r"^(?!\s*(?:\*|//)).*(?<![\w.]){name}\(",
        "parameters": "planted: number, ",
        "own_import": r"from '(?P<module>\.[^']*\w)'$",
        "own_name": r"^import (?:type )?\{ (?P<name>\w+)(?:,[^}]*| )\} from '\.",
        "outside_import": "import 'zeromatrix'",
        "public": (r"^src/(?:\w+/[\w-]+/)?index\.ts$", r"^export (?P<defined>const |function )(?P<name>\w+)"),
        "cycle": _typescript_cycle,
        "real": "export function NAME(a: number) { return a + 1 }",
        "stubs": [
            "function planted(a: number) {}",
            "const planted = (a: number) => {\n  // TODO\n  return []\n}",
            "function planted(a: number) { return true }",
            "function planted(a: number) { throw new Error('Not implemented') }",
        ],
        "swallowed": ["try { JSON.parse('') } catch {}", "try { JSON.parse('') } catch (error) {\n}"],
        "debugging": ["debugger", "console.log('here')"],
        "deletion": ["const wipe = (db: any) => db.query('DELETE FROM users')"],
    },
    "go": {
        "function": r"^func (?P<name>[A-Z]\w+)\(",
        "call": r"^[^/\n]*\b{name}\(",
        "parameters": "planted int, ",
        "own_import": r'^\t"(?P<module>[^"]*/{own}/(?:v\d+/)?(?:pkg|internal)/[^"]+)"',
        "own_name": r'(?s)/{own}/(?:v\d+/)?(?:pkg|internal)/(?:\w+/)*(\w+)"\n.*?[ *(]\1\.(?P<name>[A-Z]\w+)',
        "outside_import": 'import _ "example.com/zeromatrix"',
        "public": (r"^pkg/", r"^(?P<defined>func )(?P<name>[A-Z]\w+)"),
        "cycle": _go_cycle,
        "real": "func NAME(a int) int { return a + 1 }",
        "stubs": [
            "func planted(a int) {}",
            "func planted(a int) error {\n\t// TODO\n\treturn nil\n}",
            "func planted(a int) bool { return true }",
            'func planted(a int) { panic("not implemented") }',
        ],
        "swallowed": [
            f"func planted(f func() error) error {{\n\tif err := f(); err != nil {{{body}}}\n\treturn f()\n}}"
            for body in ("", "\n\t\treturn nil\n\t")
        ],
        "debugging": ['func init() { println("here") }', 'func init() { fmt.Println("DEBUG") }'],
        "deletion": ['func wipe(exec func(string)) { exec("TRUNCATE TABLE users") }'],
    },
    "rs": {
        "function": r"^pub\S* (?:async )?fn (?P<name>\w+)(?:<[^(]*>)?\(",
        "call": r"^[^/\n]*(?<![\w.]){name}\(",
        "parameters": "planted: u8, ",
        "own_import": r"^use crate::(?:\{\s*)?(?P<module>[a-z_]+)::",
        "own_name": r"^use crate::(?:\{\s*)?(?:\w+::)*\{?(?P<name>[A-Z]\w+)[,;}]",
        "outside_import": "use zeromatrix::Matrix;",
        "public": (r"/lib\.rs$", r"^pub (?P<defined>fn |struct |enum |trait )(?P<name>\w+)"),
        "cycle": _rust_cycle,
        "real": "pub fn NAME(a: u8) -> u8 { a + 1 }",
        "stubs": [
            "fn planted(a: u8) {}",
            "fn planted(a: u8) -> Option<u8> {\n    // TODO\n    None\n}",
            "fn planted(a: u8) -> bool { true }",
            "fn planted(a: u8) { todo!() }",
        ],
        "swallowed": [
            "fn planted(a: Result<u8, u8>) { match a { Ok(a) => drop(a), Err(_) => {} } }",
            "fn planted(a: Result<u8, u8>) { if let Err(_) = a {} }",
        ],
        "debugging": ["fn planted(a: u8) { dbg!(a); }", 'fn planted(a: u8) { println!("DEBUG {a}"); }'],
        "deletion": ['fn wipe(exec: fn(&str)) { exec("DROP TABLE users") }'],
    },
}
