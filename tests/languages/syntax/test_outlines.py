"""One file at a time: what each language's outline holds."""

import json
import random
from textwrap import dedent

import pytest

from verifybot.languages.syntax import Outline, Unparsed, parse, parse_signature, show, stubs

SAMPLES = {
    "cart.py": '''
        """def in_a_string(): pass"""
        from .money import Price as Price, _round
        # def in_a_comment(): pass
        LIMIT = 3
        def total(items, /, tax=0, *more, strict, **options):
            return sum(items)
        class Cart:
            def __init__(self, owner): self.owner = owner
            def add(self, item): return total([item], strict=True)
        def _private(): ...
    ''',
    "cart.ts": """
        // export function inAComment() {}
        const text = "export function inAString() {}"
        export { Price } from './money'
        export const LIMIT = 3
        export function total(this: void, items: number[], tax = 0, ...more: number[]) { return items }
        export class Cart {
          constructor(private owner: string) {}
          add(item: number) { return total([item]) }
        }
        export interface Overloads {
          <T>(a: T): T[]
          <T>(a: T, b: T): T[]
        }
        export type * from './kinds'
        export { text as label }
        export default () => 1
        let nodes: import('./kinds').Node[] = load<typeof import('./kinds')>()
    """,
    "cart.js": """
        const { round } = require('./money')
        function total(items, { tax } = {}) { return round(items) }
        class Cart { add(item) { return <b>{item}</b> } }
        module.exports = { total, Cart, LIMIT: 3 }
    """,
    "cart.go": """
        package cart
        // func InAComment() {}
        const Limit, hidden = 3, ``
        func Total(items, taxes []int, more ...int) int { return len(items) }
        type Cart struct{ Owner string }
        func (c *Cart) Add(item int) { Total(nil, nil) }
    """,
    "cart.rs": """
        pub use crate::money::{Price, round as rounded};
        // pub fn in_a_comment() {}
        pub const LIMIT: u8 = 3;
        pub fn total(items: &[u8], (a, b): (u8, u8)) -> u8 { a + b }
        pub struct Cart { owner: String }
        impl Cart { pub fn add(&mut self, item: u8) { assert_eq!(total(&[item], (1, 2)), 3); } }
        fn private() { r""; }
    """,
    "cart.md": "---\ntitle: no\n---\n# Cart #\n\nTotals\n------\n```\n# in a fence\n```\n",
    "cart.json": '{\n  // a comment\n  "cart": {"owner": "a//b"},\n  "limit": 3,\n}\n',
    "cart.yaml": "cart:\n  owner: !env USER\n# no: 1\n'limit': 3\n",
}


def outline(path, text=None):
    return parse(path, dedent(text or SAMPLES[path]).lstrip("\n").encode())


@pytest.mark.parametrize(
    ("path", "exports"),
    [
        ("cart.py", {"Price": 2, "LIMIT": 4, "total": 5, "Cart": 7}),
        (
            "cart.ts",
            {"Price": 3, "LIMIT": 4, "total": 5, "Cart": 6, "Overloads": 10, "label": 15, "default": 16},
        ),
        ("cart.js", {"total": 2, "Cart": 3, "LIMIT": 4}),
        ("cart.go", {"Limit": 3, "Total": 4, "Cart": 5}),
        ("cart.rs", {"Price": 1, "rounded": 1, "LIMIT": 3, "total": 4, "Cart": 5}),
        ("cart.md", {"Cart": 4, "Totals": 6}),
        ("cart.json", {"cart": 3, "limit": 4}),
        ("cart.yaml", {"cart": 1, "limit": 4}),
    ],
)
def test_exports_come_from_parsing_and_not_from_comments_or_strings(path, exports):
    assert outline(path).exports() == exports


@pytest.mark.parametrize(
    ("path", "name", "shown"),
    [
        ("cart.py", "total", "(items, tax?, *more, strict, **options)"),
        ("cart.py", "Cart", "(owner)"),
        ("cart.ts", "total", "(items, tax?, *more)"),
        ("cart.ts", "Cart", "(owner)"),
        ("cart.js", "total", "(items, _?)"),
        ("cart.go", "Total", "(items, taxes, *more)"),
        ("cart.rs", "total", "(items, (u8,u8))"),
    ],
)
def test_parameters(path, name, shown):
    assert show(outline(path).named(name)[0].parameters) == shown


@pytest.mark.parametrize("path", ["cart.py", "cart.ts", "cart.go", "cart.rs"])
def test_methods_and_their_calls(path):
    found = outline(path)
    [method] = [definition for _, definition in found.walk() if definition.name.lower() == "add"]
    assert (method.receiver, show(method.parameters)) == (True, "(item)")
    assert [r.line for r in found.references if r.arguments and r.names[0].lower() == "total"] == [
        method.line
    ]


