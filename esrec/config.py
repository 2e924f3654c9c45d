"""Load the settings: from an argument or flag, else from the environment, else from esrec.toml."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

from esrec.errors import ConfigError
from esrec.types.article import Json
from esrec.types.text import did_you_mean

FORMAT = 3  # of indices, exported profiles and esrec.toml
DEFAULT_MODEL, NO_MODEL = "Xenova/all-MiniLM-L6-v2", "none"
DEFAULT_FILE = Path("esrec.toml")

Learner: TypeAlias = Literal["fitted", "history", "rocchio", "widrow-hoff"]
Finite: TypeAlias = Annotated[float, Field(allow_inf_nan=False)]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]


class CriterionSettings(BaseModel):
    """Defines a criterion as a weighted sum of numeric `indicators`, or by preferences over a categorical `field`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    indicators: dict[str, Annotated[Finite, Field(gt=0)]] = {}
    scale: Literal["log", "linear"] | None = None
    field: str | None = None
    prefer: dict[str, Share] = {}  # learned from each reader where empty
    weight: Finite = 0.1  # of an extra criterion, beside the default weights

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.indicators) == bool(self.field):
            raise ValueError("give either `indicators` or `field`")
        return self


STANDARD_CRITERIA = {
    "authority": CriterionSettings(
        indicators={"citations": 0.5, "venue_level": 0.3, "pagerank": 0.2, "author_rank": 0.1, "affiliation_rank": 0.1}
    ),
    "popularity": CriterionSettings(
        indicators={"downloads": 0.5, "views": 0.3, "browsing_time": 0.2, "readers": 0.1, "recent_readers": 0.5}
    ),
    "recentness": CriterionSettings(indicators={"date": 1}),
}


class Settings(BaseSettings):
    """Holds every setting. docs/configuration.md describes them."""

    model_config = {"env_prefix": "ESREC_", "env_ignore_empty": True, "extra": "forbid", "hide_input_in_errors": True}

    format: int = FORMAT

    client: Any = Field(None, repr=False, exclude=True)  # a program's own, which is used in place of `url`
    url: SecretStr | None = None  # it may hold a password
    api_key: SecretStr | None = None
    username: str | None = None
    password: SecretStr | None = None
    ca_file: Path | None = None
    verify_tls: bool = True
    timeout: float = Field(60, gt=0)
    home: Path | None = None

    index: str = "articles"
    analyzer: str = "scholarly"
    shards: int | None = Field(None, ge=1)
    replicas: int | None = Field(None, ge=0)

    method: Literal["esrec", "paper"] = "esrec"
    k: int = Field(10, ge=1)
    t: int = Field(100, ge=1)
    v: Share | None = None
    weights: dict[str, Finite] = {}
    presets: dict[str, dict[str, Finite]] = {}
    criteria: dict[str, CriterionSettings] = {}
    similarity: Literal["bm25", "cosine"] = "bm25"
    scale: Literal["log", "linear"] = "log"
    embedding_model: str = Field(DEFAULT_MODEL, min_length=1)

    cache_mb: float = Field(256, ge=1, allow_inf_nan=False)

    learner: Learner = "fitted"
    half_life_days: float = Field(1095, gt=0)
    min_coreaders: int = Field(2, ge=1)

    fields: dict[str, str] = {}
    text_fields: list[str] = []
    visibility: Literal["public"] | Json | None = None
    venues: Path | None = None
    budget_ms: float = Field(500, gt=0)

    secret: SecretStr | None = None
    box_origins: list[str] = []

    keep_impressions: bool = False
    impression_days: float = Field(90, gt=0, le=36_500)

    openalex_key: SecretStr | None = None
    openalex_paid: bool = False
    openalex_url: str = "https://api.openalex.org"

    @field_validator("format")
    @classmethod
    def _known_format(cls, value: int) -> int:
        if value > FORMAT:
            raise ValueError("it was written by a newer esrec: upgrade esrec")
        return value

    @field_validator("index")
    @classmethod
    def _index_name(cls, value: str) -> str:
        if not re.fullmatch(r'[^-_+.\\/*?"<>|,#:\sA-Z][^\\/*?"<>|,#:\sA-Z]{0,179}', value):
            raise ValueError("name one index or alias, in lower case and with no spaces or wildcards")
        return value

    @field_validator("criteria")
    @classmethod
    def _criterion_names(cls, value: dict[str, CriterionSettings]) -> dict[str, CriterionSettings]:
        for name in value:
            if name in ("similarity", "coread", "links") or not re.fullmatch(r"[\w-]+", name):
                raise ValueError(f"{name!r} is reserved or is not one word: choose another name")
        return value

    @field_validator("box_origins")
    @classmethod
    def _origins(cls, value: list[str]) -> list[str]:
        """Write the origins as browsers do."""
        origins = [re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", o.lower().rstrip("/")) for o in value]
        if not all(re.fullmatch(r"https?://[^/\s*?#@]+", origin) for origin in origins):
            raise ValueError("name each site by its scheme and host, such as https://portal.example.org")
        return origins

    @field_validator("visibility")
    @classmethod
    def _stated_filter(cls, value: object) -> object:
        if value == {}:
            raise ValueError('give a filter, or "public"')
        return value

    @model_validator(mode="after")
    def _as_in_the_paper(self) -> Self:
        if self.method == "paper":
            self.similarity, self.scale, self.embedding_model = "cosine", "linear", NO_MODEL
            self.learner = "history" if self.learner == "fitted" else self.learner
            self.v = 0.5 if self.v is None else self.v
        return self

    @property
    def all_criteria(self) -> dict[str, CriterionSettings]:
        """Return the criteria that are made of the catalogue's fields. The paper's method has only its own three."""
        criteria = STANDARD_CRITERIA | self.criteria
        return {name: criteria[name] for name in STANDARD_CRITERIA} if self.method == "paper" else criteria


def load_settings(config: str | Path | Settings | None = None, **given: Any) -> Settings:
    """Load the settings from a file, or from others that are already loaded. None counts as not given."""
    given = {name: value for name, value in given.items() if value is not None}
    try:
        if isinstance(config, Settings):
            return Settings(**{**dict(config), **given}) if given else config
        named = config or os.environ.get("ESREC_CONFIG")
        stored = _read(Path(named or DEFAULT_FILE)) if named or DEFAULT_FILE.exists() else {}
        return Settings(**{**stored, **EnvSettingsSource(Settings)(), **given})
    except SettingsError as error:
        raise ConfigError(f"Bad setting in the environment: {error}. Tables and lists are written as JSON.") from None
    except ValidationError as error:
        first = error.errors()[0]
        name, reason = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ") + "."
        if first["type"] == "extra_forbidden":
            reason = f"no such setting.{did_you_mean(name, Settings.model_fields)}"
        raise ConfigError(f"Bad setting `{name}`: {reason}") from None


def _read(path: Path) -> Json:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise ConfigError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    for name in ("ca_file", "home", "venues"):  # relative to the file, wherever the command runs
        if isinstance(stored.get(name), str):
            stored[name] = path.parent / Path(stored[name]).expanduser()
    if isinstance(model := stored.get("embedding_model"), str) and (path.parent / model).is_dir():
        stored["embedding_model"] = str(path.parent / model)
    return stored
