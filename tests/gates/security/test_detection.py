"""What counts as a secret in a text. The gate's own tests go through the CLI."""

import base64
import json
import random
import textwrap

import pytest

from tests.gates.security import samples
from tests.gates.security.samples import draw, jwt, password, private_key, token
from tests.support.repos import ROOT
from verifybot.core.secrets import checksums
from verifybot.core.secrets.providers import SHAPES
from verifybot.core.secrets.scan import find_secrets
from verifybot.gates.security.scanner import occurrences_in


def sure(text, path="notes.txt"):
    """The rule and value of everything that would block."""
    found = occurrences_in(path, text.encode()).values()
    return [(each.secret.rule, each.secret.value.decode()) for each in found if not each.secret.doubt]


def rules(text, path="notes.txt"):
    return [rule for rule, _ in sure(text, path)]


def doubts(text, path="notes.txt"):
    return [each.secret.doubt for each in occurrences_in(path, text.encode()).values()]


def test_every_shape_has_a_sample_and_there_are_sixty_providers():
    assert len(samples.SHAPES) == len(SHAPES)
    assert len({shape.provider for shape in SHAPES}) >= 60


def test_the_manual_counts_the_providers():
    manual = " ".join((ROOT / "docs/secrets.md").read_text().split())
    providers = {shape.provider for shape in SHAPES}
    assert f"{len(SHAPES)} token shapes of the {len(providers)} providers" in manual


@pytest.mark.parametrize(("rule", "template"), samples.SHAPES.items())
def test_a_providers_token_is_found_with_no_name_beside_it(rule, template):
    for seed in range(30):
        assert rules(f"use {draw(template, seed)} for now") == [rule], seed


@pytest.mark.parametrize(
    "around", ["@@", "x_@@.", "\\n@@\\n", "%3D@@%26", "\x1b[31m@@\x1b[0m", "鍵@@です", "@@\r\n"]
)
def test_a_token_is_found_whatever_touches_it(around):
    assert sure(around.replace("@@", token())) == [("github-token", token())]


def test_a_token_is_found_once_at_every_offset_around_the_matchers_window():
    for offset in range((1 << 18) - 45, (1 << 18) + 5):
        assert [secret.start for secret in find_secrets(b" " * offset + token().encode())] == [offset]


@pytest.mark.parametrize(
    "template",
    [
        *(samples.SHAPES[name] for name in ("github-token", "npm-token", "age-secret-key")),
        samples.SHAPES["grafana-service-account-token"],
        "glpat-<a40>.01.14<crc36>",
    ],
)
def test_a_wrong_checksum_only_warns(template):
    right = draw(template)
    wrong = right[:20] + ("3" if right[20] == "2" else "2") + right[21:]
    assert (doubts(right), doubts(wrong)) == ([""], ["its checksum is wrong"])
    assert rules(f'API_KEY = "{wrong}"') == ["key"]


def test_checksums_agree_with_published_samples():
    assert checksums.bech32(b"A12UEL5L")  # BIP 173
    assert checksums.grafana(b"glsa_iNValIdinValiD" + b"invalidinvalidinva_5b582697")  # Grafana's manual


@pytest.mark.parametrize(("path", "place"), samples.PASSWORD_PLACES)
def test_a_password_is_found_in_any_syntax(path, place):
    for value in [*map(password, range(20)), draw("<a20>")]:
        assert sure(place.replace("@@", value) + "\n", path) == [("password", value)]


@pytest.mark.parametrize(("path", "place"), samples.KEY_PLACES)
def test_a_key_is_found_in_any_syntax(path, place):
    for value in (draw(template, seed) for template in ("<h32>", "<a40>", "<l32>") for seed in range(5)):
        assert [found for _, found in sure(place.replace("@@", value), path)] == [value]


@pytest.mark.parametrize(("path", "place"), samples.URL_PLACES)
def test_a_password_in_a_url_is_found(path, place):
    for value in ("Comet" + "42!x", draw("<a16>"), "otter%40" + "harbor7", "p@" + "ssw0rd77"):
        assert sure(place.replace("@@", value, 1), path) == [("url-password", value)]


@pytest.mark.parametrize(
    "value",
    [
        "hunter" + "2",
        "Tr0ub4" + "dor&3",
        "Super" + "Secret123!",
        "P@$$" + "w0rd",
        "super" + "secret",
        "MyDog" + "Rex!",
        "correct-horse" + "-battery-9",
    ],
)
def test_chosen_passwords_block(value):
    assert sure(f'password = "{value}"', "app.py") == [("password", value)]


def test_a_plain_word_or_number_only_warns():
    for value in ("sunshine", "48213977", "TheQuickBrownFox"):
        assert doubts(f'password = "{value}"', "app.py") == ["it may be a name and no password"]


