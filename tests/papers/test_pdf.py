import importlib.util
from contextlib import contextmanager

import pypdfium2
import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from sci_etl.papers import progress
from sci_etl.papers.document import PAGE_BREAK, Heading, Paragraph, Table, UnreadableError
from sci_etl.papers.pdf import ocr
from sci_etl.papers.readers import pdf

PROSE = [
    "Each sample was dried for a day and then weighed on the same balance in a room that",
    "was kept at a steady temperature, and the readings were written down by the person",
    "who had prepared it, so that no sample was handled twice before the end of the trial.",
]
ROWS = [["Sample", "Mass (g)", "Yield (%)"], ["Oak", "12.5", "-0.3"], ["Ash", "", "4.1"], ["Elm", "9", "17"]]
REFERENCES = [f"{n}. Author A, Author B. On the drying of wood. J Wood Sci. 200{n};{n}:10-19." for n in range(1, 8)]


class Sheet:
    """Writes down a page, as a typesetter would."""

    def __init__(self, path, **options):
        self.path = path
        self.canvas = Canvas(str(path), pagesize=(600, 800), **options)
        self.y = 720

    def put(self, text, x, y, size=10, font="Helvetica"):
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, y, text)
        return x + self.canvas.stringWidth(text, font, size)

    def lines(self, *texts, x=70, size=10, font="Helvetica"):
        for text in texts:
            self.put(text, x, self.y, size, font)
            self.y -= 1.2 * size
        self.y -= size

    def heading(self, text):
        self.lines(text, size=12, font="Helvetica-Bold")

    def with_superscripts(self, *parts):
        x = 70
        for place, part in enumerate(parts):
            x = self.put(part, x, self.y + 4, 6.5) if place % 2 else self.put(part, x, self.y)
        self.y -= 24

    def table(self, rows):
        for row in rows:
            for column, text in enumerate(row):
                self.put(text, 70 + 130 * column, self.y, 8)
            self.y -= 13
        self.y -= 12

    def picture(self):
        self.canvas.rect(50, 50, 500, 700, fill=1)

    @contextmanager
    def sideways(self):
        self.canvas.saveState()
        self.canvas.translate(800, 0)
        self.canvas.rotate(90)
        yield
        self.canvas.restoreState()

    def turn_page(self):
        self.canvas.showPage()
        self.y = 720

    def read(self):
        self.canvas.save()
        return read(self.path)


@pytest.fixture
def sheet(tmp_path):
    return Sheet(tmp_path / "paper.pdf")


@pytest.fixture(autouse=True)
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)


def read(path):
    (document,) = pdf.read(path)
    return document


def text_of(document):
    return "\n".join(block.text for block in document.blocks if not isinstance(block, Table))


def tables_of(document):
    return [block for block in document.blocks if isinstance(block, Table)]


def test_a_paper_gives_its_title_abstract_doi_year_and_sections(sheet):
    sheet.put("https://doi.org/10.1234/Wood.2021.7", 70, 770, 8)
    sheet.lines("How fast does split wood", "dry in a cold shed?", size=18)
    sheet.lines("Author A and Author B")
    sheet.heading("Abstract")
    sheet.lines(*PROSE)
    sheet.lines("Keywords: wood, drying")
    sheet.heading("1. Introduction")
    sheet.lines(*PROSE)
    sheet.put("Received 3 May 2020; Published 4 June 2021", 70, 40, 8)

    document = sheet.read()

    assert document.title == "How fast does split wood dry in a cold shed?"
    assert document.abstract == " ".join(PROSE)
    assert (document.doi, document.year, document.note) == ("10.1234/wood.2021.7", 2021, "")
    assert Heading("1. Introduction", 1) in document.blocks


def test_a_structured_abstract_is_whole_and_stops_at_the_body(sheet):
    sheet.lines("How fast does split wood dry?", size=18)
    sheet.heading("Abstract")
    parts = ["Background: Wood is sold wet.", "Methods: We weighed it.", "Conclusions: It dries."]
    for part in parts:
        sheet.lines(f"{part} {PROSE[2].capitalize()}")
    sheet.heading("Background")
    sheet.lines(*PROSE)

    assert sheet.read().abstract == " ".join(f"{part} {PROSE[2].capitalize()}" for part in parts)


def test_a_stated_title_that_is_not_printed_is_ignored(sheet):
    sheet.canvas.setTitle("Microsoft Word - final draft three.docx")
    sheet.lines("How fast does split wood dry?", size=18)
    sheet.lines(*PROSE)

    assert sheet.read().title == "How fast does split wood dry?"


