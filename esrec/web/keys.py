"""Reader tokens and feed addresses. Both come from one key, so every worker accepts them and nothing is stored."""

import hashlib
import hmac
import re
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import datetime
from pathlib import Path

import jwt
from filelock import FileLock

from esrec.config import Settings
from esrec.errors import ConfigError
from esrec.local.server import default_home

SHORTEST_SECRET = 16
TAG_BYTES = 16
NAME_BLOCK = 32  # names are padded to this, so that an address hides their length too


class Keys:
    def __init__(self, settings: Settings) -> None:
        self._secret = _checked(settings.secret.get_secret_value()) if settings.secret else None
        root = self._secret or _local_key(settings.home or default_home())
        self._token_key, self._tag_key, self._mask_key = (
            hmac.digest(root, f"{purpose} {settings.index}".encode(), "sha256") for purpose in ("token", "tag", "mask")
        )

    @property
    def has_secret(self) -> bool:
        return self._secret is not None

    def is_service_token(self, token: str) -> bool:
        return self._secret is not None and hmac.compare_digest(token.encode(), self._secret)

    def reader_token(self, user: str, expires: datetime) -> str:
        return jwt.encode({"sub": user, "exp": expires}, self._token_key, "HS256")

    def reader_of_token(self, token: str) -> str | None:
        try:
            return str(jwt.decode(token, self._token_key, ["HS256"], options={"require": ["sub", "exp"]})["sub"])
        except jwt.InvalidTokenError:
            return None

    def feed_address(self, user: str) -> str:
        """The name, encrypted with its own authentication tag as the nonce (SIV), so it is the same every time."""
        name = user.encode()
        name += bytes(-len(name) % NAME_BLOCK)
        tag = self._tag(name)
        return urlsafe_b64encode(tag + self._masked(name, tag)).decode().rstrip("=")

    def reader_of_feed(self, address: str) -> str | None:
        try:
            sealed = urlsafe_b64decode(address + "==")
        except ValueError:
            return None
        tag = sealed[:TAG_BYTES]
        name = self._masked(sealed[TAG_BYTES:], tag)
        return name.rstrip(b"\0").decode() if hmac.compare_digest(tag, self._tag(name)) else None

    def _tag(self, name: bytes) -> bytes:
        return hmac.digest(self._tag_key, name, "sha256")[:TAG_BYTES]

    def _masked(self, text: bytes, tag: bytes) -> bytes:
        mask = hashlib.shake_256(self._mask_key + tag).digest(len(text))
        return bytes(a ^ b for a, b in zip(text, mask, strict=True))


def _checked(secret: str) -> bytes:
    if len(secret) < SHORTEST_SECRET or not re.fullmatch(r"[!-~]+", secret):
        raise ConfigError(
            f"ESREC_SECRET must be at least {SHORTEST_SECRET} ASCII characters with no spaces. "
            "Make one with `openssl rand -hex 32`."
        )
    return secret.encode()


def _local_key(home: Path) -> bytes:
    """Stands in for the secret, so that feed addresses outlive the process."""
    path = home.expanduser() / "feed.key"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            path.touch(mode=0o600)
            if not path.read_bytes():
                path.write_text(secrets.token_hex(32))
            return path.read_bytes()
    except OSError as error:
        raise ConfigError(
            f"Cannot keep the key of the feeds in {path} ({error.strerror}). "
            "Set ESREC_HOME to a folder of your own, or set ESREC_SECRET."
        ) from None
