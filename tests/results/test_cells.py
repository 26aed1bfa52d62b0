import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from sci_etl.results.cells import cell_text, text_cell


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(alphabet='a1é ,;"\t\r\n=+-@\u2028'), min_size=2, max_size=4))
def test_any_text_reads_back_as_one_record_with_the_same_cells(texts):
    line = ",".join(map(text_cell, texts)) + "\r\n"

    [cells] = csv.reader(io.StringIO(line, newline=""), strict=True)

    assert list(map(cell_text, cells)) == texts
    assert not any(cell.lstrip().startswith(("=", "+", "@")) for cell in cells)