def test_a_sentence_is_not_taken_for_a_title(sheet):
    sheet.lines(*PROSE)

    assert sheet.read().title == ""


@pytest.mark.parametrize(
    "mention",
    [
        ["We followed the method that was set out in doi:10.1234/other.1 for all samples."],
        ["Correction to: https://doi.org/10.1234/other.1"],
        ["Data: https://doi.org/10.5061/dryad.1"],
        ["1. Author A, Author B. Wood 2019;3:1-9. doi:10.1234/other.1"],
        ["https://doi.org/10.1234/other.1", "https://doi.org/10.1234/other.2"],
    ],
)
def test_a_doi_that_is_merely_cited_is_not_the_papers(sheet, mention):
    sheet.lines(*PROSE)
    for line in mention:
        sheet.lines(line)

    assert sheet.read().doi == ""


def test_a_doi_that_wraps_is_whole(sheet):
    sheet.lines(*PROSE)
    sheet.lines("Citation: Author A (2021) Drying. https://doi.org/10.1234/journal.", "wood.0012345", size=8)

    assert sheet.read().doi == "10.1234/journal.wood.0012345"


def test_a_line_end_hyphen_stays_only_in_a_compound(sheet):
    sheet.lines(
        "The kiln-dried boards were stacked in the open, and then the tempera-",
        "ture of each was taken and set beside that of the other set of kiln-",
        "dried boards, which had been stored since the time of the COVID-",
        "19 closure.",
    )

    text = text_of(sheet.read())

    assert "the temperature of" in text
    assert "set of kiln-dried boards" in text
    assert "COVID-19" in text


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("The rate was 2 × 10", "-3", " per day."), "The rate was 2 × 10^-3 per day."),
        (("The current was 21 mA cm", "–2", " at noon."), "The current was 21 mA cm^-2 at noon."),
        (("The count rose to 10", "12", " cells."), "The count rose to 10^12 cells."),
        (("The yield was 21.3", "14,15", " in all."), "The yield was 21.3^14,15 in all."),
        (("It was shown in 2019", "3–5", "."), "It was shown in 2019^3-5."),
        (("The ratio was 1·06 (–0·68 to 2·10).",), "The ratio was 1·06 (–0·68 to 2·10)."),
    ],
)
def test_numbers_keep_their_meaning(sheet, parts, expected):
    sheet.with_superscripts(*parts)

    assert text_of(sheet.read()) == expected


def test_a_superscript_that_is_drawn_last_returns_to_its_line(sheet):
    end = sheet.put("The rate for all of the boards was 10", 70, 740)
    sheet.put("per day.", end + 9, 740)
    sheet.lines(*PROSE)
    sheet.put("-3", end, 744, 6.5)

    assert "was 10^-3 per day." in text_of(sheet.read())


def test_an_accent_drawn_on_its_own_joins_its_letter(sheet):
    end = sheet.put("The wood came from Sze", 70, 700)
    sheet.put("´", end - 4.5, 700)
    sheet.put("kely villages.", end, 700)

    assert text_of(sheet.read()) == "The wood came from Székely villages."


def test_a_paragraph_runs_on_past_heads_footnotes_and_page_numbers(sheet):
    for page in range(1, 5):
        sheet.put("Journal of Wood 12 (2021)", 70, 770, 8)
        sheet.lines("the last board was weighed." if page == 3 else f"Part {'ABCD'[page - 1]} starts here.")
        sheet.lines(*PROSE)
        if page == 2:
            sheet.lines(PROSE[0], PROSE[1] + " until")
            sheet.put("* A footnote.", 70, 70, 7)
        sheet.put(str(100 + page), 300, 30, 8)
        sheet.turn_page()

    document = sheet.read()

    assert Paragraph(f"{PROSE[0]} {PROSE[1]} until {PAGE_BREAK}the last board was weighed.", 2) in document.blocks
    assert Paragraph("* A footnote.", 2) in document.blocks
    assert "Journal of Wood" not in text_of(document)
    assert "102" not in text_of(document)


def test_a_paragraph_runs_on_into_the_next_column(sheet):
    sheet.lines("Each sample was dried for a day and", "then weighed on the same balance in")
    sheet.y = 720
    sheet.lines("a room that was kept at a steady heat", "until the end of the trial.", x=320)

    assert len(sheet.read().blocks) == 1


