"""The operator's settings, read from the environment."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from verifybot.model.errors import UsageError


@dataclass(frozen=True)
class Settings:
    app_id: int
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)
    """Empty on a host that only runs workers."""
    api_url: str
    redis_url: str = field(repr=False)
    """Empty when `serve` is to start a private Redis."""
    data_dir: Path
    disk_budget: int
    """Bytes that mirrors and caches may take on this host."""
    github_timeout: float
    lease: float
    """Seconds after which a silent worker's task and locks go to another."""
    sweep_interval: float
    checks_grace: float
    """Seconds that another App has to start a check that `from_checks` names."""

    @classmethod
    def load(cls, environ: Mapping[str, str]) -> "Settings":
        """Raises `UsageError`."""
        values = {
            name.removeprefix("VERIFYBOT_"): text.strip()
            for name, text in environ.items()
            if name.startswith("VERIFYBOT_")
        }
        state = Path(environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        return cls(
            app_id=_app_id(values.get("APP_ID", "")),
            private_key=_private_key(values.get("PRIVATE_KEY_FILE", "")),
            webhook_secret=values.get("WEBHOOK_SECRET", ""),
            api_url=_api_url(values.get("GITHUB_API_URL") or "https://api.github.com"),
            redis_url=values.get("REDIS_URL", ""),
            data_dir=Path(values.get("DATA_DIR") or state / "verifybot").expanduser().resolve(),
            disk_budget=int(_number(values, "DISK_BUDGET_GB", 20) * 1e9),
            github_timeout=_number(values, "GITHUB_TIMEOUT_SECONDS", 15),
            lease=_number(values, "LEASE_SECONDS", 20),
            sweep_interval=_number(values, "SWEEP_SECONDS", 60),
            checks_grace=_number(values, "CHECKS_GRACE_SECONDS", 60),
        )

    @property
    def secrets(self) -> tuple[str, ...]:
        """Values that must appear in no output."""
        return tuple(filter(None, (self.private_key, self.webhook_secret, urlsplit(self.redis_url).password)))


def _app_id(text: str) -> int:
    if not text.isdecimal():
        raise UsageError("Set VERIFYBOT_APP_ID to the number shown as App ID on the App's settings page.")
    return int(text)


def _private_key(name: str) -> str:
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    if not name:
        raise UsageError("Set VERIFYBOT_PRIVATE_KEY_FILE to the path of the App's .pem file.")
    try:
        data = Path(name).expanduser().read_bytes()
        load_pem_private_key(data, None)
    except OSError as error:
        raise UsageError(f"VERIFYBOT_PRIVATE_KEY_FILE cannot be read: {error.strerror}.") from None
    except (ValueError, TypeError):
        raise UsageError(
            f"VERIFYBOT_PRIVATE_KEY_FILE: {name} is not a private key. Get one from the App's settings page."
        ) from None
    return data.decode(errors="ignore").removeprefix("\ufeff")


def _api_url(text: str) -> str:
    if not text.startswith(("https://", "http://")):
        raise UsageError("VERIFYBOT_GITHUB_API_URL must be a URL, such as https://github.example.com/api/v3.")
    return text.rstrip("/")


def _number(values: Mapping[str, str], name: str, default: float) -> float:
    try:
        number = float(values.get(name) or default)
    except ValueError:
        number = 0
    if not 0 < number < math.inf:
        raise UsageError(f"VERIFYBOT_{name} must be a number above 0. The default is {default:g}.")
    return number
