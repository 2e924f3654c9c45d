"""Indices shaped like those of five real portals, and the requests that those portals send."""

from dataclasses import dataclass, field

from esrec.types.identity import digest

KEYWORD, TEXT, INTEGER, BOOLEAN = ({"type": name} for name in ("keyword", "text", "integer", "boolean"))
OPAQUE = {"type": "keyword", "index": False, "doc_values": False}


def text(*subfields):
    return {"type": "text", "fields": {name: {"type": "keyword", "ignore_above": 256} for name in subfields}}


def nested(**properties):
    return {"type": "nested", "properties": properties}


def iso(article):
    return f"{article['year']}-{article['month']:02}" if "month" in article else str(article["year"])


@dataclass
class Portal:
    mapping: dict  # by dotted path
    document: object  # (number, article, hidden) -> source
    visibility: str
    roles: dict
    requests: list  # of (body, URL parameters, None or part of the reason for passing through)
    shards: int = 1
    extra: dict = field(default_factory=dict)


def invenio(number, article, hidden):
    return {
        "id": digest(number)[:11],
        "created": "2024-01-01T00:00:00",
        "parent": {"id": f"p{number}", "is_verified": number % 3 == 0},
        "access": {"record": "restricted" if hidden else "public"},
        "pids": {"doi": {"identifier": article["doi"].upper()}},
        "metadata": {
            "title": article["title"],
            "description": f"<p>{article.get('abstract', '')}</p>",
            "publication_date": f"{article['year']}/{article['year'] + 1}" if number % 7 == 0 else iso(article),
            "resource_type": {"id": "publication-article", "title": {"en": "Journal article"}},
            "languages": [{"id": "eng"}],
            "creators": [{"person_or_org": {"name": name}} for name in article.get("authors", [])],
            "subjects": [{"subject": word} for word in article.get("keywords", [])],
        },
        "custom_fields": {"journal:journal": {"title": article.get("venue")}},
        "stats": {"all_versions": {"unique_downloads": article.get("downloads"), "unique_views": number % 50}},
    }


def inspire(number, article, hidden):
    return {
        "control_number": 1000 + number,
        "_collections": ["Hidden" if hidden else "Literature"],
        "_ui_display": article["title"],
        "titles": [{"title": article["title"]}],
        "abstracts": [{"value": article.get("abstract", "")}],
        "dois": [{"value": article["doi"]}],
        "earliest_date": iso(article),
        "citation_count": article.get("citations"),
        "citation_count_without_self_citations": article.get("citations"),
        "publication_info": [{"journal_title": article.get("venue")}],
        "document_type": ["article"],
        "languages": ["en"],
        "authors": [{"full_name": name} for name in article.get("authors", [])],
    }


def doaj(number, article, hidden):
    return {
        "id": digest(number),
        "es_type": "article",
        "created_date": f"2020-01-{1 + number % 28:02}",
        "admin": {"in_doaj": not hidden},
        "index": {"date": f"{article['year']}-01-01T00:00:00Z"},
        "bibjson": {
            "title": article["title"],
            "abstract": article.get("abstract"),
            "year": str(article["year"])[2:],
            "identifier": [{"id": "1234-5678"}, {"id": article["doi"]}],
            "journal": {"title": article.get("venue"), "issns": ["1234-5678"], "language": ["EN"]},
            "author": [{"name": name} for name in article.get("authors", [])],
        },
    }


def openalex(number, article, hidden):
    return {
        "id": f"https://openalex.org/W{number}",
        "doi": f"https://doi.org/{article['doi']}",
        "display_name": article["title"],
        "abstract": article.get("abstract"),
        "abstract_inverted_index": "{}",
        "publication_date": f"{article['year']}-06-01",
        "publication_year": article["year"],
        "cited_by_count": article.get("citations") or None,
        "primary_location": {"source": {"display_name": article.get("venue")}},
        "authorships": [{"author": {"display_name": name}} for name in article.get("authors", [])],
        "referenced_works": [f"https://openalex.org/W{number // 2}"],
        "type": "article",
        "language": "en",
        "is_xpac": hidden,
    }


