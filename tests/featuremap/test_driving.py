"""What holds while features are driven."""

from tests.featuremap.apps import block, config, feature, mapped, skill
from tests.gates.security.samples import token

SERVING = "sleep 600 &"
CHECK = "sh app.sh | grep product"


def commit(project, skill_text=None, settings=None, **blocks):
    features = {name: feature(name, text if "```" in text else block(text)) for name, text in blocks.items()}
    project.commit(
        {
            "app.sh": "echo product\n",
            "app.txt": "data\n",
            **config(**settings or {}),
            **mapped(skill_text, **features),
        }
    )


def test_doctor_follows_a_failure_and_a_restart_gives_a_second_try(project, maintain, tmp_path):
    log = tmp_path / "order"
    note = f"echo %s >> {log}"
    b = f'{note % "b"}\ntest -z "$LEAKED"\ntest ! -e "$TMPDIR/stuck"\n{CHECK}'
    commit(
        project,
        skill(
            f"{note % 'launch'}\nSHARED=yes\n{SERVING}",
            f"{note % 'doctor'}\nexport SEEN=yes",
            note % "cleanup",
        ),
        a=f'{note % "a"}\nLEAKED=1; touch "$TMPDIR/stuck"; test "$SHARED$SEEN" = yesyes\n{CHECK}',
        b=b,
        c=b,
    )
    report = maintain()
    control = "launch doctor a b cleanup"
    assert (
        " ".join(log.read_text().split())
        == f"launch doctor a b doctor cleanup launch doctor b cleanup {control}"
    )
    assert report["outcome"] == "clean" and "after a restart" in report["features"][1]["note"]


def test_each_drive_of_a_cli_gets_a_fresh_session_and_its_doctor(project, maintain, tmp_path):
    note = f"echo %s >> {tmp_path}/order"
    leaves = f'mkdir made "$TMPDIR/made"\n{CHECK}'
    commit(project, skill(doctor=note % "doctor"), a=f"{note % 'a'}\n{leaves}", b=f"{note % 'b'}\n{leaves}")
    assert maintain()["outcome"] == "clean"
    assert (tmp_path / "order").read_text().split() == ["doctor", "a", "doctor", "b"] * 2


def test_nothing_outlives_its_drive(project, maintain):
    starts = """
        sleep 600 & echo $! > "$TMPDIR/pids"
        setsid sleep 600 & echo $! >> "$TMPDIR/pids"
        sleep 0.2; test -s "$TMPDIR/pids"
    """
    looks = """
        for pid in $(cat "$TMPDIR/pids"); do
            for _ in $(seq 100); do grep -qs . /proc/$pid/cmdline || continue 2; sleep 0.05; done
            exit 1
        done
    """
    commit(project, skill(SERVING), a=starts + CHECK, b=looks + CHECK)
    report = maintain()
    assert report["outcome"] == "clean" and not report["features"][1]["note"]


def test_statuses_never_stand_in_for_each_other(project, maintain, tmp_path):
    needs = "Preconditions:\n\n- The `label-printer` tool is installed.\n\n" + block(
        "label-printer | grep ok"
    )
    commit(
        project,
        settings={"features": {"configured": CHECK}},
        configured=block("not run", "text"),
        early=f"{block('exit 0')}\n\n{block('test 1 = 2')}",
        expected="sh app.sh | grep -v product\ntest $? -eq 1\n" + CHECK,
        middle="test 1 = 2\ntest 1 = 1",
        plain="cat app.txt",
        secret=f"echo {token(1)}; {CHECK}",
        toothless="grep absent app.txt || true",
        unreachable=needs,
        unstated="label-printer --all | grep ok",
        usage=f"touch {tmp_path}/ran\ncat <file>",
    )
    report = maintain()
    assert report["live"] == {
        **dict.fromkeys(["configured", "expected", "secret"], "verified"),
        **dict.fromkeys(["early", "middle", "unstated"], "failed"),
        **dict.fromkeys(["plain", "toothless"], "ran"),
        "unreachable": "verified-unreachable",
        "usage": "not-driven",
    }
    notes = {one["id"]: one["note"] for one in report["features"]}
    assert (
        notes["unreachable"]
        == "It needs `label-printer`, which is missing here. Tried: label-printer | grep ok"
    )
    assert report["outcome"] == "blocked" and not report["regressions"]
    assert not (tmp_path / "ran").exists() and token(1) not in str(report)


def test_a_skipped_check_leaves_its_feature_uncovered(project, maintain):
    skipped = {"checks": "sudo true\ngrep absent app.txt", "tidies": "sudo true"}
    pages = {name: feature(name, f"{block(CHECK)}\n\n{block(text)}") for name, text in skipped.items()}
    project.commit({"app.sh": "echo product\n", **config(), **mapped(**pages)})
    report = maintain()
    assert (report["outcome"], report["live"]) == ("blocked", {"checks": "ran", "tidies": "verified"})


def test_commands_past_the_limit_leave_their_feature_uncovered(project, maintain):
    page = feature("long", "\n\n".join([block(CHECK), *[block(":")] * 999, block("false")]))
    project.commit({"app.sh": "echo product\n", **config(), **mapped(long=page)})
    assert maintain()["live"] == {"long": "ran"}


def test_each_of_several_tests_on_one_line_can_fail_the_block(project, maintain):
    commit(
        project, first="[[ a == b ]] && [[ a == a ]]\necho done", none="[ 1 ] && test $(sh app.sh)\necho done"
    )
    assert maintain()["live"] == {"first": "failed", "none": "verified"}


def test_lost_evidence_and_edited_product_files_are_harness_gaps(project, maintain):
    commit(
        project, skill(cleanup='rm -r "$EVIDENCE_DIR"'), a='echo 1 | tee app.txt "$EVIDENCE_DIR/a"; test 1'
    )
    report = maintain()
    assert report["outcome"] == "blocked"
    assert [one["message"] for one in report["problems"]] == [
        "Cleanup removed evidence: $EVIDENCE_DIR/a.",
        "Driving the map changed tracked files: app.txt.",
    ]


def test_a_launch_that_never_returns_is_ended(project, maintain):
    commit(project, skill("sleep 600"), {"timeout": 1}, a="test 1")
    assert "timed out after 1 s" in maintain()["problems"][0]["output"]


def test_a_drive_that_hangs_is_ended_and_the_next_one_runs(project, maintain):
    commit(project, None, {"timeout": 3}, a="sleep 600; test 1", b=CHECK)
    assert maintain()["live"] == {"a": "failed", "b": "verified"}


def test_doctor_waits_for_a_server_that_launch_does_not_wait_for(project, maintain):
    commit(project, skill('(sleep 1; touch "$TMPDIR/up"; sleep 600) &', 'test -e "$TMPDIR/up"'), a=CHECK)
    assert maintain()["outcome"] == "clean"
