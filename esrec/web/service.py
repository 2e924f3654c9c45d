"""What all routes share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from esrec.monitoring import Monitor
from esrec.recommender import Recommender
from esrec.types.result import Result
from esrec.web.keys import Keys, Pass


@dataclass(frozen=True)
class Service:
    recommender: Recommender
    keys: Keys
    monitor: Monitor

    def holder_of(self, shown: Pass | None) -> str | None:
        """The reader, unless the pass has been revoked."""
        return shown.user if shown and self.recommender.access(shown.user) == shown.access else None

    def measured(self, result: Result) -> Result:
        self.monitor.observe(result.seconds)
        if result.partial:
            self.monitor.fallbacks.labels("partial").inc()
        return result


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(service_of)]