def koha(number, article, hidden):
    return {
        "title": [article["title"]],
        "abstract": [article.get("abstract", "")],
        "author": article.get("authors", []),
        "date-of-publication": [f"c{article['year']}."],
        "issues": [article.get("downloads", 0) // 10],
        "host-item": [article.get("venue")],
        "itype": ["BK"],
        "ln": ["eng"],
        "suppress": hidden,
        "local-number__sort": f"{number:06}",
        "marc_data": "...",
    }


def searching(words, *filters):
    return {"bool": {"must": [{"query_string": {"query": words}}], "filter": list(filters)}}


WORDS = "graph layout"
PUBLIC = {"term": {"access.record": "public"}}
INVENIO_SEARCH = {
    "query": searching(WORDS, PUBLIC),
    "track_total_hits": True,
    "size": 25,
    "aggs": {"type": {"terms": {"field": "metadata.resource_type.id"}}},
    "post_filter": {"term": {"metadata.languages.id": "eng"}},
}
LITERATURE = searching(WORDS, {"term": {"_collections": "Literature"}})
IN_DOAJ = searching(WORDS, {"term": {"admin.in_doaj": True}})
OPENALEX_SEARCH = {
    "query": searching(WORDS, {"term": {"is_xpac": False}}),
    "sort": ["_score", "publication_date", "id"],
    "_source": {"excludes": ["abstract"]},
    "track_total_hits": True,
    "size": 25,
}

PORTALS = {
    "invenio": Portal(
        {
            "id": KEYWORD,
            "created": {"type": "date"},
            "parent.id": KEYWORD,
            "parent.is_verified": BOOLEAN,
            "access.record": KEYWORD,
            "pids.doi.identifier": KEYWORD,
            "metadata.title": text("keyword"),
            "metadata.description": TEXT,
            "metadata.publication_date": KEYWORD,
            "metadata.resource_type.id": KEYWORD,
            "metadata.resource_type.title.en": TEXT,
            "metadata.languages.id": KEYWORD,
            "metadata.creators.person_or_org.name": TEXT,
            "metadata.subjects.subject": text("keyword"),
            "custom_fields.journal:journal.title": text("keyword"),
            "stats.all_versions.unique_downloads": INTEGER,
            "stats.all_versions.unique_views": INTEGER,
        },
        invenio,
        '{ term = { "access.record" = "public" } }',
        {
            "id": "id",
            "title": "metadata.title",
            "abstract": "metadata.description",
            "date": "metadata.publication_date",
            "downloads": "stats.all_versions.unique_downloads",
            "venue": "custom_fields.journal:journal.title.keyword",
        },
        [
            (INVENIO_SEARCH | {"sort": ["_score"]}, {"version": "true", "preference": "abc"}, None),
            (INVENIO_SEARCH | {"sort": [{"parent.is_verified": {"order": "desc"}}, "_score"]}, {}, None),
            (INVENIO_SEARCH | {"sort": [{"created": {"order": "desc"}}]}, {}, "sorted by a field"),
        ],
        shards=3,
    ),
    "inspire": Portal(
        {
            "control_number": INTEGER,
            "_collections": KEYWORD,
            "_ui_display": OPAQUE,
            "titles.title": TEXT,
            "abstracts.value": TEXT,
            "dois.value": KEYWORD,
            "earliest_date": {"type": "date", "format": "yyyy-MM-dd||yyyy-MM||yyyy"},
            "citation_count": INTEGER,
            "citation_count_without_self_citations": {"type": "integer", "doc_values": False},
            "publication_info": nested(journal_title=text("raw")),
            "document_type": KEYWORD,
            "languages": KEYWORD,
            "authors": nested(full_name=text("raw")),
        },
        inspire,
        '{ term = { _collections = "Literature" } }',
        {
            "id": "control_number",
            "title": "titles.title",
            "date": "earliest_date",
            "citations": "citation_count_without_self_citations",
            "venue": "publication_info.journal_title.raw",
        },
        [
            (
                {"query": LITERATURE, "track_total_hits": True},
                {"_source": "_ui_display,control_number", "size": "25"},
                None,
            ),
            ({"query": LITERATURE, "sort": [{"citation_count": "desc"}]}, {}, "sorted by a field"),
            ({"query": LITERATURE, "aggs": {"t": {"terms": {"field": "document_type"}}}}, {"size": "0"}, "no hits"),
        ],
    ),
    "doaj": Portal(
        {
            "id": text("exact"),
            "es_type": text("exact"),
            "created_date": {"type": "date"},
            "admin.in_doaj": BOOLEAN,
            "index.date": {"type": "date"},
            **{
                f"bibjson.{name}": text("exact")
                for name in ("title", "abstract", "year", "identifier.id", "author.name")
            },
            **{f"bibjson.journal.{name}": text("exact") for name in ("title", "issns", "language")},
        },
        doaj,
        '{ term = { "admin.in_doaj" = true } }',
        {"id": "id.exact", "title": "bibjson.title", "date": "index.date", "venue": "bibjson.journal.title.exact"},
        [
            ({"query": IN_DOAJ, "track_total_hits": True, "from": 0, "size": 200}, {"timeout": "2m"}, None),
            ({"query": IN_DOAJ, "sort": [{"created_date": {"order": "desc"}}], "size": 50}, {}, "sorted by a field"),
        ],
        shards=4,
    ),
    "openalex": Portal(
        {
            "id": KEYWORD,
            "doi": KEYWORD,
            "display_name": text("keyword"),
            "abstract": TEXT,
            "abstract_inverted_index": OPAQUE,
            "publication_date": {"type": "date"},
            "publication_year": INTEGER,
            "cited_by_count": INTEGER,
            "primary_location.source.display_name": text("keyword"),
            "authorships.author.display_name": TEXT,
            "referenced_works": KEYWORD,
            "type": KEYWORD,
            "language": KEYWORD,
            "is_xpac": BOOLEAN,
        },
        openalex,
        "{ term = { is_xpac = false } }",
        {
            "title": "display_name",
            "date": "publication_date",
            "citations": "cited_by_count",
            "references": "referenced_works",
        },
        [
            (OPENALEX_SEARCH, {"preference": "abc", "timeout": "5s"}, None),
            (OPENALEX_SEARCH | {"search_after": [5.0, 0, ""]}, {}, "search_after"),
        ],
    ),
    "koha": Portal(
        {
            **{name: text("raw") for name in ("title", "abstract", "author", "host-item", "itype", "ln")},
            "date-of-publication": TEXT,
            "issues": {"type": "integer", "null_value": 0, "ignore_malformed": True},
            "suppress": BOOLEAN,
            "local-number__sort": KEYWORD,
            "marc_data": {"type": "text", "index": False},
        },
        koha,
        "{ term = { suppress = false } }",
        {"title": "title", "date": "date-of-publication", "downloads": "issues", "venue": "host-item.raw"},
        [
            (
                {
                    "query": searching(f"({WORDS}) AND suppress:false"),
                    "sort": [{"_score": {"order": "desc"}}, {"local-number__sort": {"order": "desc"}}],
                    "aggregations": {"author": {"terms": {"field": "author.raw"}}},
                    "size": 20,
                },
                {"track_total_hits": "true"},
                None,
            )
        ],
        shards=2,
        extra={"_routing": {"required": True}},
    ),
}