def test_sentences_that_recur_on_every_page_are_not_taken_for_running_heads(sheet):
    for page in range(1, 9):
        sheet.lines(f"The board in stack {page} was dry.")
        sheet.lines(*PROSE)
        sheet.turn_page()

    assert text_of(sheet.read()).count("was dry.") == 8


@pytest.mark.parametrize("x", [35, 550])
@pytest.mark.parametrize("drawn", ["before", "after", "apart"])
def test_margin_line_numbers_are_dropped(sheet, x, drawn):
    lines = [*PROSE, "12 boards were left over at the end of the trial, and were burnt.", *PROSE]
    for place, line in enumerate(lines):
        if drawn == "before":
            sheet.put(str(8 + place), x, 700 - 24 * place)
        sheet.put(line, 70, 700 - 24 * place)
        if drawn == "after":
            sheet.put(str(8 + place), x, 700 - 24 * place)
    for place in range(len(lines) if drawn == "apart" else 0):
        sheet.put(str(8 + place), x, 700 - 24 * place)

    assert text_of(sheet.read()).split() == " ".join(lines).split()


def test_text_that_is_cropped_away_is_left_out(sheet):
    sheet.lines(*PROSE)
    frame = sheet.canvas.beginPath()
    frame.rect(70, 300, 200, 100)
    sheet.canvas.clipPath(frame, stroke=0)
    sheet.put("A label in the figure", 80, 350)
    sheet.put("A stale sentence of the draft.", 80, 500)

    text = text_of(sheet.read())

    assert "A label in the figure" in text
    assert "stale" not in text


@pytest.mark.parametrize("place", ["above", "below", "sideways"])
def test_a_table_has_its_caption_header_and_aligned_rows(sheet, place):
    sheet.lines(*PROSE)
    if place == "sideways":
        with sheet.sideways():
            sheet.y = 500
            sheet.lines("Table 1. Dry mass.", size=8)
            sheet.table(ROWS)
    else:
        if place == "below":
            sheet.table(ROWS)
        sheet.lines("Table 1. Dry mass.", size=8)
        if place == "above":
            sheet.table(ROWS)
        sheet.lines(*PROSE)

    rows = ["Oak | 12.5 | -0.3", "Ash |  | 4.1", "Elm | 9 | 17"]
    assert tables_of(sheet.read()) == [Table("Table 1. Dry mass.", ["Sample | Mass (g) | Yield (%)"], rows, 1)]


@pytest.mark.parametrize("label", ["Table 1 (continued)", ""])
def test_a_continued_table_keeps_its_caption_and_header(sheet, label):
    sheet.lines(*PROSE)
    sheet.lines("Table 1. Dry mass.", size=8)
    sheet.table(ROWS)
    sheet.turn_page()
    sheet.lines(label, size=8)
    sheet.table([["Fir", "3", "4"], ["Yew", "5", "6"]])

    rest = Table("Table 1. Dry mass.", ["Sample | Mass (g) | Yield (%)"], ["Fir | 3 | 4", "Yew | 5 | 6"], 2)
    assert tables_of(sheet.read())[1] == rest


def test_a_wrapped_cell_stays_in_its_row_and_row_numbers_stay(sheet):
    sheet.lines("Table 2: Treatments.", size=8)
    sheet.table([["Run", "Treatment", "Mass"], ["1", "Dried in the", "12.5"], ["", "open air", "(0.4)"]])
    sheet.y += 12
    sheet.table([["2", "Kiln", "9.1"], ["3", "None", "20.2"]])

    (table,) = tables_of(sheet.read())

    assert table.rows == ["1 | Dried in the open air | 12.5 (0.4)", "2 | Kiln | 9.1", "3 | None | 20.2"]


@pytest.mark.parametrize("has_heading", [True, False])
def test_the_reference_list_goes_and_what_follows_it_stays(sheet, has_heading):
    sheet.lines(*PROSE)
    if has_heading:
        sheet.heading("References")
    sheet.lines(*REFERENCES, size=8)
    sheet.lines("Acknowledgements This study had a grant in 2019 (to A.A. and B.B.).", size=8)
    sheet.lines("Boards were cut as in Author et al. (2003), and we kept those that were sound.")
    sheet.heading("Methods")
    sheet.lines(*PROSE)
    sheet.lines("Table 1. Dry mass.", size=8)
    sheet.table(ROWS)

    document = sheet.read()

    text = text_of(document)
    assert "J Wood Sci" not in text
    assert "had a grant" in text
    assert "Boards were cut" in text
    assert text.count(PROSE[0]) == 2
    assert len(tables_of(document)) == 1


