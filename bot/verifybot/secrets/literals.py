"""Finds literals given to names such as `password` or `apiKey`, in any language's syntax."""

import re
from functools import lru_cache, partial
from typing import Literal

from verifybot.secrets.types import Detector, Secret
from verifybot.secrets.values import is_chosen, is_phrase, is_random, is_stand_in, is_uuid, typed_doubt, words

_ANCHORS = ("pass", "pwd", "secret", "token", "key", "auth", "credential", "identified by")
_WRAPPER = (
    rb"(?:\[\]byte|String::from|Secret(?:Str|::new)?|Buffer\.from|new[ ]TextEncoder\(\)\.encode)\("
    rb"|Field\((?:default=)?"
)
_ASSIGNMENT = re.compile(
    rb"""(?x) (?P<rest>[\w.-]{0,40}+) (?P<close>\\{0,3}["'`])? (?:\]|\[\d*\])?
    (?: (?P<named> (?:[ \t]+|,?[ \t]*\r?\n[ \t]*|,[ ]?) "?[Vv]alue"? [ ]?[:=][ ]? | </key>\s{0,40}<string>
                 | (?<=")[ ]\{\r?\n (?:[^{}\n]{0,200}+\n){0,4}? [ \t]*+default[ ]*+=[ ]?(?=") )
      | (?P<tag>>) (?=[^<\n]{6,500}</)
      | (?: :[ ]?[&\w][\w.<>\[\]?|' ]{1,24}? | [ ](?:string|As[ ]String) ) [ ]?=[ ]?(?=\w?["'`]|%(wrapper)b)
      | [ \t]{0,40}+ (?P<sign> :[-=](?!-) | => | <- | \?= | [!=]==? | [:=] ) [ \t]{0,40}+
        (?: \(?\r?\n[ \t]{0,40}+ (?=["'][^\n]{6,500}["'][,;)]?\r?\n) | [>|]-?\r?\n[ ]{1,40}+ )?
      | (?P<loose> \)?[ ](?:\|\||\?\?|\?:|or)[ ] | \)\.unwrap_or\( | ,[ ]?(?:default=)?
                 | \( | [ \t]{1,40}+ ) )
    (?: (?:%(wrapper)b|[bru@LN])? (?P<quote>\\{0,3}["'`]|&quot;) (?:["']{2})?
        (?P<quoted>(?:(?!(?P=quote) | "[,:}\]>] | </ )[^\r\n]){6,500}+) (?P=quote)  # in one JSON or XML text
      | (?P<bare>[^\s"'`<>,;\\()\[\]{}]{6,500}+) (?![(\[{])
      | (?P<odd>[^\s"'`<>\\]{10,200}+) (?=\r?\n|\Z) )"""
    % {b"wrapper": _WRAPPER}
)
_NAME_START = re.compile(rb"[\w.-]{0,60}")

_Kind = Literal["password", "secret", "key", "vague"]
_KINDS: dict[str, _Kind] = {
    "password": "password", "passwd": "password", "passphrase": "password", "pwd": "password",
    "pass": "password", "secret": "secret", "token": "key", "credential": "key", "credentials": "key",
    "auth": "key", "authorization": "key", "key": "vague",
}  # fmt: skip


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SECRET_KEYS = _set(
    "api secret access private priv auth encryption encrypt signing sign master license licence app aes "
    "application client account subscription service consumer admin hmac jwt crypto deploy shared preshared"
)
_NOT_PLAIN = _set("hashed encrypted fake mock dummy example sample invalid wrong existing render compiler")
_NOT_SECRET_BEFORE = _NOT_PLAIN | _set(
    "public pub publishable site cache primary foreign sort partition idempotency storage object gpg pgp "
    "host hash page next continuation sync cursor csrf xsrf row file search anon verification socket s"
)
_NOT_SECRET_AFTER = _set(
    "id ids name names url uri path file dir hash hashed digest sha md fingerprint checksum arn ref type "
    "field header prefix suffix pattern regex re chars charset alphabet characters address addr contract "
    "length len version endpoint param format error message placeholder hint title icon etag uuid guid salt "
    "encrypted public pub example sample algorithm method mode class selector label verifier"
)
_NEUTRAL_AFTER = _set("prod production live staging dev value val str string plain text base default")
_RUN_TOGETHER = "db pg my user root store key smtp ssh require"
"""With `_SECRET_KEYS`, what is often written with no break before the word, as in `PGPASSWORD`."""


