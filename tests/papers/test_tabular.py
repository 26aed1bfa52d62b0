import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sci_etl import tabular
from sci_etl.tabular import TableError, column_key, read_table

KNOWN = {"id", "title", "abstract"}.__contains__


def rows_of(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    return list(read_table(path, KNOWN))


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    return tmp_path / "table.xlsx"


def test_a_column_has_one_key_however_it_is_spelt():
    assert {column_key(name) for name in [" Publication Year ", "publication__year", "PUBLICATION - YEAR"]} == {
        "publication_year"
    }


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_separators_line_endings_and_encodings_give_the_same_rows(tmp_path, separator, ending, encoding):
    text = 'My search\n\nID~Title\n1~"The café’s patrons, and what they’re\nserved; a study"\n~\n2~Second\n'
    rows = rows_of(tmp_path, text.replace("~", separator).replace("\n", ending), encoding)
    assert [(row.line, row.cells, row.problem) for row in rows] == [
        (4, {"id": "1", "title": "The café’s patrons, and what they’re\nserved; a study"}, ""),
        (7, {"id": "2", "title": "Second"}, ""),
    ]


def test_a_sep_line_names_the_separator(tmp_path):
    assert rows_of(tmp_path, "sep=:\nid:title\n1:a,b\n")[0].cells == {"id": "1", "title": "a,b"}


def test_one_column_keeps_its_commas(tmp_path):
    assert rows_of(tmp_path, "title\nSalt, water and light\n")[0].cells == {"title": "Salt, water and light"}


def test_a_repeated_header_is_not_a_row(tmp_path):
    assert [row.cells["id"] for row in rows_of(tmp_path, "id,title\n1,a\n\ufeffid,title\n2,b")] == ["1", "2"]


def test_a_huge_cell_is_read_whole(tmp_path):
    assert len(rows_of(tmp_path, f'id,title\n1,"{"word " * 100_000}."\n')[0].cells["title"]) == 500_001


@pytest.mark.parametrize("later", ["3,c,z", '3,"c",z', '3,c,"z\nz"'])
@pytest.mark.parametrize("damaged", ['2,"b,y', '2,b,"y', '2,b,"y\nmore of y', "2,b,with,commas"])
def test_a_damaged_row_is_reported_and_costs_no_other(tmp_path, damaged, later):
    rows = rows_of(tmp_path, f"id,title,abstract\n1,a,x\n{damaged}\n{later}\n4,d,w\n")
    assert [row.line for row in rows if row.problem] == [3]
    assert [row.cells["title"] for row in rows if not row.problem] == ["a", "c", "d"]


def test_quotes_in_a_tab_file_without_quoting_are_text(tmp_path):
    rows = rows_of(tmp_path, 'id\ttitle\tabstract\n1\t"Big" data\tx\t\n2\t"Open\tshut"\n3\t"Half\ty\n')
    assert [row.cells["title"] for row in rows] == ['"Big" data', '"Open', '"Half']


def test_a_table_with_no_known_column_is_refused_with_its_columns(tmp_path):
    with pytest.raises(TableError, match="columns are: Sample, Remark"):
        rows_of(tmp_path, "Lab book\nSample;Remark\nA;dry, cold, dark, and still\n")


def test_each_sheet_of_records_is_read_and_notes_are_not(tmp_path):
    path = workbook(
        tmp_path,
        notes=[["Title", "My search"], ["Date", "today"]],
        first=[[], [None, "Results"], [None, "ID", "Title"], [None, 17, "a"]],
        second=[["id", "title"], [2.5, "b"]],
    )
    assert [(row.sheet, row.line, row.cells) for row in read_table(path, KNOWN)] == [
        ("first", 4, {"id": "17", "title": "a"}),
        ("second", 2, {"id": "2.5", "title": "b"}),
    ]


def test_a_cut_off_workbook_is_refused(tmp_path):
    path = workbook(tmp_path, first=[["title"], ["a"]])
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(TableError, match="damaged"):
        list(read_table(path, KNOWN))


def test_a_workbook_past_the_unpacked_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tabular, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(TableError, match="unpacks to over"):
        list(read_table(workbook(tmp_path, first=[["title"], ["a"]]), KNOWN))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.text('ab,;\t"\n ', max_size=8)] * 2), max_size=5), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_wrote_is_read_back(tmp_path_factory, cells, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([("id", "title", "abstract"), *[("7", *row) for row in cells]])
    rows = rows_of(tmp_path_factory.mktemp("table"), out.getvalue(), "utf-8-sig")
    assert [(row.cells["title"], row.cells["abstract"]) for row in rows] == [(a.strip(), b.strip()) for a, b in cells]
