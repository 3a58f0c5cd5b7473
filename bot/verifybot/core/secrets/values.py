"""Tells generated keys and chosen passwords from placeholders, names and look-ups."""

import re
from functools import lru_cache
from itertools import pairwise

from verifybot.core.secrets.checksums import from_base64

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_STAND_INS = "example sample dummy placeholder redacted changeme changeit replace insert notreal foobar"
_STAND_IN_WORDS = frozenset(
    f"{_STAND_INS} your yours fake mock mocked test testing demo todo fixme tbd here xxx foo bar invalid "
    "wrong change none null undefined unset unused bogus stub".split()
)
_USUAL_WORDS = {"password", "passwd", "pass", "word", "secret", "token", "user", "admin", "value", "account"}
_STAND_IN_FORMS = [form for word in _STAND_INS.split() for form in (word, word.upper(), word.title())]
_REFERENCE = r"""(?x)
    \$[{(] | \{\{ | \{% | <% | \#\{ | %[({] | \{[\w.\[\]'":!]*\} | <[\w .:/|-]+> | \\\( | %[sdvq]\b
  | ^\$[A-Za-z_]+\d?(?:$|[.:\[/-]) | \$[A-Z][A-Z0-9]*_[A-Z] | ^\$[A-Z][A-Z0-9]+$ | ^%[\w.]+%$  # variables
  | \.\.\. | … | \*\*\* | ^\[.*\]$ | ^\(.*\)$ | ^__\w+__$ | ^@\w+@$  # blanks
  | ^[@?:][a-z]+[:/_] | ^[A-Za-z][\w+.-]*:// | ^(?:arn|urn|env|file|vault):  # addresses
  | ^projects/[^/]+/secrets/
  | ^(?:~|\.\.?|[A-Z]:)[/\\] | ^(?:/[a-z]{2})?/[a-z_.-]{3}[a-z\d_.-]*(?:/|$)  # paths
  | \.(?:pem|key|crt|json|ya?ml|txt|[jt]sx?|py|html?|php|p12|jks|png|svg|env|md|com|org)$
  | ^&lt;.*&gt;$  # a blank, escaped
  | ^\^[\[(\\] | \[.*(?:a-z|A-Z|0-9) | \[\^ | \\[dwsux]  # patterns
"""
_PROTECTED = r"""(?x)
    \$(?:2[abxy]?|[156y]|apr1|argon2\w*|scrypt|pbkdf2[\w-]*|[PHS])\$ | (?:pbkdf2|bcrypt|argon2|scrypt)\w*[$:]
  | (?i:sha-?\d+|md5)[-:$=] | SCRAM-SHA | \$ANSIBLE_VAULT | ENC[\[(] | encrypted: | Ag[A-D][A-Za-z0-9+/]{300}
"""
# Made to be shipped to browsers, or the public half of a pair.
_PUBLIC = r"""(?x) pk[_.] | phc_ | pub[_-]?[0-9a-f]{8} | sb_publishable_ | 6L[\w-]{38}$ | ssh- | age1
  | 0x[0-9a-fA-F]{40}$ | MI[IG]\w{2,4}BgkqhkiG | MFkwEwYH | MCowBQYD
"""
_SYNTAX = r"""(?x)
    (?i:^[a-z_.-]*(?:password|passwd|secret|pass|pwd)[_-]?\d?$)  # a form's field
  | ^[\#.][a-z][\w-]*$ | \w\[\w+[=\]] | ^\#[0-9a-fA-F]+$ | ^(?:text|bg|border|col|icon|fa)-  # CSS
  | [a-z]{3}\|[a-z]{3} | ^\w+=\w{1,5}$  # a validation rule or a setting
  | ^[\w.]+\(.*\)[,;]?$ | \w(?:->|::)\w | ^[a-z_/]+\#[a-z_]+$  # a call
  | ^(?:[a-z]+:)?[v^~>=]*\d+\.\d+[.\w+-]*$ | ^\d{4}-\d\d-\d\d  # a version or a date
"""
# For each letter, those that usually follow it in English words and in programs' names.
_FOLLOWERS = (
    "a:bcdfgiklmnprstuvwxy b:aeijlorsuy c:acehiklorstuy d:abdefilorstu e:abcdefgilmnopqrstuvwxy "
    "f:aefilorstu g:aeghilnorsu h:aeilort i:abcdefglmnoprstvxz j:e k:aeis l:adeilopstuy m:abeilmopstu "
    "n:acdefgiklnopstuv o:abcdfgiklmnoprstuvwx p:adehiloprstuy q:u r:acdefgiklmnoprstuvy "
    "s:acdeghiklmnopstuy t:acdefhilmoprstuwy u:abcdefgilmnprst v:aei w:aehinors x:ceipt y:elnpst z:e "
)
_USUAL_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[2:])


def words(name: str) -> list[str]:
    """`dbPassword`, `DB_PASSWORD` and `db.password` all give `db` and `password`."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=1024)
def is_filler(value: str) -> bool:
    """Whether something with a token's shape is plainly a blank: `xxxx`, `0000`, `...EXAMPLE`."""
    if any(form in value for form in _STAND_IN_FORMS):
        return True
    if re.search(r"xxxxxx|XXXXXX|(?:^|[_-])(?:your|YOUR|fake|FAKE)[_-][A-Za-z]{3}|(.)\1{14}\1$", value):
        return True
    return len(set(value)) < (6 if len(value) >= 16 else 3)


