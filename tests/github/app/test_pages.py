"""The pages of runs and repositories, in a browser. Each leaves screenshots in its test's folder."""

import re
from base64 import b64encode

import pytest
from playwright.sync_api import expect

from tests.fakegithub.actions import run_job
from tests.fakegithub.stack import Stack
from tests.featuremap import apps
from tests.gates.security.samples import token
from tests.github.app.support import FAILS, HANGS, NOTES, ask, repository, running
from tests.github.operations.support import get
from tests.support.screenshots import screenshot
from verifybot_workers.maintain.job import CHECK

CAUSE = "error: DATABASE_URL is not set"
HOSTILE = '</pre><script>document.title="x"</script><img src=x>'
LONG = {"app.sh": f"echo '{CAUSE}'\nseq -f 'retrying, attempt %g' 2 3000\nexit 1\n"}
TAP = """
    echo 'TAP version 13'; echo 1..2; code=0
    check() { if test "$2" = "$3"; then echo "ok $1"; else echo "not ok $1"; code=1; fi; }
    . ./shop.sh
    check '1 - adds tax' $TAX 19
    check '2 - rounds' $ROUND up
    exit $code
"""
FLAKY = '<testsuite><testcase name="sends_mail"><flakyFailure message="late"/></testcase></testsuite>'

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def served():
    with Stack(pages=True) as stack:
        yield stack
        assert "Traceback" not in stack.log


def sign_in(page, url, login="maintainer"):
    page.context.clear_cookies()
    page.goto(url)
    page.get_by_label("Username").fill(login)
    page.get_by_role("button", name="Authorize").click()
    page.wait_for_url(url)


