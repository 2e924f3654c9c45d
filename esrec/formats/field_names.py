"""List what exporters call each field: column names, JSON keys and tags, the most reliable first."""

import re
from collections.abc import Iterable
from functools import lru_cache

_PUNCTUATION = re.compile(r"[^\w%+@]|_")
LANGUAGE_SUFFIX = re.compile(r"\[(?:[a-z]{2,3}(?:[_ -][a-z\d]{2,4})*|\*)?\]$", re.IGNORECASE)  # "dc.title[en_US]"
_BILINGUAL = re.compile(r"[A-Za-z]+-([\u4e00-\u9fff].*)")  # CNKI's "Title-题名"


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Normalise a column's name by dropping its case, spaces, punctuation and language suffix."""
    bilingual = _BILINGUAL.fullmatch(name.strip())
    return _PUNCTUATION.sub("", (bilingual[1] if bilingual else LANGUAGE_SUFFIX.sub("", name)).casefold())


class Names:
    """Map each field to its names, which are given between bars. A name with dots is also a path into JSON."""

    def __init__(self, **fields: str) -> None:
        self.fields = {field: [name.strip() for name in names.split("|")] for field, names in fields.items()}
        self.keys = {name_key(name) for names in self.fields.values() for name in names}

    def columns(self, field: str, header: Iterable[str]) -> list[str]:
        """Return the columns of a header that hold this field, the best first."""
        keys = [name_key(name) for name in self.fields[field]]
        return sorted((name for name in header if name_key(name) in keys), key=lambda name: keys.index(name_key(name)))