@lru_cache(maxsize=1024)
def typed_doubt(value: str) -> str:
    """A reason for doubt if the value mostly runs through the alphabet or the digits."""
    steps = [ord(b) - ord(a) for a, b in pairwise(value[:200].lower())]
    starts = [at for at, (a, b) in enumerate(pairwise(steps)) if a == b and a in (0, 1)]
    in_runs = len({at + offset for at in starts for offset in range(3)})
    is_typed = len(value) >= 12 and " " not in value and in_runs > 2 + 0.4 * len(steps)
    return "it looks typed by hand" if is_typed else ""


@lru_cache(maxsize=1024)
def is_stand_in(value: str) -> bool:
    """A placeholder, a template, a look-up, a path, a hash or a public key: no secret, whatever its name."""
    if re.match(_PROTECTED, value) or re.match(_PUBLIC, value):
        return True
    if re.search(_REFERENCE, value) and not _is_noise(value):
        return True
    if is_filler(value) or (not is_random(value) and _is_made_up(value)):
        return True
    plain = from_base64(value.encode())  # as Kubernetes holds its secrets
    if not re.fullmatch(rb"[ -~]{6,}\n?", plain):
        return False
    inner = plain.decode().strip()
    return (
        is_stand_in(inner)
        or re.fullmatch(r"(?i)[a-z _-]*(?:secret|password|admin)(?:[a-z _-]|base64)*", inner) is not None
    )


def _is_made_up(value: str) -> bool:
    """`test-key-1` and `TestUser123!` are, but `Harbor#Test92` has a word of its own and a password's mix."""
    parts = set(words(value))
    if _STAND_IN_WORDS.isdisjoint(parts):
        return False
    own = any(len(part) > 3 and part.isalpha() for part in parts - _STAND_IN_WORDS - _USUAL_WORDS)
    mixed = all(re.search(each, value) for each in (r"[A-Z]", r"[a-z]", r"\d\d"))
    return not (own and mixed) or bool(re.search(r"(?i)your|fake|mock|wrong|invalid|123", value))


def _is_noise(value: str) -> bool:
    """A key drawn from all of the keyboard, as Django's is, holds a template's signs by chance."""
    if len(value) < 20 or re.search(r"\$\{\w+[}:]|\{\{|[a-z]-[a-z]\]|0-9|A-Z|\\[dws]|://", value):
        return False
    return (
        len(set(re.findall(r"[!@#$%^&*()+=]", value))) >= 3
        and len(re.findall(r"\d+", value)) >= 3
        and is_random(value)
    )


def is_uuid(value: str) -> bool:
    return re.fullmatch(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value) is not None


@lru_cache(maxsize=1024)
def is_random(value: str, shortest: int = 16) -> bool:
    """Whether a machine seems to have drawn it: it is long, and does not read as words."""
    if len(value) < shortest or " " in value or not value.isascii() or value.isdigit():
        return False
    if re.fullmatch(r"[0-9a-fA-F]+", value) or is_uuid(value):
        return True
    if is_name(value):
        return False
    # A long word of another language has more unusual pairs than an English one, and far fewer than chance.
    return _wordiness(value[:200]) < (0.55 if re.fullmatch(r"[A-Z]?[a-z]+|[A-Z]+", value) else 0.68)


def _wordiness(value: str) -> float:
    """The share of neighbouring characters that are usual in words: about 0.9 in names, 0.35 by chance."""
    scores = [
        0.5 if first.islower() and second.isupper() else (first + second).lower() in _USUAL_PAIRS
        for first, second in pairwise(value)
        if (first + second).isalnum() and not (first + second).isdigit()
    ]
    return sum(scores) / len(scores) if len(scores) > 4 else 1


def is_name(value: str) -> bool:
    """Whether it is words with separators, as in `auth.v2.sign_in` or `X-CSRF-Token`."""
    parts = re.split(r"[-_.:/|,]+", value.strip("-_.:/"))
    plain = r"(?:[a-z]{1,14}|[A-Z]{1,12}|[a-z]*(?:[A-Z][a-z]{2,}|Id)+)\d{0,3}|\d{1,4}|[a-z]\d\d?[a-z]"
    return len(parts) > 1 and all(len(part) < 50 and re.fullmatch(plain, part) for part in parts)


def is_chosen(value: str) -> bool:
    """Whether it looks like a password that a person chose: letters mixed with digits or symbols."""
    if len(value) < 6 or " " in value or not re.search("[A-Za-z]", value) or re.search(_SYNTAX, value):
        return False
    if not value.isascii():
        return bool(re.search(r"\d\d", value) and re.search("[A-Za-z]{3}", value))
    if is_name(value):
        numbered = re.search(r"[a-z][-_.]?\d{2,4}$|[a-z]\d[-_]|(?:[a-z]{4}-[a-z]*){3}\d$", value)
        return numbered is not None and "/" not in value
    return bool(re.search(r"\d|\w[!@#$%^&*+?~]+\w|[a-z][A-Z]\w+[!$#]$", value)) or is_random(value, 10)


def is_phrase(value: str) -> bool:
    """Whether it is several unrelated words, as in a pass phrase, and no sentence about passwords."""
    if re.search(r"(?i)pass|secret|pwd|auth|user|login|valid|requir|field|input|text|string", value):
        return False
    if re.fullmatch(r"(?:[A-Za-z][\w!#]* ){1,5}[A-Za-z]*\d{2,4}[!#$%&*?]*", value):  # `Blue Otter 42!`
        return not re.search(r"(?i)\b(?:min|max|least|error|code|step|version|rfc|length)", value)
    return re.fullmatch(r"[a-z]{3,}(?:[- ][a-z]{4,}){3,}|[a-z]{20,}", value) is not None
