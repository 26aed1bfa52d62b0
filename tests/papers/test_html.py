import pytest
from papers.reading import CORPUS, lines, needs_corpus, read, tables

from sci_etl.papers.document import Table, UnreadableError

META = """<meta name="citation_title" content="A title"><meta name="citation_doi" content="10.1000/own">
<meta name="citation_publication_date" content="2020/01/02"><meta name="citation_pdf_url" content="a.pdf">"""
PROSE = "The samples were dried and weighed twice."


@pytest.fixture
def page(tmp_path):
    return lambda body, head=META: read("html", tmp_path / "a.html", f"<head>{head}</head><body>{body}</body>")[0]


def test_a_page_gives_the_paper_and_not_the_site(page):
    paper = page(
        f"""<header>Journal home</header><nav>Browse</nav><div class="cookieBanner">We use cookies</div>
        <div class="has-sidebar"><h1>A title</h1><ul><li><a href="/a">Next article</a></li></ul>
        <div class="abstract"><h2>Abstract</h2><p>In short.</p></div><h2>Methods</h2><p>{PROSE}</p>
        <section id="related-work"><h2>Related work</h2><p>At 10<sup>-3</sup> in 2010<sup><a href="#r1">1</a></sup>.</p>
        </section><script>track()</script><h2>References</h2><ol><li>Author A (2001). Cited.</li></ol>
        <h2>Appendix</h2><p>More.</p></div><footer>Imprint</footer>""",
        META + f"<style>{'p { color: black } ' * 100}</style>",
    )
    assert (paper.title, paper.abstract, paper.doi, paper.year) == ("A title", "In short.", "10.1000/own", 2020)
    assert lines(paper)[3:] == ["Methods", PROSE, "Related work", "At 10^-3 in 2010 [1].", "Appendix", "More."]


def test_a_table_takes_the_caption_beside_it(page):
    paper = page(
        "<figure><figcaption>Table 1 Yields</figcaption><table><tr><th>Crop<th>t<tr><td>Oat<td>4</table></figure>"
    )
    assert tables(paper) == [Table("Table 1 Yields", ["Crop | t"], ["Oat | 4"])]


def test_a_table_that_lays_out_the_page_is_not_a_table(page):
    paper = page(f"<table><tr><td><a href='/'>Home</a><tr><td><h2>Methods</h2><p>{PROSE}</p></table>")
    assert (tables(paper), lines(paper)[-1]) == ([], PROSE)


@pytest.mark.parametrize(
    "body",
    [
        "<h1>Sign in</h1><p>Enter your password to go on.</p>",
        "<h1>404 Not Found</h1><p>Try the search.</p>",
        "<p>Please enable JavaScript and cookies to continue.</p>",
        "<div id='app'></div>",
    ],
)
def test_a_login_or_error_page_is_not_a_paper(page, body):
    with pytest.raises(UnreadableError, match="holds no paper"):
        page(body, head="<title>Publisher</title>")


def test_a_paywall_page_gives_its_abstract_and_no_full_text(page):
    paper = page(f"<h1>A title</h1><h2>Abstract</h2><p>{PROSE}</p><h2>Access options</h2><p>Buy this article</p>")
    assert (paper.abstract, paper.blocks) == (PROSE, [])
    assert "not the full text" in paper.note


@needs_corpus
def test_real_pages_give_their_details_and_only_the_landing_page_has_no_body():
    for path in (CORPUS / "other" / "html").iterdir():
        [paper] = read("html", path)
        assert paper.title and paper.doi and paper.year and len(paper.abstract) > 300, path
        assert (len(paper.blocks) < 40) == path.name.startswith("copernicus"), path
