"""Time rivals on the same inputs, interleaved."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np

THREADS = 16

Rivals: TypeAlias = Mapping[str, Callable[[Any], object]]


class Timing(NamedTuple):
    median: float  # milliseconds
    p95: float


def race(
    rivals: Rivals, inputs: Sequence[Any], before: Callable[[str], object] = lambda name: None
) -> dict[str, Timing]:
    """Give each input to each rival once, in a shuffled order. The first half warms up, and `before` is not timed."""
    chance = random.Random(0)
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for value in inputs:
        for name in chance.sample(list(rivals), len(rivals)):
            before(name)
            started = time.perf_counter()
            rivals[name](value)
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: Timing(*np.percentile(all_[len(inputs) // 2 :], [50, 95])) for name, all_ in times.items()}


def per_second(rival: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(rival, inputs))
    return len(inputs) / (time.perf_counter() - started)


def print_heading() -> None:
    print("| esrec | Beside | Median ms | p95 ms | Peer's median | Peer's p95 | Ratio |")
    print("| --- " * 7 + "|")


def print_row(name: str, peer: str, ours: Timing, theirs: Timing) -> None:
    figures = " | ".join(f"{value:.3g}" if value < 1000 else f"{value:,.0f}" for value in (*ours, *theirs))
    ratio = ours.median / theirs.median
    print(f"| {name} | {peer} | {figures} | {ratio:.2f}x |", flush=True)