# Beside an article's own keys, the tables name sources from which fields are worked out: see values/derived.py.
COLUMNS = Names(
    id="id",
    doi="""doi | item doi | doi link | doi url | doi number | digital object identifier | externalIds.DOI | prism:doi
        | dc.identifier.doi""",
    title="""title | article title | document title | paper title | item title | primary title | dc:title | titles
        | title primary | display_name | 题名 | 篇名 | 标题 | 题目 | 论文题目 | 论文标题 | 文献标题 | 文章标题
        | 中文题名 | 中文篇名 | titel | titre | título | titulo | titolo""",
    abstract="""abstract | abstract note | abstract text | abstracts | summary | dc.description.abstract
        | dcterms.abstract | description | descriptions.description | dc:description | 摘要 | 中文摘要 | 文摘
        | resumen | resumo | résumé | zusammenfassung""",
    authors="""author full names | AuthorNames-Deduped | authors | author | author names | author name | creators
        | creator | authorships.author.display_name | authorships.raw_author_name | author_display_name
        | book author full names | book authors | group authors | inventors | first author | dc.contributor.author
        | dc:creator | authors, primary
        | 作者 | 中文作者 | 第一作者 | 第一责任人 | autor | autoren | autores | auteur | auteurs""",
    affiliations="""affiliations | affiliation | author affiliations | author affiliation | addresses
        | research organizations - standardized | institutions | institution | organization | organisation
        | authorships.institutions.display_name | authorships.raw_affiliation_strings | author.affiliation
        | authors.affiliation | creators.affiliation | 机构 | 单位 | 作者单位 | 作者机构""",
    keywords="""keywords | keyword | key words | author keywords | index keywords | indexed keywords | keywords plus
        | index terms | IEEE terms | INSPEC controlled terms | manual tags | automatic tags | tags | subject | subjects
        | subjects.subject | dc.subject | fields of study | keywords.display_name | 关键词 | 关键字 | 中文关键词
        | translated keywords | 英文关键词""",
    other_titles="other_titles",
    other_abstracts="other_abstracts",
    identifiers="identifiers | handle | dc.identifier.uri",
    venue="""venue | journal | journal name | journal title | source title | publication title | container-title
        | journal/book | booktitle | anthology title | publication | publication name | prism:publicationName
        | primary_location.source.display_name | primary_location.raw_source_name | host_venue.display_name
        | periodical full | periodical abbrev | dc.relation.journal | dc.relation.ispartof
        | conference name | conference title | conference | proceedings title | event-title | event.name
        | source title/anthology title | source | 文献来源 | 刊名 | 期刊 | 期刊名称 | 来源期刊 | 来源 | 会议名称
        | 论文集名称 | 报纸名称 | 报纸中文名 | 学位授予单位 | zeitschrift | revista | revue""",
    type="""document type | item type | type | publication type | content type | XploreContentType | reference type
        | dc.type | types.resourceTypeGeneral | document identifier | publicationTypes
        | 文献类型 | 来源库 | 数据库 | 类型""",
    language="""language | language of original document | languages | lang | dc.language.iso | dc.language
        | 语种 | 语言""",
    url="""url | link | article url | external url | primary_location.landing_page_url | PDF link
        | source linkout | dc.identifier.uri | dimensions url | 链接 | 网址""",
    issn="""issn | issns | eissn | print issn | online issn | primary_location.source.issn | host_venue.issn
        | ISSN/ISBN | dc.identifier.issn | 国际标准刊号""",
    year="""year | publication year | pub year | year published | year of publication | published year
        | 年 | 年份 | 发表年份 | 出版年 | 年度 | 学位年度 | jahr | año | ano | année""",
    month="month | publication month | pub month | 月 | 月份",
    citations="""citations | cited by | times cited | times cited, wos core | times cited, all databases
        | citation count | citations count | article citation count | citing works count | cited_by_count
        | is-referenced-by-count | CitationCount_CrossRef | CitationCount_Xplore | citedby-count | cites | n_citation
        | scholarly_citations_count
        | num citations | number of citations | total citations | cited | 被引 | 被引量 | 被引频次 | 被引次数
        | 引用次数 | 引用量""",
    downloads="""downloads | download count | downloads count | Downloads_Xplore | total downloads
        | number of downloads | since 2013 usage count | usage count | usage | 下载 | 下载量 | 下载频次 | 下载次数""",
    views="views | view count | page views | 浏览 | 浏览量 | 浏览次数",
    browsing_time="browsing_time",
    references="references | cited references | InternalReferences | referenced_works | reference | 参考文献",
    venue_level="venue_level",
    author_rank="author_rank",
    affiliation_rank="affiliation_rank",
    date="""date | publication date | date published | pub date | published | published date | published at | issued
        | date of publication | published-print | published-online | cover date | prism:coverDate
        | issue date | dc.date.issued | early access date | online date
        | 发表时间 | 出版时间 | 发表日期 | 出版日期 | 日期 | 时间 | datum""",
    volume="volume | vol | biblio.volume | dc.citation.volume | 卷",
    issue="issue | issue number | biblio.issue | dc.citation.issue | 期",
    pages="""pages | page | page range | pagination | start page | page start | first page | biblio.first_page
        | dc.citation.spage | article number | art. no. | 页码""",
    publisher="publisher | dc.publisher | primary_location.source.host_organization_name | 出版社 | 出版者",
    published_as="published_as | relation.is-preprint-of.id",
    version_of="version_of | relation.is-version-of.id | relation.has-version.id | relation.has-preprint.id",
    retracts="retracts",
    update_to="update-to",
    comment="comment | comments",
    last_page="end page | page end | last page | other pages | biblio.last_page | dc.citation.epage",
    retracted_flag="is_retracted | retracted",
    paratext_flag="is_paratext",
    updates="updated-by.type",
    marked_type="notice | subtype | update-to.type",
    host_type="primary_location.source.type | primary_location.raw_type | type_crossref",
    conference="conference name | conference title | conference | proceedings title | 会议名称",
    citation="citation",
    extra="extra",
    link="url | link | external url",
    note="extra | note | notes",
    subtitle="subtitle",
    parallel_title="""translated title | english title | original-title | alternative title | dc.title.alternative
        | titles.title | 英文题名 | 英文篇名 | 英文标题 | 英文题目""",
    parallel_abstract="translated abstract | english abstract | 英文摘要",
    pmid="pmid | pubmed id | ids.pmid | externalIds.PubMed",
    pmcid="pmcid | ids.pmcid",
    isbn="isbn | isbns | ISSN/ISBN | dc.identifier.isbn",
    inverted_abstract="abstract_inverted_index",
    subject_headings="mesh terms | mesh | mesh.descriptor_name",
    author_addresses="authors affiliations | authors (raw affiliation)",
)

