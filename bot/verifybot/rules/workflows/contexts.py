"""What a workflow's expressions see in a run for an ordinary pull request."""

from verifybot.core.plan import WORKSPACE
from verifybot.rules.workflows.expressions import SECRET_MARK, Contexts, Each, Partial, Unknown


def pull_request(event: str) -> Contexts:
    """It is open, is no draft, has no label, and a person wrote it. No cache has anything for it."""
    author = Partial(login="someone", type="User")
    request = Partial(draft=False, merged=False, state="open", labels=[], title="", body="", user=author)
    payload = Partial(
        action="synchronize",
        pull_request=request if event == "pull_request" else None,
        head_commit=Partial(message="") if event == "push" else None,
        **dict.fromkeys(("inputs", "label", "release", "schedule", "workflow_run", "comment", "issue")),
    )
    github = Partial(
        event_name=event,
        event=payload,
        actor="someone",
        ref="refs/pull/1/merge" if event == "pull_request" else "refs/heads/any-branch",
        ref_name="1/merge" if event == "pull_request" else "any-branch",
        ref_type="branch",
        head_ref="any-branch" if event == "pull_request" else "",
        workspace=WORKSPACE,
        token=Unknown(f"{SECRET_MARK}GITHUB_TOKEN"),
    )
    return {
        "github": github,
        "secrets": Unknown(SECRET_MARK),
        "steps": Each(Partial(outputs=Partial({"cache-hit": ""}))),
        "env": {},
        "inputs": {},
        "runner": Partial(),
    }