@lru_cache(maxsize=4096)
def _kind(name: str) -> _Kind | None:
    """What a name says that it holds. A `vague` one, such as `key`, is usually no secret."""
    prefixes = "|".join(sorted(_set(_RUN_TOGETHER) | _SECRET_KEYS))
    name = re.sub(rf"(?i)(?<![a-z])({prefixes})(pass|pwd|secret|token|key)", r"\1_\2", name)
    parts = [word for word in words(name) if not word.isdigit()]
    at = max((index for index, word in enumerate(parts) if word in _KINDS), default=None)
    if at is None:
        return None
    before, kind, after = parts[:at], _KINDS[parts[at]], parts[at + 1 :]
    # `CACHE_KEY` is no secret, but `CACHE_PASSWORD` and `STORAGE_ACCESS_KEY` are.
    qualifier = before[-1] if before else ""
    harmless = _NOT_SECRET_BEFORE if kind in ("key", "vague") else _NOT_PLAIN
    if qualifier in harmless or "public" in before or not _NOT_SECRET_AFTER.isdisjoint(after):
        return None
    if kind == "vague" and qualifier and (qualifier in _SECRET_KEYS or name.isupper()):
        kind = "secret" if qualifier == "secret" else "key"
    if _NEUTRAL_AFTER.issuperset(after):
        return kind
    return "key" if kind != "vague" and parts[at] != "auth" and len(after) == 1 else None


def _doubt(kind: _Kind, name: str, value: str) -> str | None:
    """Why the value may be no secret: empty for no reason, None if it is surely none."""
    if is_stand_in(value) or re.match(r"eyJ[\w-]+\.eyJ", value):  # JSON Web Tokens have their own rule
        return None
    if typed := typed_doubt(value):
        return None if kind == "vague" else typed
    if is_random(value, 12 if re.fullmatch(r"\w*[A-Z]\w*\d\w*[a-z]\w*", value[:16]) else 16):
        return _doubt_of_random(kind, name, value)
    if kind == "password":
        return "" if is_chosen(value) or is_phrase(value) else None
    if kind == "secret" or (kind == "key" and re.search("(?i)api.?(?:key|token)$", name)):
        names_one = re.fullmatch(r"[a-z_.:/-]+\d{0,2}", value)  # `secret: tls-cert-2` is kept elsewhere
        return "" if len(value) >= 8 and is_chosen(value) and not names_one else None
    return None


def _doubt_of_random(kind: _Kind, name: str, value: str) -> str | None:
    if kind != "vague":
        # `requestToken` holds an id, and `SNYK_TOKEN` a secret.
        is_id = (
            is_uuid(value) and not name.isupper() and not re.search("(?i)api|secret|pass|auth|access", name)
        )
        return ("it may be an id" if len(words(name)) > 1 else None) if is_id else ""
    # Under `key` or `mapsKey`, a hash or a UUID is an id, and a name or a path has more punctuation.
    mixed = value not in (value.lower(), value.upper()) and re.search(r"\d", value)
    if not mixed or not re.fullmatch(r"[\w+/-]{24,}={0,2}", value):
        return None
    return "" if len(words(name)) > 1 else "its name does not say that it is secret"


def _doubt_of_words(kind: _Kind, value: str) -> str | None:
    """For a literal of letters or digits alone. A capitalised word is a label, and `userPassword` a name."""
    if kind not in ("password", "secret") or is_stand_in(value) or re.search("(?i)pass|pwd|^secret", value):
        return None
    if re.fullmatch(r"[a-z]{11,}", value):
        return ""
    weak = kind == "password" and re.fullmatch(r"[a-z]{7,}|\d{6,}|(?:[A-Z][a-z]+){3,}", value)
    return "it may be a name and no password" if weak else None


