"""Draws an HTML page from a template. Jinja2 is imported only then, since start-up time matters."""

import hashlib
import os
import re
import time
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from verifybot.core.text.strings import duration, plural, printable, shorten
from verifybot.render import listed
from verifybot.render.quieting import NO_SETTING

if TYPE_CHECKING:
    from jinja2 import Environment

_FOLDER = Path(__file__).with_name("templates")


def draw(template: str, **values: Any) -> str:
    page = _environment().get_template(template).render(values)
    return page.encode("ascii", "xmlcharrefreplace").decode()  # so that no shell's encoding can spoil it


def content_policy() -> str:
    """A page may use its own style sheet, and nothing else."""
    return f"default-src 'none'; base-uri 'none'; style-src {_hash_source('page.css')}"


def live_policy(sign_in_at: str) -> str:
    """Adds embedded images, our script, which asks this server alone, and a search, which may sign in."""
    extra = f"script-src {_hash_source('live.js')}; connect-src 'self'; form-action 'self' {sign_in_at}"
    return f"{content_policy()}; img-src data:; {extra}"


@cache
def _hash_source(name: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()}'"


def _asset(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="ascii")


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        duration=duration,
        plural=plural,
        shorten=shorten,
        number="{:,}".format,
        location=listed.location,
        status_word=listed.status_word,
        ruling=listed.ruling,
        moment=lambda seconds: time.strftime("%d %b %H:%M UTC", time.gmtime(seconds)).lstrip("0"),
        url_path=lambda path: quote(os.fsencode(path)),
        split_on=lambda text, pattern: re.split(pattern, text),
    )
    environment.globals.update(
        style=Markup(_asset("page.css")),
        script=Markup(_asset("live.js")),
        policy=content_policy(),
        no_setting=NO_SETTING,
        sorted_findings=listed.sorted_findings,
    )
    return environment