def test_prose_under_a_references_heading_is_kept(sheet):
    sheet.heading("Literature")
    sheet.lines(*PROSE)

    assert PROSE[1] in text_of(sheet.read())


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><html><body>Sign in</body></html>", "web page"),
        (b"%PDF-1.7\n1 0 obj\n<<", "damaged"),
        (b"PK\x03\x04", "not a PDF"),
    ],
)
def test_a_failed_download_is_unreadable_with_its_cause(tmp_path, content, reason):
    (path := tmp_path / "paper.pdf").write_bytes(content)

    with pytest.raises(UnreadableError, match=f"{reason}.*Download"):
        read(path)


def test_a_password_is_named_but_a_ban_on_copying_is_no_obstacle(tmp_path):
    locked = Sheet(tmp_path / "locked.pdf", encrypt="secret")
    restricted = Sheet(tmp_path / "restricted.pdf", encrypt=StandardEncryption("", "owner", canCopy=0))
    locked.lines(*PROSE)
    restricted.lines(*PROSE)

    with pytest.raises(UnreadableError, match="password"):
        locked.read()
    assert text_of(restricted.read()) == " ".join(PROSE)


def test_a_scan_behind_a_cover_page_is_unreadable_and_names_the_extra(sheet):
    sheet.lines("This copy is supplied by the library for private study.")
    for _ in range(4):
        sheet.turn_page()
        sheet.picture()

    with pytest.raises(UnreadableError, match=r'no text layer.*pip install "\.\[ocr\]"'):
        sheet.read()


def shifted(text, step):
    return "".join(chr(ord(letter) + step) if letter.islower() else letter for letter in text)


@pytest.mark.parametrize("step", [-29, -64, 3, 96])
def test_a_garbled_text_layer_is_unreadable(sheet, step):
    sheet.lines(*(shifted(line, step) for line in PROSE * 3))

    with pytest.raises(UnreadableError, match=r"garbled.*ocr"):
        sheet.read()


def test_the_note_names_the_pages_that_lack_text_or_are_garbled(sheet):
    for page in range(1, 9):
        if page in (2, 3):
            sheet.picture()
        else:
            sheet.lines(*(shifted(line, 96 if page == 5 else 0) for line in PROSE))
        sheet.turn_page()

    document = sheet.read()

    assert document.note.startswith("No text on pages 2-3. Garbled text left out on page 5.")
    assert text_of(document).isascii()


@pytest.mark.parametrize(
    ("line", "font"),
    [
        ("Každý vzorek byl sušen celý den a poté zvážen na stejné váze v místnosti", "Helvetica"),
        ("f(x) = (a + b)/(c - d) + k[x, y] * g(z) - 2q/(1 + w) = 0, u < v, j = 1, ..., m", "Helvetica"),
        ("ATGGCCGGCGCGCCGGGCTGCCCGGGCGGCGCCATGGGCCCGCGGCCGGCCGGGCGCTGA", "Courier"),
        ("各試料は一日乾燥させた後、一定の温度に保たれた部屋で同じ天秤を用いて秤量した", "HeiseiMin-W3"),
    ],
)
def test_other_languages_formulas_and_sequences_are_not_taken_for_garbage(sheet, line, font):
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("HeiseiMin-W3"))
    sheet.lines(*(line + "." * count for count in range(12)), font=font)

    document = sheet.read()

    assert document.note == ""
    assert text_of(document).count(line[:12]) == 12


def test_each_page_tells_the_worker_that_the_reader_is_alive(sheet, monkeypatch):
    ticks = []
    monkeypatch.setattr(progress, "listeners", [lambda: ticks.append(True)])
    for _ in range(3):
        sheet.lines(*PROSE)
        sheet.turn_page()

    sheet.read()

    assert len(ticks) == 3


@pytest.mark.skipif(not importlib.util.find_spec("rapidocr"), reason="needs the ocr extra")
def test_a_scan_is_read_with_the_ocr_extra(sheet, tmp_path, monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: True)
    sheet.lines(*PROSE)
    sheet.canvas.save()
    with pypdfium2.PdfDocument(sheet.path) as original:
        original[0].render(scale=3, crop=(0, 600, 0, 0)).to_pil().save(tmp_path / "scan.pdf", resolution=216)

    document = read(tmp_path / "scan.pdf")

    assert text_of(document) == " ".join(PROSE)
    assert "OCR" in document.note
