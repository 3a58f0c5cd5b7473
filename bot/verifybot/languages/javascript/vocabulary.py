"""What Node's programs and actions do in a workflow."""

import re
import shlex
from collections.abc import Sequence

from verifybot.languages.javascript.workspaces import fan_out
from verifybot.languages.toolchains.ecosystem import SCRATCH
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.shell.launchers import unquote
from verifybot.languages.toolchains.vocabulary import Installing, Vocabulary, take_options

TOOLS_FOLDER = f"{SCRATCH}/node-tools"
"""Takes the place of a global install."""

_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_VERBS = ("install", "i", "ci", "clean-install", "add")
_VALUED = (
    r"-[CFw]|--(prefix|dir|cwd|filter|workspace|registry|loglevel|network-timeout|cache\S*|omit|include)"
)


def _installing(words: Sequence[str], folder: Folder) -> Installing | None:
    manager, *args = map(unquote, words)
    if manager not in _MANAGERS:
        return None
    options, rest = take_options(args, _VALUED)
    if rest[:2] == ["global", "add"]:
        options, rest = [("-g", "")], rest[1:]
    if not (rest[0] in _VERBS if rest else manager == "yarn" and not {"-v", "--version"} & set(args)):
        return None
    if not any(
        re.fullmatch(r"-[a-z]?g[a-z]?|--global|--location=global", w) for w in (*args, *dict(options))
    ):
        args = ["install", "--frozen-lockfile"] if [manager, *args] == ["pnpm", "ci"] else args
        quiet = ["--no-audit", "--no-fund"] if manager == "npm" else []
        return Installing((shlex.join([manager, *args, *(flag for flag in quiet if flag not in args)]),))
    wanted = [w for w in rest[1:] if w[:1] != "-" and w.partition("@")[0] not in (*_MANAGERS, "corepack")]
    command = f'npm install --no-audit --no-fund --prefix "{TOOLS_FOLDER}" {shlex.join(wanted)}'
    return Installing((command,) if wanted else ())


VOCABULARY = Vocabulary(
    "node",
    runtime="Node",
    version_command=("node", "--version"),
    version_parts=1,
    version_folders=(
        "$NVM_DIR/versions/node/v{}.*/bin",
        "$HOME/.nvm/versions/node/v{}.*/bin",
        "$HOME/.local/share/fnm/node-versions/v{}.*/installation/bin",
        "$HOME/.volta/tools/image/node/{}.*/bin",
        "$HOME/.asdf/installs/nodejs/{}.*/bin",
        "$HOME/.local/share/mise/installs/node/{}.*/bin",
        "$RUNNER_TOOL_CACHE/node/{}.*/*/bin",
    ),
    version_keys=r"node(js)?([-_]?version)?",
    version_inputs={"actions/setup-node": "node-version"},
    tests=r"ava|tape?|uvu|jasmine|_mocha|borp|lab|qunit|(ng|vue-cli-service|craco|rstest) test\S*",
    lints=r"xo|standard|semistandard|ts-standard|neostandard|oxlint|tslint|jshint|stylelint|tsd|tstyche"
    r"|knip|publint"
    r"|svelte-check|(astro|dprint) check|(next|ng|vue-cli-service) lint|nuxi typecheck|markdownlint\S*"
    r"|cspell|flow",
    formats=r"prettier|oxfmt|dprint fmt",
    builds=r"tsup|tsdown|unbuild|obuild|rollup|webpack|esbuild|babel|swc|ncc|microbundle|bunchee|tshy|pkgroll"
    r"|(vite|next|nuxt|nuxi|astro|ng|nest|bun|react-scripts|remix|parcel) build|prisma generate"
    r"|svelte-kit sync"
    r"|nux[it] prepare",
    quiet=r"corepack|nvm|(npm|pnpm|yarn) (-s )?(config|ls|list|cache|store|set|why|-v)",
    aside=r"(npm|pnpm|yarn)( npm)? (pack|audit|outdated|dedupe)|typedoc|vitepress|docusaurus|size-limit|attw"
    r"|(c8|nyc) report|report|node -[pe]|commitlint|changeset status|(build-)?storybook",
    system=r"playwright|cypress|karma|wdio|testcafe|electron\S*|deno",
    installing=_installing,
    fan_out=fan_out,
)
