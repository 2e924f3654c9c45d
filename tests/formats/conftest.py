import io
import json
import re
import zipfile

import pytest
from click.testing import CliRunner

from esrec.cli.main import main
from esrec.formats.articles import ArticleFile
from esrec.formats.options import ReadOptions
from esrec.types.article import Record
from esrec.types.report import Problem


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file whose name says nothing of its format."""

    def save(content):
        path = tmp_path / "export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    def articles_and_problems(content, **options):
        items = list(ArticleFile(saved(content), ReadOptions(**options)))
        problems = [item for item in items if isinstance(item, Problem)]
        return [item.article for item in items if isinstance(item, Record)], problems

    return articles_and_problems


@pytest.fixture
def articles(read):
    """The articles of a file that must give no problem."""

    def without_problems(content, **options):
        found, problems = read(content, **options)
        assert problems == []
        return found

    return without_problems


@pytest.fixture
def convert():
    def run(*arguments):
        result = CliRunner().invoke(main, ["convert", *map(str, arguments)], catch_exceptions=False)
        return result, [json.loads(line) for line in result.stdout.split("\n") if line]

    return run


@pytest.fixture
def workbook():
    """The bytes of a minimal .xlsx from {sheet: {cell: value}}."""

    def cell(reference, value):
        content = f' t="inlineStr"><is><t>{value}</t></is>' if isinstance(value, str) else f"><v>{value}</v>"
        return f'<row r="{re.sub("[A-Z]", "", reference)}"><c r="{reference}"{content}</c></row>'

    def build(sheets):
        relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>' for n, name in enumerate(sheets, 1))
        links = "".join(
            f'<Relationship Id="r{n}" Type="{relations}/worksheet" Target="worksheets/sheet{n}.xml"/>'
            for n in range(1, len(sheets) + 1)
        )
        book = f'<Relationship Id="r" Type="{relations}/officeDocument" Target="xl/workbook.xml"/>'
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            archive.writestr("_rels/.rels", f"<Relationships>{book}</Relationships>")
            archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{relations}"><sheets>{listed}</sheets></workbook>')
            archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
            for n, cells in enumerate(sheets.values(), 1):
                rows = "".join(cell(*item) for item in cells.items())
                archive.writestr(f"xl/worksheets/sheet{n}.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
        return output.getvalue()

    return build