def look_at(page, folder, name):
    for scheme, width in (("dark", 360), ("light", 1100)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        screenshot(page, folder / f"{name}-{scheme}.png", full_page=name != "log")


def test_details_leads_through_sign_in_to_the_first_line_and_nobody_else_gets_there(served, page, tmp_path):
    repo, other = repository(served), repository(served)
    pull = served.settle(repo.open_pull(LONG))
    url, complaints = pull.check.details_url, []
    assert f"]({url})" in pull.comment and CAUSE in pull.comment and pull.signals.details_url == url

    sign_in(page, url)
    page.on("console", lambda message: complaints.append(message.text))
    expect(page.get_by_role("heading", level=1)).to_have_text(pull.check.title.replace("`", ""))
    assert page.locator(".finding pre", has_text=CAUSE).is_visible()
    page.locator("summary", has_text="sh check.sh").first.click()
    look_at(page, tmp_path, "run")
    page.get_by_role("link", name="Open the log").first.click()
    expect(page.locator("#L1")).to_have_text(CAUSE)
    expect(page.locator(".lines > div")).to_have_count(3000)
    look_at(page, tmp_path, "log")
    page.get_by_label("Search the logs").fill("ATTEMPT 150")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading")).to_have_text("11 lines match")
    look_at(page, tmp_path, "search")
    page.locator("[data-n='1507']").click()
    expect(page.locator(":target")).to_have_text("retrying, attempt 1507")
    assert not [each for each in complaints if "Content Security Policy" in each]

    places = [url, f"{url}/logs/1", f"{url}/logs?q=error", f"{served.url}/repos/{repo.full_name}"]
    absent = [f"{served.url}/runs/1-a", f"{served.url}/repos/no/such"]

    def sees_nothing():
        replies = [page.request.get(place) for place in places + absent]
        assert {reply.status for reply in replies} == {404} and len({reply.text() for reply in replies}) == 1

    assert all(page.request.get(place).ok for place in places * 6)  # past GitHub's allowance too
    repo.permissions |= dict.fromkeys(["maintainer", "stranger", "neighbour"], "none")
    sees_nothing()
    other.permissions["neighbour"] = "admin"
    served.settle(other.open_pull(NOTES))
    for login in ("stranger", "neighbour"):
        sign_in(page, url, login)
        sees_nothing()
    borrowed = page.request.get(url.replace(f"/{repo.id}-", f"/{other.id}-"))
    assert borrowed.status == 404 and other.full_name in borrowed.text() and CAUSE not in borrowed.text()
    for place in places + absent:
        reply = get(place, headers={"Cookie": "verifybot-session=maintainer"})
        assert reply.status_code == 303 and not reply.text
    tokens = [served.github.logins.client_secret, *served.github.logins.tokens]
    assert not any(each in served.log + str(page.context.cookies()) for each in tokens)
    assert all(cookie["httpOnly"] for cookie in page.context.cookies())


def test_a_sign_in_works_only_in_the_browser_that_began_it(served, page):
    url = f"{served.url}/repos/no/such"
    page.goto(url)
    back = page.request.post(page.url, form={"login": "maintainer"}, max_redirects=0).headers["location"]
    elsewhere = get(back)
    assert elsewhere.status_code == 400 and "set-cookie" not in elsewhere.headers
    assert page.goto(re.sub(r"code=\w+", "code=spent", back)).status == 400
    assert page.goto(re.sub(r"code=\w+", "error=access_denied", back)).status == 400
    page.goto(back)
    assert page.url == url and "Signed in as maintainer" in page.inner_text("nav")


def test_a_page_follows_its_run_masks_secrets_and_keeps_text_text(served, page, tmp_path):
    repo, password = repository(served), "".join(reversed("7Qz9mXk2Lp4vRt8w"))
    repo.visibility = "public"
    script = f"""
        cat hostile; cut -d'"' -f2 settings.py; echo {token(3)[:9]}''{token(3)[9:]}
        until test -e go; do sleep 0.1; done
        echo the end; exit 1
    """
    blocker = running(served, repo.open_pull(HANGS))
    files = {"app.sh": script, "hostile": HOSTILE + "\n", "settings.py": f'db_password = "{password}"\n'}
    pull = repo.open_pull(files, title=HOSTILE)
    reply = page.goto(served.wait_for(lambda: pull.check and pull.check.details_url))
    assert "unsafe" not in reply.headers["content-security-policy"]
    expect(page.get_by_role("heading")).to_have_text("Queued")
    blocker.update("closed", state="closed")
    expect(page.locator(".lines")).to_contain_text(f"{HOSTILE}\n[redacted]\n[redacted]")
    expect(page.get_by_role("heading", level=1)).to_have_text("Running")
    look_at(page, tmp_path, "live")
    for place in served.data_dir.glob("**/repository/hostile"):
        place.with_name("go").touch()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Failed")
    assert "the end" in page.text_content("#log-1")

    for place in (
        page.url,
        f"{page.url}/logs/1",
        f"{page.url}/logs?q={HOSTILE}",
        f"{served.url}/repos/{repo.full_name}",
    ):
        page.goto(place)
        assert HOSTILE in page.text_content("main") and page.locator("script, img").count() == 0
        assert password not in page.content() and token(3) not in page.content()
    assert "stopped" in page.inner_text(".runs")
    repo.visibility = "private"
    assert get(pull.check.details_url).status_code == 303


def test_earlier_runs_say_what_each_push_did_and_add_up_on_the_repositorys_page(served, page, tmp_path):
    def shop(tax, rounding):
        return {"shop.sh": f"# Prices\nTAX={tax}\nROUND={rounding}\n"}

    repo = repository(served, {"app.sh": TAP, **shop(19, "up")})
    pull = served.settle(repo.open_pull(shop(7, "up"), title="Lower the tax on books"))
    first = pull.check.details_url
    served.settle(pull.push(shop(19, "down")))
    served.settle(pull.push({"shop.sh": "exit 9\n"}))
    served.settle(pull.push(shop(19, "up") | NOTES))

    sign_in(page, first)
    page.get_by_role("link", name="See the latest").click()
    page.wait_for_url(pull.check.details_url)
    mended, crashed, swapped, _ = (each.inner_text() for each in page.locator(".runs > li").all())
    assert re.search(r"Fixed .*adds tax", swapped) and re.search(r"Broke .*rounds", swapped)
    assert re.search(r"Not checked again .*rounds", crashed) and "Fixed" not in crashed
    assert re.search(r"Fixed .*rounds", mended)
    look_at(page, tmp_path, "history")

    page.get_by_role("link", name=repo.full_name).click()
    assert page.locator(".runs > li").count() == 4 and "median time to verdict" in page.inner_text("main")


def test_a_finding_stands_in_its_code_and_a_waived_rule_gets_its_setting(served, page, tmp_path):
    lint = {"run": "! grep -Hn 'eval' calc.js | sed 's/: .*/:3: error: eval is not allowed/' | grep ."}
    repo = repository(
        served,
        {"calc.js": "\n", "app.sh": f"echo '{FLAKY}' >out.xml"},
        test={"report": ["out.xml"]},
        gates={"lint_type": lint},
    )
    code = "// Sums\nfunction total(text) {\n  const sum = eval(text);\n  return sum;\n}\n"
    pull = served.settle(repo.open_pull({"calc.js": code}))
    sign_in(page, pull.check.details_url)
    finding = page.locator(".finding.blocking")
    expect(finding.locator(".here")).to_have_text("const sum = eval(text);")
    assert finding.get_by_role("link").get_attribute("href").endswith(f"/blob/{pull.head}/calc.js#L3")
    look_at(page, tmp_path, "code")

    ask(
        served, pull, f"/verify waive {finding.locator('.aside').inner_text().split()[-1]} It is our own text"
    )
    page.goto(pull.check.details_url)
    assert "Accepted" in page.inner_text(".runs") and "Fixed" not in page.inner_text(".runs")
    page.goto(f"{served.url}/repos/{repo.full_name.upper()}")
    expect(page.locator(".finding.waived")).to_contain_text("gates: {lint_type: {mode: signal}}")
    expect(page.locator(".finding", has_text="sends_mail")).to_contain_text("flaky in 2 runs")
    look_at(page, tmp_path, "repository")


def test_a_failed_log_of_megabytes_holds_little_of_redis_and_goes_with_the_app(served):
    def held():
        return sum(served.redis.memory_usage(key) or 0 for key in served.redis.keys(f"*:{repo.id}:*"))

    repo = repository(served, setup=["echo installing"])
    repo.visibility = "public"
    noise = "head -c 640000 /dev/urandom | od -An -v -tx1 -w64"
    pull = served.settle(repo.open_pull({"app.sh": f"echo '{CAUSE}'; {noise}; echo the end; exit 1\n"}))
    setup, log = (get(f"{pull.check.details_url}/logs/{number}").text for number in (1, 2))
    assert "<span>installing</span>" in setup
    assert CAUSE in log and re.search(r'id="L10002".*the end', log) and "from the middle were not kept" in log
    assert 100_000 < held() < 500_000
    repo.set_installed(False)
    served.wait_for(lambda: not served.redis.keys(f"*:history:1:{repo.id}:*"))


def test_a_maintenance_pass_has_a_page(served, page, tmp_path):
    page.set_content("<h1>Total 43</h1>")
    image = b64encode(page.locator("h1").screenshot()).decode()
    total = "python3 tools/tally.py total | grep -x 'total 43'"
    saved = f'{total}\necho {image} | base64 -d >"$EVIDENCE_DIR/total.png"'
    repo = served.github.repository({path: text.replace(total, saved) for path, text in apps.CLI.items()})
    pull = served.settle(repo.open_pull(NOTES))
    pull.say("/verify maintain")
    [check] = served.wait_for(lambda: repo.check_runs_on(repo.git("rev-parse", "main"), CHECK))
    sign_in(page, check.details_url)
    expect(page.get_by_role("heading", level=1)).to_have_text("Clean: 2 of 2 features covered")
    assert page.locator("details.entry", has_text="drive").count() >= 2
    assert page.get_by_role("img", name="total.png").evaluate("image => image.naturalWidth") > 1000
    look_at(page, tmp_path, "maintenance")


def test_an_approved_failure_of_a_job_is_shown_as_accepted_with_its_link(served, page):
    repo = repository(served, test={"run": None, "from_checks": "unit", "mode": "approval"})
    with served.github.hooks.held():
        job = run_job(pull := repo.open_pull(FAILS), "unit", "failure")
    served.settle(pull.update("synchronize")).review()
    sign_in(page, served.settle(pull).check.details_url)
    assert page.locator(".finding.approved").get_by_role("link").get_attribute("href") == job.html_url
    assert "Accepted" in page.inner_text(".runs")


def test_without_sign_in_only_what_github_shows_to_anyone_is_open(stack):
    repo = repository(stack)
    pull = stack.settle(repo.open_pull(FAILS))
    url = f"{stack.url}/repos/{repo.full_name}"
    assert pull.check.details_url.endswith(f"/pull/{pull.number}") and "/runs/" not in pull.comment
    for repo.visibility, stack.github.private_mode in (
        ("private", False),
        ("internal", False),
        ("public", True),
    ):
        closed = get(url)
        assert closed.status_code == 404 and repo.full_name not in closed.text
    assert all(
        "VERIFYBOT_CLIENT_SECRET" in text and "/auth/callback" in text for text in (closed.text, stack.log)
    )
    stack.github.private_mode = False
    assert "failed" in get(url).text
    stack.github.private_mode = True