def _literal(in_code: bool, text: bytes, start: int, end: int) -> Secret | None:
    match = _ASSIGNMENT.match(text, end)
    if not match:
        return None
    at, raw = _value(match, in_code, text[max(0, start - 80) : start])
    if not raw:
        return None
    value = raw.decode(errors="replace")
    lead = _NAME_START.match(text[max(0, start - 60) : start][::-1])
    assert lead
    name = text[start - lead.end() : match.end("rest")].decode()
    kind = "password" if name.lower() == "identified by" else _kind(name)
    if kind is None or not _is_given(match, name, text[max(0, start - 100) : start - lead.end()]):
        return None
    doubt = _doubt(kind, name, value)
    if doubt is None and match["quoted"] and match["sign"] in (b"=", b":="):
        doubt = _doubt_of_words(kind, value)
    if doubt is None or (match["bare"] and in_code and not _is_text_in_code(match, value)):
        return None
    rule = "password" if kind == "password" else "key" if re.search("(?i)key|secret|api", name) else "token"
    return Secret(rule, f"a {rule}", at, at + len(raw), raw, doubt, guessed=True)


def _value(match: re.Match[bytes], in_code: bool, before: bytes) -> tuple[int, bytes]:
    """Where the value starts, and the value: empty if no literal can stand there without quotes."""
    if match["quoted"]:
        return match.start("quoted"), match["quoted"]
    if match["odd"]:  # the rest of a line of settings, with brackets or a semicolon in it
        odd = match["odd"]
        plausible = (
            match["sign"] and not in_code and not re.search(rb"^[\w.$]*[(\[{]|[,;)\]}]$|[,;]\w+=|&\w+;", odd)
        )
        return match.start("odd"), odd if plausible else b""
    if match["loose"]:  # `ENV NAME value`, `--password value`, `requirepass value`
        allowed = match["loose"].isspace() and bool(re.search(rb"(?:ENV |--|\brequire)[\w-]*\Z", before))
    else:
        allowed = not in_code or match["sign"] in (b"=", b":") or bool(match["tag"])
    bare = match["bare"]
    if not allowed or (len(bare) < 10 and bare.isalpha()):
        return 0, b""
    # The next parameter of a URL, an XML escape, the end of a sentence.
    return match.start("bare"), re.split(rb"&(?:\w+=|[a-z]{2,}(?:&|$)|#\w+$)|\.$", bare)[0]


def _is_text_in_code(match: re.Match[bytes], value: str) -> bool:
    """In source code a bare value is an expression, unless it is in a comment or a connection string."""
    if is_random(value, 20) and "." not in value and re.search(r"\d", value):
        return True
    before = match.string[max(0, match.start() - 100) : match.start()]
    return match["sign"] == b"=" and bool(re.search(rb"""["'][^"'\n]*=[^"'\n]*; ?\w+\Z""", before))


def _is_given(match: re.Match[bytes], name: str, before: bytes) -> bool:
    """Whether the value is given to the name, and is not merely next to it."""
    loose = match["loose"] or b""
    if loose.startswith(b","):  # `define("PASSWORD", "...")`, but no list of names
        return bool(match["close"] and re.search(rb"\w\( ?\\?[\"']\Z", before))
    if loose == b"(":  # `setPassword("...")`, but not `getSecret("name")`
        call = words(name.rpartition(".")[2])
        return call[:1] in (["set"], ["with"]) or call in (["password"], ["api", "key"], ["token"])
    if loose.isspace():  # `#define API_KEY "..."` and `storePassword "..."`, but no sentence
        return not match["close"] and match["quote"] != b"`" and name.lower() not in ("pass", "key", "token")
    if match["close"]:
        return not before.endswith(b"::") and not re.search(
            rb"\? [\"'][^\"']*\Z", before
        )  # `hidden ? "password" : "text"`
    return not (match["sign"] == b":" and before.endswith(b":"))  # a part of `arn:aws:secret:name`


def detector(*, in_code: bool) -> Detector:
    return Detector(_ANCHORS, partial(_literal, in_code), any_case=True)
