"""Chooses the engine: the caller's client, else the configured URL, else the local one."""

from typing import Any

from esrec.config import Settings
from esrec.engine.connection import Connection
from esrec.engine.transport import Address, to_address, to_client
from esrec.local.server import LocalEngine


def address_of(settings: Settings) -> Address:
    """A configured URL is used even if it is down."""
    url = settings.url.get_secret_value() if settings.url else LocalEngine(settings.home).start()
    return Address.of(url, settings)


def connect(settings: Settings, client: Any = None) -> Connection:
    return Connection(to_address(address_of(settings), settings.timeout) if client is None else to_client(client))
