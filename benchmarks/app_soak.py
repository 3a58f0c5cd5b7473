"""Pull request events under fire: repeated and reordered deliveries, killed processes, and GitHub errors.

    python -m benchmarks.app_soak [--events 1000] [--repositories 20] [--rate 4] [--seed 1]

Two hosts with their own disks share one Redis, with the sandbox on and the default timers. Afterwards every
open pull request is compared with the verdict that its content must get. The exit code is 1 if any is wrong.
"""

import argparse
import os
import random
import sys
import time
from collections import Counter

from tests.app.support import config, repository
from tests.fakegithub.stack import Stack

LOCKED = [f"locked/{index}.txt" for index in range(60)]
"""Protected on the release branch only. More than one request's worth of annotations."""
EVENTS = {"open": 20, "push": 50, "edit": 10, "retarget": 10, "close or reopen": 10}
FAULTS = [
    {"status": 502, "chance": 0.02},
    {"status": 502, "chance": 0.01, "after": True},
    {"status": 0, "chance": 0.01, "after": True},
    {"status": 429, "chance": 0.001, "headers": {"Retry-After": "3"}},
]


class Soak:
    def __init__(self, stack, repositories, seed):
        self.stack, self.github, self.random = stack, stack.github, random.Random(seed)
        self.hosts = [stack.serve, stack.add_host()]
        self.repositories = [repository(stack) for _ in range(repositories)]
        for each in self.repositories:
            each.commit(
                config(gates={"policy": {"protected_paths": ["locked/**"]}}), parent="main", branch="release"
            )
        self.pulls, self.late, self.tally = [], [], Counter()
        self.content = {}
        """Commit to whether its test fails, and whether it touches the locked files."""
        self.asked = Counter()
        """For each commit, the events that called for a new verdict."""

    def commit(self, repo):
        fails, locked = self.random.random() < 0.3, self.random.random() < 0.2
        files = {"app.sh": f"echo {len(self.content)}; sleep 0.2; exit {int(fails)}\n"}
        head = repo.commit(files | dict.fromkeys(LOCKED * locked, "x\n"), parent="main")
        self.content[head] = fails, locked
        return head

    def act(self):
        [kind] = self.random.choices(list(EVENTS), EVENTS.values()) if self.pulls else ["open"]
        if kind == "open":
            repo = self.random.choice(self.repositories)
            self.pulls.append(repo.open_pull(head=self.commit(repo), fork=self.random.random() < 0.3))
        pull = self.pulls[-1] if kind == "open" else self.random.choice(self.pulls[-30:])
        if pull.state == "closed":
            pull.update("reopened", state="open")
        elif kind == "push":
            pull.push(head=self.commit(pull.repository))
        elif kind == "edit":
            pull.update(body=f"{pull.body} More.")
        elif kind == "retarget":
            pull.update(base="release" if pull.base == "main" else "main")
        elif kind != "open":
            pull.update("closed", state="closed")
        self.asked[pull.head] += 1

    def event(self):
        with self.github.hooks.held() as deliveries:
            self.act()
        [delivery] = deliveries
        if self.random.random() < 0.1:
            self.tally["Deliveries repeated"] += 1
            self.late.append(delivery)
        if self.random.random() < 0.2:
            self.tally["Deliveries held back and reordered"] += 1
            self.late.append(delivery)
        else:
            self.github.hooks.deliver(delivery)
        while len(self.late) > 10:
            self.github.hooks.deliver(self.late.pop(self.random.randrange(len(self.late))))

    def kill(self, host, name):
        self.stack.wait_for(lambda: host.child(name)).kill()
        self.tally[f"kill -9 of {name if name in ('web', 'redis') else 'a worker'}"] += 1

    def run(self, events, rate):
        faults = [self.github.fail(".", times=float("inf"), **fault) for fault in FAULTS]
        started = time.monotonic()
        for number in range(1, events + 1):
            time.sleep(max(0, started + number / rate - time.monotonic()))
            self.event()
            if number % 50 == 0:
                self.kill(self.random.choice(self.hosts), self.random.choice(["quick-1", "slow-1"]))
            if number in (events // 3, 2 * events // 3):
                self.kill(self.stack.serve, "redis")
                self.kill(self.stack.serve, "web")
        for delivery in self.late:
            self.github.hooks.deliver(delivery)
        self.github.faults.clear()
        self.tally["GitHub errors injected"] = sum(fault.hits for fault in faults)
        self.tally["Deliveries that we did not acknowledge"] = sum(
            d.status_code != 202 for d in self.of_pulls()
        )

    def of_pulls(self):
        return [delivery for delivery in self.github.hooks.log if delivery.event == "pull_request"]

    def has_settled(self):
        delivered = {delivery.guid for delivery in self.of_pulls() if delivery.status_code == 202}
        return all(delivery.guid in delivered for delivery in self.of_pulls()) and self.stack.is_idle()

    def faults_of(self, pull):
        fails, locked = self.content[pull.head]
        places = LOCKED * (locked and pull.base == "release")
        passes = not fails and not places
        verdicts = [run.external_id for run in pull.check_runs() if run.conclusion != "cancelled"]
        reports = [comment.body for comment in pull.comments]
        return {
            "Wrong or missing verdicts": not pull.check
            or pull.check.conclusion != ("success" if passes else "failure"),
            "Verdicts posted twice": len(verdicts) != len(set(verdicts))
            or len(verdicts) > self.asked[pull.head],
            "Wrong or repeated annotations": not pull.check
            or sorted(place[0] for place in pull.check.places) != sorted(places),
            "Missing or repeated comments": len(reports) != 1,
            "Stale comments": not all(
                pull.head[:10] in text and ("✅ Passed" in text) == passes for text in reports
            ),
        }

    def faults(self):
        found = Counter()
        for pull in self.pulls:
            if pull.state == "open":
                found.update({name: int(wrong) for name, wrong in self.faults_of(pull).items()})
        runs = [run for repo in self.repositories for run in repo.check_runs]
        found["Check runs left in progress"] = sum(run.status != "completed" for run in runs)
        return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1000)
    parser.add_argument("--repositories", type=int, default=20)
    parser.add_argument("--rate", type=float, default=4, help="events a second")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with Stack(validate=False) as stack:
        soak = Soak(stack, args.repositories, args.seed)
        soak.run(args.events, args.rate)
        last_fault, backlog = time.monotonic(), stack.queue.due("slow")[0]
        stack.wait_for(soak.has_settled, timeout=1800)
        faults = soak.faults()
        rows = {
            "Events, repositories": f"{args.events}, {args.repositories}",
            "Pull requests open at the end": sum(pull.state == "open" for pull in soak.pulls),
            **dict(sorted(soak.tally.items())),
            "Verifications waiting at the last fault": backlog,
            "From the last fault to rest": f"{time.monotonic() - last_fault:.0f} s",
            **faults,
            "Load average": f"{os.getloadavg()[0]:.1f}",
        }
        print(
            "| Measure | Result |\n|---|---|",
            *(f"| {name} | {value} |" for name, value in rows.items()),
            sep="\n",
        )
        if any(faults.values()):
            print(stack.log, file=sys.stderr)
            raise SystemExit(1)


if __name__ == "__main__":
    main()
