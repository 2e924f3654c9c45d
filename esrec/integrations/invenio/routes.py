"""Serve related records and a reader's list. esrec orders them, and Invenio's own search finds and shows them."""

from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, current_app, g, request
from flask_resources import (
    HTTPJSONException,
    Resource,
    create_error_handler,
    resource_requestctx,
    response_handler,
    route,
)
from invenio_records_resources.resources.records.resource import (
    request_extra_args,
    request_search_args,
    request_view_args,
)
from invenio_records_resources.resources.records.utils import search_preference
from invenio_records_resources.services.errors import PermissionDeniedError

from esrec.errors import EsrecError, UnknownArticle
from esrec.integrations.invenio.extension import IN_THIS_ORDER, extension, reader_of
from esrec.types.article import Json

DEFAULT_SIZE = 10


def add_routes(app: Flask) -> None:
    """Add the two routes to the API's application, and the sidebar's template and script to that of the pages."""
    if "records" in app.blueprints:
        app.register_blueprint(_Lists(app.extensions["invenio-rdm-records"].records_resource).as_blueprint())
    else:
        files = {"template_folder": "templates", "static_folder": "static", "static_url_path": "/esrec"}
        app.register_blueprint(Blueprint("esrec", __name__, **files))


class _Lists(Resource):
    def __init__(self, records: Any) -> None:
        super().__init__(records.config)
        self._service = records.service

    def create_blueprint(self, **options: Any) -> Blueprint:
        return Blueprint("esrec", __name__)

    def create_url_rules(self) -> list[Json]:
        return [
            route("GET", "/records/<pid_value>/related", self.related),
            route("GET", "/user/recommendations", self.recommendations),
        ]

    def create_error_handlers(self) -> list[tuple[Any, Any]]:
        return [*super().create_error_handlers(), (EsrecError, create_error_handler(_unavailable))]

    @request_extra_args
    @request_search_args
    @request_view_args
    @response_handler(many=True)
    def related(self) -> tuple[Json, int]:
        record = self._service.read(g.identity, resource_requestctx.view_args["pid_value"])
        return self._listed(record.id), 200

    @request_extra_args
    @request_search_args
    @response_handler(many=True)
    def recommendations(self) -> tuple[Json, int]:
        if not reader_of(g.identity):
            raise PermissionDeniedError
        return self._listed(None), 200

    def _listed(self, like: str | None) -> Json:
        service, params = self._service, {"size": DEFAULT_SIZE, "page": 1} | resource_requestctx.args
        service.require_permission(g.identity, "search")
        everything = service.search_request(g.identity, {}, service.record_cls, service.config.search)
        try:
            ids = extension().recommender.ranked_ids(
                like,
                user=reader_of(g.identity),
                visibility=everything.query.to_dict(),
                k=min(params["size"], extension().settings.t),
                page=params["page"],
                experiment=not (params.get("q") or params.get("facets")),  # which change what the page shows
            )
        except UnknownArticle:  # it is too new to be searched
            ids = []
        expand = params.get("expand", False)
        reply: Json = service.search(g.identity, params | {IN_THIS_ORDER: ids}, search_preference(), expand).to_dict()
        here = current_app.config["SITE_API_URL"].rstrip("/") + request.path
        return reply | {"links": {name: f"{here}?{urlsplit(link).query}" for name, link in reply["links"].items()}}


def _unavailable(error: EsrecError) -> Any:
    current_app.logger.warning("esrec cannot make a list: %s", error)
    return HTTPJSONException(code=503, description="Recommendations are not available now.")
