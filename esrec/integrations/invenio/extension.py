"""Make signed-in readers' searches personal, take their views and downloads as feedback, and erase deleted users."""

import os
from pathlib import Path
from typing import Any

from celery import shared_task
from flask import Flask, current_app, g, request
from invenio_access.permissions import authenticated_user
from invenio_accounts.models import User
from invenio_rdm_records.services.config import RDMCommunityRecordSearchOptions, RDMSearchOptions
from invenio_records_resources.services.records.params import ParamInterpreter
from invenio_search.utils import build_alias_name
from sqlalchemy import event as sql_events
from sqlalchemy.orm import Session, object_session

from esrec.config import DEFAULT_FILE, Settings, load_settings
from esrec.errors import EsrecError
from esrec.portal.wrapper import Personalized, personalize
from esrec.recommender import Recommender
from esrec.threads import lazy
from esrec.types.article import Json
from esrec.types.event import LATEST, Action

FIELDS = {
    "id": "id",
    "work": "parent.id",
    "doi": "pids.doi.identifier",
    "title": "metadata.title",
    "abstract": "metadata.description",
    "keywords": "metadata.subjects.subject",
    "authors": "metadata.creators.person_or_org.name",
    "date": "metadata.publication_date",
    "arrived": "created",
    "downloads": "stats.all_versions.unique_downloads",
    "views": "stats.all_versions.unique_views",
    "type": "metadata.resource_type.id",
    "language": "metadata.languages.id",
    "references": "metadata.related_identifiers.identifier",
    "relation": "metadata.related_identifiers.relation_type.id",
}
JOURNAL_FIELDS = {"venue": "custom_fields.journal:journal.title.keyword", "issn": "custom_fields.journal:journal.issn"}
PUBLIC = {"access.record": "public", "deletion_status": "P", "versions.is_latest": True}
SEARCH_OPTIONS = {
    "RDM_SEARCH_OPTIONS_CLS": RDMSearchOptions,
    "RDM_COMMUNITY_RECORD_SEARCH_OPTIONS_CLS": RDMCommunityRecordSearchOptions,
}
ACTION_OF_EVENT: dict[str, Action] = {"record-view": "view", "file-download": "download"}
IN_THIS_ORDER = "esrec_order"  # a parameter of a search, which no URL can set
DELETED_USERS = "esrec deleted users"


class Extension:
    def __init__(self, app: Flask) -> None:
        app.extensions["esrec"] = self
        for key, standard in SEARCH_OPTIONS.items():
            options = app.config.get(key, standard)
            interpreters = {"params_interpreters_cls": [*options.params_interpreters_cls, _Personal]}
            app.config[key] = type(options.__name__, (options,), interpreters)
        events = app.config["STATS_EVENTS"] = dict(app.config["STATS_EVENTS"])
        for name in ACTION_OF_EVENT.keys() & events.keys():  # first, because a later builder drops the API's views
            builders = [_Feedback(ACTION_OF_EVENT[name]), *events[name]["event_builders"]]
            events[name] = events[name] | {"event_builders": builders}
        self.settings = _settings_of(app)  # now, so that a wrong one stops the start and not every search

    @lazy
    def client(self) -> Personalized:
        return personalize(self.settings.client, self.settings)

    @lazy
    def recommender(self) -> Recommender:
        return Recommender(config=self.settings)


def extension() -> Extension:
    own: Extension = current_app.extensions["esrec"]
    return own


def reader_of(identity: Any) -> str | None:
    """Return the id of a signed-in user. An anonymous visitor and the system are no readers."""
    return str(identity.id) if authenticated_user in identity.provides and str(identity.id).isdigit() else None


def _settings_of(app: Flask) -> Settings:
    """Take Invenio's layout as the defaults, under the instance's esrec.toml and the `ESREC_` keys of invenio.cfg."""
    given = {name: value for name, value in app.config.get_namespace("ESREC_").items() if name in Settings.model_fields}
    file = Path(app.instance_path, DEFAULT_FILE)
    stated = load_settings(file if file.exists() else os.devnull, **given)
    has_journals = any(field.name == "journal:journal" for field in app.config.get("RDM_CUSTOM_FIELDS", ()))
    return load_settings(
        stated,
        client=app.extensions["invenio-search"].client,
        index=build_alias_name("rdmrecords-records", app=app),
        fields=FIELDS | (JOURNAL_FIELDS if has_journals else {}) | stated.fields,
        visibility=stated.visibility or {"bool": {"filter": [{"term": {k: v}} for k, v in PUBLIC.items()]}},
    )


class _Personal(ParamInterpreter):
    def apply(self, identity: Any, search: Any, params: Json) -> Any:
        if (ids := params.pop(IN_THIS_ORDER, None)) is not None:
            params["sort"] = "bestmatch"
            return _in_order(search, ids)
        reader = reader_of(identity)
        return search.using(extension().client.bind(reader)) if reader else search


def _in_order(search: Any, ids: list[str]) -> Any:
    """Narrow a search to these records, and sort it as they are listed."""
    places = [{"filter": {"term": {"id": id}}, "weight": len(ids) - place} for place, id in enumerate(ids)]
    search = search.filter("terms", id=ids).sort("_score")
    search.query = {"function_score": {"query": search.query.to_dict(), "functions": places, "boost_mode": "replace"}}
    return search


class _Feedback:
    """Stands among the builders of a statistics event, which later loses all trace of who it was."""

    def __init__(self, action: Action) -> None:
        self._action = action

    def __call__(self, event: Json, app: Flask, record: Any, **_: Any) -> Json:
        is_previewer = self._action == "download" and "/preview/" in (request.referrer or "")
        try:
            if (reader := reader_of(g.identity)) and not record.is_draft and not is_previewer:
                extension().recommender.record(reader, record["id"], self._action, request=LATEST, wait=False)
        except Exception:  # or Invenio would lose its own event
            app.logger.exception("esrec could not queue feedback.")
        return event


@shared_task(autoretry_for=(EsrecError,), retry_backoff=True, max_retries=200, ignore_result=True)
def erase_reader(user: int) -> None:
    extension().recommender.delete_profile(user)


@sql_events.listens_for(User, "after_delete")
def _note_deletion(mapper: Any, connection: Any, user: Any) -> None:
    object_session(user).info.setdefault(DELETED_USERS, set()).add(user.id)


@sql_events.listens_for(Session, "after_transaction_end")
def _erase_deleted_users(session: Any, transaction: Any) -> None:
    """Erase those who are really gone: the deletion may have been rolled back."""
    for user in session.info.pop(DELETED_USERS, ()) if transaction.parent is None else ():
        with Session(session.get_bind(User)) as afresh:
            is_gone = afresh.get(User, user) is None
        if is_gone:
            erase_reader.delay(user)
