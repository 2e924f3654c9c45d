"""Make and check reader tokens, feed addresses and receipts. All come from one key, so every worker accepts them.

Each holds the reader's `access` count, and is revoked by raising that count.
"""

import hmac
import re
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

import jwt
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from filelock import FileLock

from esrec.config import Settings
from esrec.errors import ConfigError
from esrec.local.server import default_home

SHORTEST_SECRET = 16
NAME_BLOCK = 32  # names are padded to this, so that an address hides their length too


class Pass(NamedTuple):
    user: str
    access: int


class Keys:
    def __init__(self, settings: Settings) -> None:
        self._secret = _checked(settings.secret.get_secret_value()) if settings.secret else None
        root = self._secret or _local_key(settings.home or default_home())
        self._token_key = _signing_key(hmac.digest(root, f"token {settings.index}".encode(), "sha256"))
        self._visitor_key = hmac.digest(root, f"visitor {settings.index}".encode(), "sha256")
        self._feeds = AESSIV(hmac.digest(root, f"feed {settings.index}".encode(), "sha512"))
        self._receipts = AESSIV(hmac.digest(root, f"receipt {settings.index}".encode(), "sha512"))

    @property
    def has_secret(self) -> bool:
        return self._secret is not None

    def is_service_token(self, token: str) -> bool:
        return self._secret is not None and hmac.compare_digest(token.encode(), self._secret)

    def reader_token(self, user: str, expires: datetime, access: int = 0) -> str:
        return jwt.encode({"sub": user, "exp": expires, "access": access}, self._token_key, "HS256")

    def pass_of_token(self, token: str) -> Pass | None:
        try:
            claims = jwt.decode(token, self._token_key, ["HS256"], options={"require": ["sub", "exp"]})
        except jwt.InvalidTokenError:
            return None
        return Pass(claims["sub"], claims.get("access", 0))

    def visitor(self, address: str, browser: str) -> str:
        """Name an anonymous visitor for one day. Without the key, the name says nothing of their address."""
        return hmac.digest(self._visitor_key, f"{date.today()} {address} {browser}".encode(), "sha256").hex()[:20]

    def feed_address(self, user: str, access: int = 0) -> str:
        """Encrypt the reader's name with AES-SIV, which gives the same address every time."""
        name = (f"{user}\0{access}" if access else user).encode()
        return urlsafe_b64encode(self._feeds.encrypt(name + bytes(-len(name) % NAME_BLOCK), None)).decode().rstrip("=")

    def pass_of_feed(self, address: str) -> Pass | None:
        try:
            name = self._feeds.decrypt(urlsafe_b64decode(address + "=="), None).rstrip(b"\0").decode()
        except (ValueError, InvalidTag):
            return None
        user, _, access = name.partition("\0")
        return Pass(user, int(access or 0))

    def receipt(self, content: bytes, owner: Pass) -> str:
        """Seal what only its owner may hand back, and only until their access is revoked."""
        return urlsafe_b64encode(self._receipts.encrypt(content, [repr(owner).encode()])).decode()

    def content_of(self, receipt: str, owner: Pass) -> bytes | None:
        try:
            return self._receipts.decrypt(urlsafe_b64decode(receipt), [repr(owner).encode()])
        except (ValueError, InvalidTag):
            return None


def _checked(secret: str) -> bytes:
    if len(secret) < SHORTEST_SECRET or not re.fullmatch(r"[!-~]+", secret):
        raise ConfigError(
            f"ESREC_SECRET must be at least {SHORTEST_SECRET} ASCII characters with no spaces. "
            "Make one with `openssl rand -hex 32`."
        )
    return secret.encode()


def _signing_key(secret: bytes) -> jwt.PyJWK:
    """Wrap the secret as a JSON Web Key, because PyJWT has deprecated bare bytes."""
    return jwt.PyJWK({"kty": "oct", "k": urlsafe_b64encode(secret).decode()}, "HS256")


def _local_key(home: Path) -> bytes:
    """Read or create a key on disk to stand in for the secret, so that feed addresses outlive the process."""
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