WEB_OF_SCIENCE = Names(
    doi="DI",
    title="TI | X1 | Y1 | Z1",
    abstract="AB | X4 | Y4 | Z4",
    authors="AF | AU | BF | BA | CA | GP",
    affiliations="C1 | C3",
    keywords="DE | ID | X5 | Y5 | Z5",
    venue="SO | CT | SE",
    type="DT | PT",
    language="LA",
    issn="SN | EI",
    year="PY",
    citations="TC | Z9",
    downloads="U2",
    references="CR",
    volume="VL",
    issue="IS",
    pages="BP | AR",
    publisher="PU",
    last_page="EP",
    date="PD | EA",
    parallel_title="X1 | Y1 | Z1 | FT",
    parallel_abstract="X4 | Y4 | Z4",
    pmid="PM",
    isbn="BN",
)

RIS = Names(
    doi="DO | DI",
    title="TI | T1 | CT | BT | ST",
    abstract="AB | N2",
    authors="AU | A1",
    affiliations="AD",
    keywords="KW",
    venue="JF | T2 | JO | BT | JA | C3 | J2 | J1",
    type="TY",
    language="LA",
    url="UR | LK",
    issn="SN",
    year="PY",
    references="CR",
    volume="VL | VO",
    issue="IS",
    pages="SP",
    publisher="PB | PU",
    last_page="EP",
    marked_type="M3",
    date="DA | Y1",
    link="UR | L2 | L3 | M3",
    note="N1 | M1 | C2",
    parallel_title="TT",
    isbn="SN",
)

MEDLINE = Names(
    title="TI | BTI | TT",
    abstract="AB | OAB",
    authors="FAU | AU | CN",
    affiliations="AD",
    keywords="OT",
    venue="JT | TA | BTI",
    type="PT",
    language="LA",
    issn="IS",
    volume="VI",
    issue="IP",
    pages="PG",
    publisher="PB",
    retraction_in="RIN",
    date="DP",
    link="LID | AID",
    subject_headings="MH",
    parallel_title="TT",
    parallel_abstract="OAB",
    pmid="PMID",
    pmcid="PMC",
    isbn="ISBN",
)

ENDNOTE = Names(
    title="%T",
    abstract="%X",
    authors="%A",
    affiliations="%+",
    keywords="%K",
    venue="%J | %B",
    type="%0",
    language="%G",
    url="%U",
    issn="%@",
    year="%D",
    volume="%V",
    issue="%N",
    pages="%P",
    publisher="%I",
    marked_type="%9",
    date="%8",
    link="%R | %U",
    note="%Z | %2",
    parallel_title="%Q",
    isbn="%@",
)

REFWORKS = Names(
    doi="DO",
    title="T1",
    abstract="AB",
    authors="A1",
    affiliations="AD",
    keywords="K1",
    venue="JF | T2 | JO",
    type="RT",
    language="LA",
    url="LK | UL",
    issn="SN",
    year="YR",
    volume="VO",
    issue="IS",
    pages="SP | OP",
    publisher="PB",
    last_page="OP",
    date="FD",
    note="NO",
    parallel_title="OT",
    pmid="PMID",
    isbn="SN",
)

NOTEEXPRESS = Names(
    doi="DOI",
    title="Title",
    abstract="Abstract",
    authors="Author",
    affiliations="Author Address",
    keywords="Keywords | Translated Keywords",
    venue="Journal | Secondary Title | Tertiary Title",
    type="Reference Type",
    language="Language",
    url="URL",
    issn="ISBN/ISSN | ISSN",
    year="Year",
    volume="Volume",
    issue="Issue",
    pages="Pages",
    publisher="Publisher",
    date="Date",
    note="Notes",
    parallel_title="Translated Title",
    parallel_abstract="Translated Abstract",
    isbn="ISBN/ISSN | ISBN",
)

BIBTEX = Names(
    doi="doi",
    title="title",
    abstract="abstract",
    authors="author",
    affiliations="affiliations | affiliation",
    keywords="keywords | keyword | author_keywords | keywords-plus",
    venue="journal | journaltitle | booktitle | eventtitle",
    type="document_type | @type",
    language="language | langid",
    url="url",
    issn="issn | eissn",
    year="year",
    month="month",
    citations="times-cited | citations | citation-count",
    downloads="usage-count-since-2013 | downloads",
    references="cited-references | references",
    volume="volume",
    issue="number | issue",
    pages="pages | article-number",
    publisher="publisher | school | institution",
    marked_type="type",
    eprint="eprint",
    date="date | issue_date | earlyaccessdate",
    link="crossref | url | ee | howpublished",
    note="note | annote | annotation",
    subtitle="subtitle",
    parallel_title="origtitle",
    pmid="pmid",
    pmcid="pmcid",
    isbn="isbn",
)