@pytest.mark.parametrize("path", SAMPLES)
def test_an_outline_survives_the_store_and_the_ways_files_are_saved(path):
    clean, text = outline(path), dedent(SAMPLES[path]).lstrip("\n")
    assert Outline.from_json(json.loads(json.dumps(clean.to_json()))) == clean
    for saved in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.rstrip().encode(),
    ):
        assert parse(path, saved).exports() == clean.exports()


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("a.py", b"x = 1\ndef broken(:\n", "line 2"),
        ("a.ts", b"export function f() {\n", "does not parse"),
        ("a.go", b"package a\nfunc (\n", "does not parse"),
        ("a.rs", b"fn f() { let a = 1 let b = 2; }", "line 1"),
        ("a.json", b'{"a": }', "line 1"),
        ("a.py", b"#" * (2 << 20), "limit of 1 MiB"),
        ("a.js", b"f(" * 3000 + b")" * 3000, "nested too deeply"),
        ("a.java", b"class A {}", "no parser"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_says_why(path, content, reason):
    with pytest.raises(Unparsed, match=reason):
        parse(path, content)


@pytest.mark.parametrize("path", SAMPLES)
def test_damaged_source_gives_an_outline_or_a_reason(path):
    generator, text = random.Random(7), dedent(SAMPLES[path])
    read = 0
    for _ in range(300):
        start, other = generator.randrange(len(text)), generator.randrange(len(text))
        damaged = (
            text[:start]
            + text[other : other + generator.randrange(6)]
            + text[start + generator.randrange(9) :]
        )
        try:
            found = parse(path, damaged.encode())
        except Unparsed:
            continue
        read += 1
        assert all(1 <= d.line <= d.end_line <= damaged.count("\n") + 2 for _, d in found.walk())
    assert read > 20


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("def write_rows(invoices, stream) -> int", "a.py", ("write_rows", "(invoices, stream)")),
        ("`write_rows(invoices, stream=None)`", "a.py", ("write_rows", "(invoices, stream?)")),
        ("class Cart", "a.py", ("Cart", None)),
        ("(a: string, b?: number) => Promise<void>", "a.ts", ("_", "(a, b?)")),
        ("export async function login(user: User): Promise<Session>;", "a.ts", ("login", "(user)")),
        ("login(user: User): Session", "a.ts", ("login", "(user)")),
        ("interface Session { id: string }", "a.ts", ("Session", None)),
        ("func (s *Store) Get(key string) (Item, error)", "a.go", ("Get", "(key)")),
        ("func(string, int) error", "a.go", ("_", "(string, int)")),
        ("pub fn load(path: &Path) -> Result<Config>", "a.rs", ("load", "(path)")),
        ("Returns the total of a cart", "a.py", None),
        ("返回购物车的总价", "a.ts", None),
        ("Promise<Session>", "a.ts", None),
        ("anything", "a.md", None),
    ],
)
def test_a_lone_signature(text, path, expected):
    found = parse_signature(text, path)
    assert (found and (found.name, found.parameters and show(found.parameters))) == expected


STUBS = {
    "a.py": """
        def todo(a): raise NotImplementedError
        def hollow(a): pass
        def constant(a): return 42
        def explained(a):
            # Nothing needs flushing here.
            pass
        def noop(a): pass
        class Shape(Protocol):
            def area(self): ...
        class Base:
            @abstractmethod
            def run(self): pass
            def load(self): raise NotImplementedError
            def on_start(self, event): pass
        @overload
        def real(a: int): ...
    """,
    "a.ts": """
        function todo(a) { throw new Error('Not implemented') }
        const hollow = (a) => {}
        function constant(a) { return 42 }
        function overload(a: number): void
        abstract class Base { abstract run(): void; constructor(private a) {} }
    """,
    "a.go": """
        package a
        func todo(a int) int {
            return 0 // TODO
        }
        func hollow(a int) {}
        func constant(a int) (int, error) { return 42, nil }
        func (k Kind) String() string { return "kind" }
    """,
    "a.rs": """
        fn todo(a: u8) { todo!() }
        fn hollow(a: u8) {}
        fn constant(a: u8) -> Result<u8> { Ok(42) }
        trait Hook { fn required(&self); fn optional(&self, a: u8) {} }
        #[cfg(test)]
        mod tests { fn double(a: u8) { unimplemented!() } }
    """,
}


@pytest.mark.parametrize("path", STUBS)
def test_stubs_are_told_from_bodies_that_are_meant_to_be_bare(path):
    likely = [(stub.name, stub.definition.body) for stub in stubs(outline(path, STUBS[path])) if stub.likely]
    assert likely == [("todo", "todo"), ("hollow", "empty"), ("constant", "constant")]


def test_javascript_tests_are_definitions_that_hold_their_assertions():
    found = outline(
        "a.test.js", "describe('cart', () => {\n  it('adds', () => {\n    expect(1).toBe(1)\n  })\n})"
    )
    assert [definition[:4] for definition in found.definitions] == [
        ("cart", "group", 1, 5),
        ("adds", "test", 2, 4),
    ]
    assert [r.line for r in found.references if r.names == ("expect",)] == [3]


@pytest.mark.parametrize("path", [path for path in SAMPLES if not path.endswith(".md")])
def test_a_long_line_moves_nothing(path):
    first, rest = dedent(SAMPLES[path]).lstrip("\n").split("\n", 1)
    assert parse(path, f"{first}{' ' * 5000}\n{rest}".encode()) == outline(path)