def test_an_unquoted_password_may_hold_punctuation():
    value = "Zx9K;" + "q2Lm(8Np4"
    assert sure(f"password: {value}\n", "app.yml") == [("password", value)]


def test_a_pass_phrase_and_a_framework_key_block():
    assert rules('password = "correct horse ' + 'battery staple"', "app.py") == ["password"]
    for seed in range(50):
        key = "".join(random.Random(seed).choices(samples.ALPHABETS["l"] + "!@#$%^&*(-_=+)", k=50))
        assert rules(f"SECRET_KEY = '{key}'", "settings.py") == ["key"], key


@pytest.mark.parametrize(("path", "template"), samples.LOOK_ALIKES)
def test_a_look_alike_is_not_reported(path, template):
    for seed in range(20):
        assert doubts(draw(template, seed) + "\n", path) == []


@pytest.mark.parametrize("kind", ["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "])
@pytest.mark.parametrize(
    "spell",
    [
        str,
        json.dumps,
        lambda key: json.dumps(json.dumps(key)),
        lambda key: key.replace("\n", "\r\n"),
        lambda key: key.replace("\n", " "),
        lambda key: textwrap.indent(key, "    # "),
        lambda key: " +\n".join(f'  "{line}\\n"' for line in key.split("\n")),
        lambda key: key.replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n", 1),
    ],
)
def test_a_private_key_has_one_value_however_it_is_spelt(kind, spell):
    key = private_key(kind=kind)
    assert sure(spell(key)) == [("private-key", "\n".join(key.split("\n")[1:-2]))]


def test_other_forms_of_private_keys():
    assert rules("tls.key: " + base64.b64encode(private_key().encode()).decode()) == ["private-key"]
    assert rules(private_key(kind="PGP ").replace("KEY-", "KEY BLOCK-")) == ["private-key"]
    assert rules(draw("Private-Lines: 2\n<b64>\n<b64>\nPrivate-MAC: <h40>")) == ["private-key"]
    assert rules(draw('{"kty": "EC", "x": "<u43>", "d": "<u43>"}')) == ["private-key"]
    assert rules(draw('{"kty": "EC", "x": "<u43>"}')) == []


def test_web_tokens_block_unless_brief_or_public():
    assert rules(jwt()) == ["jwt"]
    assert doubts(jwt(iat=1700000000, exp=1700003600)) == ["it lasts for a day at most"]
    assert doubts(jwt(iss="supabase", role="anon")) == []


def test_base64_does_not_hide_a_login_nor_make_a_placeholder_one():
    def encode(text):
        return base64.b64encode(text.encode()).decode()

    assert rules("Authorization: Basic " + encode(f"app:{password()}")) == ["authorization"]
    assert rules("password: " + encode(password()), "secret.yaml") == ["password"]
    assert rules("Authorization: Basic " + encode("user:password")) == []
    assert rules("password: " + encode("changeme-please"), "secret.yaml") == []


def test_a_literal_weighs_less_in_tests_and_examples_but_a_token_does_not():
    chosen, drawn = f'password = "{password()}"', draw('api_key = "<a32>"')
    assert doubts(chosen, "tests/test_login.py") == []
    assert doubts(drawn, "tests/test_login.py") == ["it is among tests"]
    assert doubts(chosen, "docs/setup.md") == ["it is in an example"]
    assert rules(drawn, "docs/setup.md") == ["key"]
    for path in ("tests/test_login.py", "docs/setup.md", "locales/de.json", ".env.example"):
        assert rules(token(), path) == ["github-token"]


def test_a_run_through_the_alphabet_only_warns():
    assert doubts('api_key = "' + "1234567890abcdef" * 2 + '"', "app.py") == ["it looks typed by hand"]
    assert doubts('api_token = "' + "abc123" + "xyz456" + '"', "app.py") == ["it looks typed by hand"]


def test_inlined_data_holds_no_token():
    data = random.Random(1).randbytes(3_000_000)
    for text in (data, base64.b64encode(data), base64.encodebytes(data), base64.urlsafe_b64encode(data)):
        assert find_secrets(text) == []


def test_any_mix_of_fragments_gives_ordered_spans_inside_the_text():
    places = samples.PASSWORD_PLACES + samples.KEY_PLACES + samples.URL_PLACES
    whole = [place.replace("@@", password(), 1) for _, place in places]
    whole += [private_key(), jwt(), *map(draw, samples.SHAPES.values())]
    rng = random.Random(7)
    total = 0
    for _ in range(1500):
        pieces = (rng.choice(whole).encode()[rng.randrange(3) : rng.randrange(200)] for _ in range(6))
        text = rng.choice([b"", b"\n", b"\xff", b"\\", b'"']).join(pieces)
        edges = [edge for secret in find_secrets(text) for edge in (secret.start, secret.end)]
        assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
        total += len(edges)
    assert total > 1500
