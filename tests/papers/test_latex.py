import gzip
import shutil

import pytest
from papers.reading import CORPUS, lines, needs_corpus, read, tables

from sci_etl.papers.document import Table, UnreadableError
from sci_etl.papers.readers import archives

MAIN = r"""\documentclass[a4paper]{article}
\usepackage{graphicx} \newcommand{\name}{Oat} \title{\name{} yields\thanks{Funded.}} \date{May 2020}
\begin{document} \maketitle
\begin{abstract} In short. \end{abstract}
\input{parts/methods}
% \input{draft}
\includegraphics[width=2cm]{plot}
\begin{thebibliography}{9} \bibitem{a} Cited. \end{thebibliography} \bibliography{refs}
\appendix \section*{More} Last.
\end{document} Notes to self."""
TEXT = ["Oat yields", "Abstract", "In short.", "Methods", "We sowed Oat.", "More", "Last."]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "paper" / "parts").mkdir(parents=True)
    files = {
        "main.tex": MAIN,
        "parts/methods.tex": r"\section{Methods} We sowed \name.",
        "draft.tex": "An old draft.",
        "old.bib": "@misc{a, title={A}}",
        "export.bib": "@misc{a, title={A}, abstract={B}}",
        "other.tex": r"\documentclass{article}",
    }
    for name, text in files.items():
        (tmp_path / "paper" / name).write_text(text)
    return tmp_path / "paper"


def test_a_folder_is_one_paper_that_names_its_parts(folder):
    [paper] = read("latex", folder / "main.tex")
    assert (paper.title, paper.abstract, paper.year, lines(paper)) == ("Oat yields", "In short.", 2020, TEXT)
    parts = {part.relative_to(folder).as_posix() for part in paper.parts}
    assert parts >= {"parts/methods.tex", "plot.pdf", "refs.bib", "draft.tex", "old.bib", "main.bbl"}
    assert parts.isdisjoint({"main.tex", "other.tex", "export.bib"})


def test_nothing_is_left_over_in_a_folder_of_many_papers(folder):
    (folder / "search.ris").touch()
    assert folder / "old.bib" not in read("latex", folder / "main.tex")[0].parts


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_an_archive_is_one_paper(folder, tmp_path, kind):
    archive = shutil.make_archive(str(tmp_path / "source"), kind, tmp_path, "paper")
    assert lines(read("latex", tmp_path / archive)[0]) == TEXT


def test_a_single_gzipped_file_is_a_paper_that_names_its_missing_inputs(tmp_path):
    [paper] = read("latex", tmp_path / "2001.00001.gz", gzip.compress(MAIN.encode()))
    assert paper.title == "Oat yields"
    assert "parts/methods" in paper.note


def test_an_archive_with_no_latex_is_to_be_unpacked(folder, tmp_path):
    with pytest.raises(UnreadableError, match="Unpack it"):
        read("latex", tmp_path / shutil.make_archive(str(tmp_path / "source"), "zip", folder / "parts"))


def test_an_archive_of_several_papers_is_to_be_unpacked(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "all" / "one")
    shutil.copytree(folder, tmp_path / "all" / "two")
    with pytest.raises(UnreadableError, match="several"):
        read("latex", tmp_path / shutil.make_archive(str(tmp_path / "source"), "zip", tmp_path / "all"))


def test_an_archive_past_the_unpacked_limit_is_refused(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UnreadableError, match="unpacks to over"):
        read("latex", tmp_path / shutil.make_archive(str(tmp_path / "source"), "gztar", folder))


def test_input_reads_nothing_outside_the_folder_and_nothing_twice(folder, tmp_path):
    outside = tmp_path / "private.tex"
    outside.write_text("private words")
    source = rf"Text. \input{{../private}} \input{{{outside.as_posix()}}} \input{{loop}}"
    [paper] = read("latex", folder / "loop.tex", source)
    assert lines(paper) == ["Text."]
    assert all(part.is_relative_to(folder) for part in paper.parts)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"$1.2\times10^{-3}$ and $\frac{a+b}{2}\leq\alpha_i$", "1.2×10^-3 and (a+b)/2 ≤α_i"),
        ("5\\% rose % a comment\nby 2--3", "5% rose by 2–3"),
        (r"M\"uller's \textbf{H\textsubscript{2}O}~\citep[p.~2]{key2020}", "Müller's H2O [ref]"),
        (r"\newcommand{\dose}[2][mg]{#2 #1}\def\x#1{<#1>}\dose{5}, \dose[g]{6} \x a", "5 mg, 6 g <a>"),
        (r"\newenvironment{note}{Note: }{ End.}\begin{note}Hot.\end{note}", "Note: Hot. End."),
        (r"\iffalse old \else new \fi \begin{comment} gone \end{comment}text", "new text"),
        (r"\SI{1.5e-3}{\milli\ampere\per\square\centi\metre}", "1.5 × 10^-3 mA/cm^2"),
        (r"\url{http://example.org/a%20b} \verb|a_%b| \href{http://x}{here}", "http://example.org/a%20b a_%b here"),
        (r"\vspace{2mm}\unknown[x]{kept} \textcolor{red}{too}", "kept too"),
    ],
)
def test_a_fragment_is_read_as_it_would_print(tmp_path, source, text):
    assert lines(read("latex", tmp_path / "a.tex", source)[0]) == [text]


def test_a_table_lines_up_with_its_header_and_has_its_number(tmp_path):
    source = r"""See Table~\ref{t}.
    \begin{table}[h] \resizebox{5cm}{!}{\begin{tabular}{l|cc} \toprule
    Crop & \multicolumn{2}{c}{Yield} \\ \cmidrule(lr){2-3} & Wet & \makecell{Dry\\mass} \\ [1mm] \midrule
    \multirow{2}{*}{Oat} & 1 & $2^3$ \\ & 3 & 4 \\ \bottomrule \end{tabular}} \caption{Yields}\label{t} \end{table}"""
    [paper] = read("latex", tmp_path / "a.tex", source)
    assert lines(paper)[0] == "See Table 1."
    assert tables(paper) == [
        Table("Table 1: Yields", ["Crop | Yield | Yield", "| Wet | Dry mass"], ["Oat | 1 | 2^3", "Oat | 3 | 4"])
    ]


def test_macros_that_never_end_are_refused(tmp_path):
    with pytest.raises(UnreadableError, match="without end"):
        read("latex", tmp_path / "a.tex", r"\def\a{\b TEXT}\def\b{\c}\def\c{\a\a}\a".replace("TEXT", "word " * 2000))


@needs_corpus
def test_a_real_folder_and_a_real_archive_give_their_tables():
    [folder] = read("latex", CORPUS / "other" / "latex" / "1706.03762" / "main.tex")
    [archive] = read("latex", CORPUS / "other" / "latex" / "1911.02782.tar.gz")
    assert (folder.title, len(tables(folder))) == ("Attention Is All You Need", 4)
    assert archive.title.startswith("S2ORC") and len(tables(archive)) == 10
