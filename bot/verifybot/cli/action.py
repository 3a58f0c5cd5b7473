"""`verifybot action`."""

import argparse
from dataclasses import replace

from verifybot.cli.progress import log_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("step", choices=("prepare", "run", "publish"), help="as action.yml calls them")


def run(args: argparse.Namespace) -> int:
    from verifybot.actions.state import Work

    if args.step == "prepare":
        from verifybot.actions.prepare import prepare

        return prepare()
    if args.step == "publish":
        from verifybot.actions.publish import publish

        return publish(Work.load())
    from verifybot.actions.verify import verify
    from verifybot.cli.arguments import local_host

    return verify(Work.load(), lambda repo: replace(local_host(repo), progress=log_progress))
