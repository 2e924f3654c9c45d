"""Read articles from a file in any supported format, or from a dict."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from esrec.errors import InvalidRequest
from esrec.formats.cleaning import Cleaner
from esrec.formats.field_names import COLUMNS, WEB_OF_SCIENCE
from esrec.formats.files.dialects import Dialect, listed, read_contents
from esrec.formats.files.input_file import InputFile
from esrec.formats.options import ReadOptions
from esrec.types.article import Article, Origin, Record
from esrec.types.report import Problem

ARTICLE_COLUMNS = COLUMNS.keys | WEB_OF_SCIENCE.keys


class ArticleFile:
    """Yield each `Record` and `Problem` of a file, in order. Iterating raises BadFile if nothing can be read."""

    def __init__(
        self,
        path: Path,
        options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
        name: str | None = None,
    ) -> None:
        """Prepare to read `path`. `name` names the records' origin, which is otherwise the file itself."""
        self._origin = Origin(name or str(Path(path).resolve()))
        self._source = InputFile(path, options.encoding)
        self._options = options
        self._cleaner = Cleaner(Dialect(), options)
        self.format = ""
        self.size = self._source.size

    @property
    def position(self) -> int:
        """Return how many of the `size` bytes on disk have been read."""
        return self._source.position

    @property
    def columns(self) -> dict[str, list[str]]:
        """Return, for each field, the columns or tags that it was read from."""
        return self._cleaner.columns

    @property
    def unused(self) -> list[str]:
        return self._cleaner.unused

    def __iter__(self) -> Iterator[Record | Problem]:
        source = self._source
        source.remarks.clear()
        contents = read_contents(source, self._options, ARTICLE_COLUMNS)
        self.format = contents.format
        self._cleaner = Cleaner(contents.dialect, self._options, contents.sample)
        fields = {field for field, *_ in self._cleaner.plan(tuple(contents.header)).read}
        if contents.sample and "title" not in fields and (fields <= {"id", "doi"} or fields.isdisjoint(("id", "doi"))):
            raise source.refusal(
                f"has no title column (read as {self.format}, with {listed(contents.header)}): "
                "name it with --map title=COLUMN"
            )
        clean, name = self._cleaner.clean, source.name
        for row in contents.rows:
            if isinstance(row, Problem):
                yield row
                continue
            place, raw = row
            try:
                article, remarks = clean(raw)
            except InvalidRequest as error:
                yield Problem(name, place, str(error))
                continue
            yield Record(article, name, place, self._origin)
            for remark in remarks:
                yield Problem(name, place, remark, dropped=False)
        yield from source.remarks


def clean_article(raw: Mapping[str, Any], extras: Sequence[str] = ()) -> Article:
    """Clean a dict as if it were a row of a file, except that a value that cannot be read is an error."""
    if not isinstance(raw, Mapping):
        raise InvalidRequest(f"An article is a dict with at least a title, not {type(raw).__name__}.", "article")
    try:
        article, remarks = _dict_cleaner(tuple(extras)).clean(raw)
    except InvalidRequest as error:
        raise InvalidRequest(f"Invalid article: {str(error).rstrip('.')}.", error.field) from None
    if remarks:
        raise InvalidRequest(f"Invalid article: {remarks[0]}.", remarks[0].partition(" ")[0])
    return article


@lru_cache(maxsize=16)
def _dict_cleaner(extras: tuple[str, ...]) -> Cleaner:
    return Cleaner(Dialect(), ReadOptions(extras=extras))
