import zipfile

import pytest
from papers.reading import CORPUS, lines, needs_corpus, read, tables

from sci_etl.papers.document import Table, UnreadableError
from sci_etl.papers.readers import archives

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(text, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{run(text)}</w:p>'


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"


@pytest.fixture
def word(tmp_path):
    def convert(*body, footnotes=""):
        with zipfile.ZipFile(tmp_path / "a.docx", "w") as file:
            file.writestr(
                "word/document.xml", f"<w:document {NAMESPACES}><w:body>{''.join(body)}</w:body></w:document>"
            )
            file.writestr("word/footnotes.xml", f"<w:footnotes {NAMESPACES}>{footnotes}</w:footnotes>")
        return read("docx", tmp_path / "a.docx")[0]

    return convert


def test_a_manuscript_keeps_what_follows_its_references(word):
    paper = word(
        paragraph("A title", "Title"),
        paragraph("doi:10.1000/own"),
        paragraph("Abstract: In short."),
        f"<w:p>{run('Our approach', '<w:b/>')}</w:p>",
        paragraph("We mixed it."),
        paragraph("References"),
        paragraph("Author A (2001). Cited. doi:10.1000/cited"),
        paragraph("Figure 1. The mixer."),
        footnotes=f"<w:footnote>{paragraph('By hand.')}</w:footnote>",
    )
    assert (paper.title, paper.abstract, paper.doi) == ("A title", "In short.", "10.1000/own")
    assert lines(paper)[-4:] == ["Our approach", "We mixed it.", "Figure 1. The mixer.", "By hand."]


def test_tracked_changes_are_read_as_accepted(word):
    paper = word(
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('It was ')}<w:del><w:r><w:delText>5</w:delText></w:r></w:del>"
        f"<w:ins>{run('7')}</w:ins><w:moveFrom>{run(' moved')}</w:moveFrom></w:p>",
        f"<w:p>{run(' mg')}<w:moveTo>{run(' moved')}</w:moveTo>{run('hidden', '<w:vanish/>')}</w:p>",
    )
    assert lines(paper) == ["It was 7 mg moved"]


def test_scripts_symbols_and_formulas_keep_their_meaning(word):
    raised = '<w:vertAlign w:val="superscript"/>'
    paper = word(
        f"<w:p>{run('10')}{run('-', raised)}{run('3', raised)}{run(' ')}"
        f'<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>{run("g, ")}<m:oMath><m:f><m:num><m:sSup><m:e><m:r>'
        "<m:t>x</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup></m:num><m:den><m:r><m:t>a+b</m:t>"
        "</m:r></m:den></m:f></m:oMath></w:p>"
    )
    assert lines(paper) == ["10^-3 μg, x^2/(a+b)"]


def test_merged_cells_line_up_and_a_deleted_row_is_gone(word):
    rows = [
        cell("Crop") + cell("Yield", '<w:gridSpan w:val="2"/>'),
        cell("Oat", '<w:vMerge w:val="restart"/>') + cell("1") + cell("2"),
        cell("", "<w:vMerge/>") + cell("3") + cell("4"),
        "<w:trPr><w:del/></w:trPr>" + cell("Rye") + cell("5") + cell("6"),
    ]
    paper = word(paragraph("Table 1. Yields"), "<w:tbl>", *(f"<w:tr>{row}</w:tr>" for row in rows), "</w:tbl>")
    assert tables(paper) == [Table("Table 1. Yields", ["Crop | Yield | Yield"], ["Oat | 1 | 2", "Oat | 3 | 4"])]


def test_a_document_past_the_unpacked_limit_is_refused(word, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UnreadableError, match="unpacks to over"):
        word(paragraph("word " * 1000))


def test_a_file_that_is_no_word_document_is_unreadable(tmp_path):
    with pytest.raises(UnreadableError, match="damaged"):
        read("docx", tmp_path / "a.docx", b"PK but no archive")


@needs_corpus
def test_a_real_revision_has_the_abstract_and_tables_of_the_clean_copy():
    [clean] = read("docx", CORPUS / "other" / "docx" / "manubot-clean.docx")
    [tracked] = read("docx", CORPUS / "other" / "docx" / "manubot-tracked-changes.docx")
    assert tracked.abstract == clean.abstract != ""
    assert len(tables(tracked)) == len(tables(clean)) == 2
