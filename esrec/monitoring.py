"""Keep Prometheus metrics for the HTTP API and the proxy. No label holds a reader, an article or a query."""

import os
from collections.abc import Mapping

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Monitor:
    content_type = CONTENT_TYPE_LATEST

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("esrec_requests", "Requests answered", ["route", "status"], registry=registry)
        self.fallbacks = Counter(
            "esrec_fallbacks", "Requests that got less than they asked", ["reason"], registry=registry
        )
        self._stages = Histogram(
            "esrec_stage_seconds", "Latency by stage", ["stage"], buckets=BUCKETS, registry=registry
        )

    def observe(self, seconds_by_stage: Mapping[str, float]) -> None:
        for stage, seconds in seconds_by_stage.items():
            self._stages.labels(stage).observe(seconds)

    def render(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        all_workers = CollectorRegistry()
        MultiProcessCollector(all_workers)  # type: ignore[no-untyped-call]
        return generate_latest(all_workers)
