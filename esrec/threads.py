"""Keep locks, threads and connections safe in a server that has threads, and that forks its workers."""

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

_repairs = WeakKeyDictionary[Any, Callable[[Any], object]]()


def after_fork(owner: T, repair: Callable[[T], object]) -> None:
    """Have each forked child call `repair(owner)`, for as long as the owner lives. It must not wait for anything."""
    _repairs[owner] = repair


def new_lock() -> threading.Lock:
    """Make a lock that is free in a forked child, where the thread that held it does not exist."""
    lock = threading.Lock()
    after_fork(lock, _free)
    return lock


class lazy(Generic[T]):
    """Works out an attribute on its first use. On Python 3.11, `cached_property` has one lock for all instances."""

    def __init__(self, work_out: Callable[[Any], T]) -> None:
        self._work_out = work_out

    def __get__(self, instance: object, owner: type) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._work_out.__name__] = self._work_out(instance)
        return value


def _free(lock: threading.Lock) -> None:
    if lock.locked():
        lock.release()


def _repair_all() -> None:
    for owner, repair in list(_repairs.items()):
        repair(owner)


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(after_in_child=_repair_all)
