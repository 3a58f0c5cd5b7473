"""Finds the files and names that a free text mentions."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import lru_cache

_APART = r"\s`\"'<>|,;，。；：、（）【】「」“”—"
_WORD = re.compile(rf"[^{_APART}]+")
_IN_NAME = re.compile(r"[\w$]", re.ASCII)
_BESIDE = re.compile(r"^[\u4e00-\u9fff]+(?=[A-Za-z])|(?<=[A-Za-z])[\u4e00-\u9fff]+$")


def mentions_name(text: str, name: str) -> bool:
    """As a whole word, also where Chinese runs up against it. A pattern for each name would be slow."""
    at = text.find(name)
    while at >= 0 and any(_IN_NAME.match(text, edge) for edge in (at - 1, at + len(name)) if edge >= 0):
        at = text.find(name, at + 1)
    return at >= 0


@lru_cache(maxsize=256)  # several checks ask about one line in turn
def paths_in(text: str) -> tuple[str, ...]:
    """The words that look like paths, without the brackets, remarks and line numbers around them."""
    text = re.sub(r"\]\([^()\s]*\)(?!/)", "]", text.replace("\\_", "_").replace("\\", "/"))
    marked = (word for word in _WORD.findall(text) if "." in word or "/" in word)
    words = (re.sub(r"(?:\(\w*\)?|:\d[\d-]*)$", "", word.rstrip(".:")) for word in marked)
    # Chinese puts no space between a sentence and a path, but a path may be Chinese too.
    forms = (form for word in words for form in dict.fromkeys((word, _BESIDE.sub("", word))))
    found = (_unwrapped(form).removeprefix("./") for form in forms)
    return tuple(word for word in found if re.search(r"\w/|\.[A-Za-z]", word))


def _unwrapped(word: str) -> str:
    """Brackets within a name stay, as in `[id].tsx`."""
    word = re.sub(r"^\*\*(.+)\*\*$", r"\1", word)
    if word[:1] + word[-1:] in ("[]", "()"):
        return word[1:-1]
    return (
        word.strip("[]()") if word.count("[") + word.count("(") != word.count("]") + word.count(")") else word
    )


def named_files(text: str, paths: Collection[str]) -> set[str]:
    """Those of `paths` that the text surely names: whole, by an end that only one has, or as absolute."""
    found: set[str] = set()
    for word in {*paths_in(text), *text.split()[:1]}:
        matches = [word] if word in paths else [path for path in paths if _same_file(word, path)]
        found.update(matches if len(matches) == 1 else ())
    return found


def covered_files(text: str, paths: Collection[str]) -> set[str]:
    """Those of `paths` that the text may mean: also by a folder, a wildcard, or `A/B.md` for two files."""
    words = set(paths_in(text))
    loose = words.difference(paths)
    return {
        path
        for path in paths
        if path in words
        or _spelt_out(text, path)
        or any(_same_file(w, path) or _stands_for(w, path) for w in loose)
    }


def _same_file(word: str, path: str) -> bool:
    """A longer path is the author's own copy only if it is absolute: `old/a.py` is not `a.py`."""
    if f"/{path}".endswith(f"/{word}"):
        return True
    if not re.match(r"[A-Za-z]:/|/", word):
        return False
    return word.endswith("/" + "/".join(path.split("/")[-2:]))


def _spelt_out(text: str, path: str) -> bool:
    """For names that do not look like a path, or hold a space."""
    name = path.rpartition("/")[2]
    return (not re.fullmatch(r"[\w./-]+\.\w+", path, re.ASCII) or "/" not in path) and mentions_name(
        text, name
    )


def _stands_for(word: str, path: str) -> bool:
    stem, dot, ending = path.rpartition("/")[2].rpartition(".")
    if "*" in word:
        return word.count("*") < 6 and fnmatchcase(f"/{path}", f"*/{word}")
    if "{" in word:
        return f"/{word.partition('{')[0]}" in f"/{path}"
    stems = word.removesuffix(dot + ending)
    return f"/{word.strip('/')}/" in f"/{path}" or (
        stems != word and stems.isupper() and stem in stems.split("/")
    )
