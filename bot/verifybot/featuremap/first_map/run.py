"""Finds recipes, drives them, and makes a map of those that pass and can fail."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from verifybot.core.errors import CannotVerify
from verifybot.core.git.repo import Repo
from verifybot.core.git.snapshot import with_scratch_objects
from verifybot.core.git.tree import Tree
from verifybot.core.secrets.redact import Redactor
from verifybot.core.text.strings import last_lines
from verifybot.featuremap.first_map.help_text import help_recipes, safe_subcommands
from verifybot.featuremap.first_map.observe import Observer
from verifybot.featuremap.first_map.pages import LEAVE_CHECKOUT, Feature, feature_path, map_files, skill_page
from verifybot.featuremap.first_map.readme import Readme
from verifybot.featuremap.first_map.recipes import Recipe, RecipeCommand, results
from verifybot.featuremap.first_map.server import FREE_PORT, Server, route_recipes, routes, start_commands
from verifybot.featuremap.maintenance.live import FeatureDriver
from verifybot.featuremap.maintenance.run import working_commit
from verifybot.featuremap.programs import own_programs
from verifybot.host import Host
from verifybot.languages.toolchains.folder import Folder
from verifybot.rules.config.maintain import MaintainSection
from verifybot.rules.load import config_file, resolve_config
from verifybot.runs.signals import interruptions_cancel

_MOST_RECIPES = 30
_SECONDS = 60
_NOTHING = (
    "Nothing was written. Show the product in use in the README, in a shell block, or write the map by hand: "
    "docs/feature-maps.md shows how."
)

Announce = Callable[[Sequence[str]], None]
"""It is given commands before they first run, and may raise to stop them."""


@dataclass(frozen=True, slots=True)
class FirstMap:
    files: dict[str, str]
    kept: list[str]
    dropped: list[str]
    """The titles of the recipes that failed, or that could not fail."""


def first_map(repo: Repo, host: Host, announce: Announce) -> FirstMap:
    """Of the working tree, to which it writes nothing. Raises `CannotVerify` if no recipe holds."""
    with host.scratch_folder() as folder, interruptions_cancel(host.cancel):
        private = with_scratch_objects(repo, folder)
        head = Tree(private, working_commit(private, private.resolve("HEAD") or "", folder))
        config = resolve_config(config_file(head), host.parents).config
        driver = FeatureDriver(head, config, host, folder, (config.maintain or MaintainSection()).timeout)
        redactor = Redactor([*host.secrets, *host.executor.secrets])
        name = repo.work_tree.resolve().name if repo.work_tree else "the app"
        return _MapWriter(name, Readme(Folder(head, ".")), Observer(head, driver), redactor, announce).write()


@dataclass
class _MapWriter:
    name: str
    readme: Readme
    observer: Observer
    redactor: Redactor
    announce: Announce

    def write(self) -> FirstMap:
        routed = routes(self.readme)
        server = self._server(start_commands(self.readme, routed))
        is_only_server = server and server.command.removesuffix(' --port "$PORT"') in self.readme.programs()
        recipes = [
            *self.readme.examples(served=server is not None),
            *(route_recipes(routed) if server else ()),
        ]
        recipes += () if is_only_server else self._from_help()
        if not recipes:
            raise CannotVerify(f"Found no program, server or example to try. {_NOTHING}")
        by_slug = dict(_named(recipes[:_MOST_RECIPES]))
        skill = self._skill(server)
        features = self._observed(skill, by_slug)
        while features:  # one that is dropped may have left what another needs
            verified = self.observer.verified(map_files(skill, features))
            tried, features = features, {k: one for k, one in features.items() if feature_path(k) in verified}
            if len(tried) == len(features) or (features and not server):
                dropped = [recipe.title for slug, recipe in by_slug.items() if slug not in features]
                return FirstMap(
                    map_files(skill, features), [one.title for one, _ in features.values()], dropped
                )
        raise CannotVerify(f"No recipe both passed and could fail. {_NOTHING}")

    def _skill(self, server: Server | None) -> str:
        programs = own_programs(self.readme.folder.tree, ".")
        used = [programs[name] for name in self.readme.programs() if name in programs]
        return skill_page(used[0].name if used else self.name, used, server)

    def _server(self, commands: list[str]) -> Server | None:
        if not commands:
            return None
        self.announce(commands)
        probe = '{}; {{ {}\n}} >/dev/null 2>&1 & _vb_await_server $!; echo "$PORT" $(_vb_ports)'
        runs = {f"server-{at}": [probe.format(FREE_PORT, command)] for at, command in enumerate(commands)}
        answers = self.observer.answers(self._skill(None), runs, 2 * _SECONDS)
        for command, [answer] in zip(commands, answers.values(), strict=True):
            offered, *ports = (answer.output.split() if answer else []) or [""]
            if ports:
                return Server(command, "" if offered in ports else min(ports, key=int))
        return None

    def _from_help(self) -> list[Recipe]:
        helps = {program: {"": text} for program, text in self._helps(self.readme.programs()).items()}
        inner = {f"{one} {name}": (one, name) for one in helps for name in safe_subcommands(helps[one][""])}
        for command, text in self._helps(list(inner)).items():
            helps[inner[command][0]][inner[command][1]] = text
        return [
            recipe
            for program in helps
            for recipe in help_recipes(program, helps[program], self.readme.help_flag)
        ]

    def _helps(self, programs: list[str]) -> dict[str, str]:
        if not programs:
            return {}
        commands = [f"{program} {self.readme.help_flag}" for program in programs]
        self.announce(commands)
        answers = self.observer.answers(self._skill(None), {"help": commands}, 5 * _SECONDS)["help"]
        return {
            one: last_lines(answer.output, 500, 50_000)
            for one, answer in zip(programs, answers, strict=True)
            if answer
        }

    def _observed(self, skill: str, recipes: dict[str, Recipe]) -> dict[str, Feature]:
        """Each recipe runs twice, and only what both runs answered is expected."""
        self.announce([trial.command for recipe in recipes.values() for trial in recipe.commands])
        runs = {
            f"{slug}-{turn}": [
                ":" if recipe.in_checkout else LEAVE_CHECKOUT,
                *(one.command for one in recipe.commands),
            ]
            for turn in "ab"
            for slug, recipe in recipes.items()
        }
        answers, features = self.observer.answers(skill, runs, _SECONDS), {}
        for slug, recipe in recipes.items():
            both = zip(recipe.commands, answers[f"{slug}-a"][1:], answers[f"{slug}-b"][1:], strict=True)
            told = ((trial, results(trial, (a, b), self.redactor)) for trial, a, b in both if a and b)
            steps = [(trial, result) for trial, result in told if result is not None]
            used = " ".join(trial.command for trial, _ in steps if not trial.prepares)
            steps = [one for one in steps if " > " not in one[0].command or one[1] or _target(one[0]) in used]
            if any(result for _, result in steps):
                features[slug] = (recipe, steps)
        return dict(features)


def _target(writing: RecipeCommand) -> str:
    return writing.command.rpartition(" > ")[2].partition("/")[0]


def _named(recipes: Sequence[Recipe]) -> Iterator[tuple[str, Recipe]]:
    taken = {"readme"}
    for recipe in recipes:
        stem = (
            re.sub(r"\W+", "-", re.sub(r"^The | command$", "", recipe.title).lower()).strip("-")[:40]
            or "usage"
        )
        slug = next(one for n in range(1, 100) if (one := f"{stem}-{n}" if n > 1 else stem) not in taken)
        taken.add(slug)
        yield slug, recipe
