"""Writes esrec.toml for an index that esrec did not create. The index is only read."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from esrec.config import FORMAT, STANDARD_CRITERIA, Settings
from esrec.engine.connection import Connection
from esrec.engine.fields.attached import AttachedSchema
from esrec.engine.fields.mapping import TEXT, Field, fields_of, keeps_source
from esrec.engine.fields.schema import doc_value_of
from esrec.engine.indices import is_catalogue, mappings_of
from esrec.engine.queries.clauses import random_sample
from esrec.engine.replies import hits_of
from esrec.engine.transport import Address
from esrec.errors import ConfigError
from esrec.portal.guessing import ROLES, Guess, guess_roles, guess_visibility
from esrec.portal.losses import losses_of
from esrec.types.article import Json

MOST_DOC_VALUES = 100  # the engine's limit


class Attachment(NamedTuple):
    toml: str
    guesses: dict[str, Guess]
    unsupplied: list[str]  # criteria that the index has nothing for
    losses: list[str]


def attach(connection: Connection, settings: Settings) -> Attachment:
    mappings = mappings_of(connection, settings.index)
    if is_catalogue(mappings):
        raise ConfigError(f"esrec created '{settings.index}' and knows its fields: just pass --index {settings.index}.")
    fields = fields_of(mappings.values())
    sample = _sample(connection, settings.index, fields, all(map(keeps_source, mappings.values())))
    if not sample:
        raise ConfigError(f"'{settings.index}' has no documents to guess from. Attach it once it is filled.")
    guesses = guess_roles(fields, sample)
    supplied = {*guesses, *(["venue_level"] if settings.venues and "venue" in guesses else [])}
    unsupplied = [name for name, criterion in STANDARD_CRITERIA.items() if not supplied & criterion.indicators.keys()]
    unsupplied += [] if "references" in guesses else ["links"]

    lines = [f"# Written by `esrec attach` from the mapping and {len(sample)} records. Check it with `esrec doctor`."]
    lines += [f"format = {FORMAT}", f"index = {_toml(settings.index)}"]
    if settings.url:
        lines += ["# Credentials go in ESREC_API_KEY, or in ESREC_USERNAME and ESREC_PASSWORD."]
        lines += [f"url = {_toml(Address.of(settings.url.get_secret_value(), settings).url)}"]
    lines += [f"ca_file = {_toml(str(settings.ca_file.resolve()))}"] if settings.ca_file else []
    lines += ["", "# Venue levels from a Scimago, CORE or CNKI list, or two columns of your own."]
    lines += [f"venues = {_toml(str(settings.venues.resolve()))}" if settings.venues else '# venues = "scimago.csv"']
    lines += ["", "# Which field plays which role. These are guesses: correct or remove any."]
    lines += [_role_line(role, guesses.get(role)) for role in ROLES]
    lines += [f"# The index has nothing for: {', '.join(unsupplied)}."] if unsupplied else []
    lines += [
        "",
        "# Recommendations refuse to run until one of these is set. Re-ranked searches need neither,",
        "# because they show only what the portal's own query matched.",
        '# visibility = "public"',
        f"# visibility = {_toml(guess_visibility(fields) or {'term': {'status': 'published'}})}",
    ]
    return Attachment("\n".join(lines) + "\n", guesses, unsupplied, _losses(mappings, settings, guesses))


def _sample(connection: Connection, index: str, fields: Mapping[str, Field], has_source: bool) -> list[Json]:
    """Without a source there are only doc values to go by, and the names of the text fields."""
    if has_source:
        return [hit["_source"] for hit in hits_of(connection.search(index, random_sample([])))]
    readable = [field for field in fields.values() if field.doc_values][:MOST_DOC_VALUES]
    body = random_sample([]) | {"docvalue_fields": list(map(doc_value_of, readable))}
    texts = {field.source: "text" for field in fields.values() if field.type in TEXT}
    return [texts | hit.get("fields", {}) for hit in hits_of(connection.search(index, body))]


def _losses(mappings: Mapping[str, Json], settings: Settings, guesses: Mapping[str, Guess]) -> list[str]:
    guessed = Settings(index=settings.index, fields={role: guess.field.path for role, guess in guesses.items()})
    try:
        return list(losses_of(AttachedSchema(mappings, guessed), guessed))
    except ConfigError:  # no text was recognised, which is said anyway
        return []


def _role_line(role: str, guess: Guess | None) -> str:
    if not guess:
        return f'# fields.{role} = ""  # none found' + "; the engine's _id is used" * (role == "id")
    return f"fields.{role} = {_toml(guess.field.path)}  # {guess.field.type}, in {guess.coverage:.0%} of the records"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_toml_key(key)} = {_toml(item)}" for key, item in value.items())
        return f"{{ {pairs} }}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def _toml_key(key: str) -> str:
    return key if key.isidentifier() and key.isascii() else _toml(key)
