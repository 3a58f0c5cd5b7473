import json
import re
from importlib.resources import files

import jsonschema
import pytest

from tests.support.repos import CONFIG, ROOT
from tests.support.samples import CALC, PYTEST
from verifybot.cli import build_parser
from verifybot.model.yaml import load_yaml
from verifybot.policy.config.gates import GATES
from verifybot.policy.config.schema import Config
from verifybot.policy.request import ConfigFile
from verifybot.policy.rules import parse


def schema(name):
    return json.loads((files("verifybot") / "schemas" / f"{name}.schema.json").read_text())


def test_the_report_has_exactly_the_fields_of_its_schema(project):
    project.branch(PYTEST).commit({"calc.py": CALC.replace("+", "-"), "id_rsa": "x"})
    report, described = project.check().report, schema("report")
    jsonschema.validate(report, described)
    assert set(report) == set(described["properties"])
    assert set(report["checks"][0]) == set(described["$defs"]["check"]["properties"])
    assert set(report["gates"][0]["findings"][0]) == set(described["$defs"]["finding"]["properties"])
    assert {key for gate in report["gates"] for key in gate} <= set(described["$defs"]["gate"]["properties"])


def config_examples():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for number, text in enumerate(re.findall(r"(?s)```yaml\n(.*?)```", page.read_text())):
            if re.search(rf"(?m)^({'|'.join(Config.__dataclass_fields__)}):", text):
                yield pytest.param(text.encode(), id=f"{page.name}-{number}")


@pytest.mark.parametrize("example", list(config_examples()))
def test_a_config_in_the_docs_is_valid_for_the_reader_and_the_schema(example):
    assert parse(ConfigFile(CONFIG, example)) != Config()
    jsonschema.validate(load_yaml(example, CONFIG).value, schema("config"))


def test_the_config_schema_refuses_an_unknown_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"gates": {"test": {"timout": 1}}}, schema("config"))


def test_the_docs_name_every_command_flag_and_gate():
    page = (ROOT / "docs/cli.md").read_text()
    commands = build_parser()._subparsers._group_actions[0].choices
    flags = set(re.findall(r"--[a-z-]+", commands["check"].format_usage()))
    assert [word for word in (*flags, *(f"verifybot {name}" for name in commands)) if word not in page] == []
    table = (ROOT / "docs/gates.md").read_text()
    assert [
        name for name, gate in GATES.items() if not re.search(rf"\[`{name}`\].* {gate.default} ", table)
    ] == []


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for target in re.findall(r"\]\((?!\w+:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
