import os
import sys

import pytest
from papers.cataloguing import export, gather, groups, paper_of, texts, write

from sci_etl.errors import UsageError
from sci_etl.papers import limits
from sci_etl.papers.catalog import Catalog, Unreadable, read_papers

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
RIS = "TY  - JOUR\nID  - same\nTI  - {}\nAB  - It grew. It was cut.\nAU  - Author A\nJO  - Journal J\nER  - \n"


def test_ids_are_paths_below_the_folder_in_any_script(tmp_path):
    write(tmp_path, {"b.TXT": "One.", "статьи [1]/é 论文.txt": "Two."})
    assert groups(tmp_path) == [["b.TXT"], ["статьи [1]/é 论文.txt"]]


def test_folders_of_one_name_get_different_ids_and_a_file_given_twice_counts_once(tmp_path):
    write(tmp_path, {"x/papers/a.txt": "One.", "y/papers/a.txt": "Two."})
    paths = tmp_path / "x/papers", tmp_path / "y/papers", tmp_path / "y/papers/a.txt"
    assert groups(*paths) == [["x/papers/a.txt"], ["y/papers/a.txt"]]


def test_repeated_record_ids_stay_unique(tmp_path):
    write(tmp_path, {"a.csv": "id,title\nk,Oak\nk,Elm\n,Ash\n3,Fir\n"})
    assert [paper.id for paper in read_papers([tmp_path])] == ["a.csv#k", "a.csv#k~2", "a.csv#3", "a.csv#3~4"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_in_no_encoding_gives_a_printable_id(tmp_path):
    folder = write(tmp_path / "in", {os.fsdecode(b"caf\xe9.txt"): "One.", os.fsdecode(b"caf\xe9.md"): "Two."})
    for _ in range(2):
        assert texts(folder, store=tmp_path / "store") == {"caf\\xe9.txt": "One.", "caf\\xe9.md": "Two."}


def test_hidden_files_results_and_project_files_are_not_papers(tmp_path):
    others = [".DS_Store", "._a.txt", "~$a.docx", "__MACOSX/a.txt", "Thumbs.db", "photo.JPG", "sci-etl.yaml"]
    ours = ["prompts/relevance.md", "decisions.csv", "out/papers.csv", "out/run.json", "out/previous/1/papers.csv"]
    write(tmp_path, dict.fromkeys([*others, *ours, "mine/b.txt", "a.txt"], "Text."))
    with Catalog([tmp_path], skip=[tmp_path / "mine"]) as catalog:
        assert [file.id for file in catalog.files] == ["a.txt"]
        assert catalog.ignored == {"hidden or system": 5, ".jpg": 1}


@posix
def test_link_loops_and_pipes_are_passed_over_and_a_broken_link_is_reported(tmp_path):
    folder = write(tmp_path / "in", {"sub/a.txt": "One."})
    write(tmp_path, {"outside.txt": "Two.", "shelf/b.txt": "Three."})
    links = {"sub/up": folder, "above": tmp_path, "alias": folder / "sub", "self.txt": "self.txt", "gone.pdf": "none"}
    for name, target in (links | {"linked": tmp_path / "shelf"}).items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.txt")
    papers = list(read_papers([folder]))
    assert [paper.id for paper in papers] == ["gone.pdf", "linked/b.txt", "sub/a.txt"]
    assert "can't be opened" in papers[0].reason


def test_a_missing_path_or_no_papers_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="no file or folder"):
        Catalog([tmp_path / "typo"])
    with pytest.raises(UsageError, match=r"no papers.*\.doc"):
        Catalog([write(tmp_path, {"a.doc": "x"})])


def test_files_that_give_nothing_are_unreadable_with_their_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAPER_BYTES", 2**20)
    write(tmp_path, {"a.pdf": "", "b.txt": " \n", "c.pdf": b"x" * 2**21, "d.doc": "x"})
    empty, blank, large = read_papers([tmp_path])
    (unknown,) = read_papers([tmp_path / "d.doc"])
    assert "empty" in empty.reason
    assert "no title, abstract or text" in blank.reason
    assert "limit of 1 MB" in large.reason
    assert "not a format" in unknown.reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [RIS.format("Oak"), "\nPMID- 1\nTI  - Oak\n", "FN x\nVR 1.0\nPT J\nTI Oak\nER\n", "Year\tTitle\n1999\tOak"],
)
def test_an_export_saved_as_txt_is_known_by_its_start(tmp_path, content, encoding):
    paper = paper_of(tmp_path, "a.txt", content.replace("\n", "\r\n").encode(encoding))
    assert paper.title == "Oak"
    assert "#" in paper.id


def test_a_record_gives_its_title_and_abstract_as_text_and_a_citation(tmp_path):
    with Catalog([write(tmp_path, {"a.ris": RIS.format("Oak")})]) as catalog:
        (study,) = gather(catalog)
        assert (study.kept.read, catalog.load(study.kept).text) == ("abstract", "Oak\nIt grew.\nIt was cut.")
        citation = catalog.citation(study.kept)
    assert (citation.authors, citation.journal, citation.abstract) == (
        ["Author A"],
        "Journal J",
        "It grew. It was cut.",
    )


def test_the_front_of_a_paper_without_an_abstract_is_its_opening(tmp_path):
    with Catalog([write(tmp_path, {"a.txt": "The tree grew well. " * 500})]) as catalog:
        (study,) = gather(catalog)
        assert catalog.load_front(study.lead).text == catalog.load(study.lead).text[:2000]


@pytest.mark.parametrize(("limit", "left_out"), [(1, True), (3, True), (4, True), (5, False), (9, False)])
def test_a_limit_takes_the_first_papers_in_path_order(tmp_path, limit, left_out):
    export(write(tmp_path, {"a.txt": "One.", "c.txt": "Two."}) / "b.csv", ["Oak"], ["Elm"], ["Ash"])
    with Catalog([tmp_path], limit=limit) as catalog:
        ids = sorted(study.kept.id for study in gather(catalog))
        assert ids == ["a.txt", "b.csv#1", "b.csv#2", "b.csv#3", "c.txt"][:limit]
        assert (catalog.left_out, catalog.files_done) == (left_out, catalog.files_total)


def test_a_latex_folder_is_one_paper_and_a_changed_input_is_noticed(tmp_path):
    main = r"\documentclass{article}\begin{document}\input{body}\bibliography{refs}\end{document}"
    files = {"main.tex": main, "body.tex": "It grew.", "refs.bib": "@article{a, title={Cited}}"}
    folder = write(tmp_path / "in", {f"{version}/{name}": text for name, text in files.items() for version in "ab"})
    assert groups(folder, store=tmp_path / "store") == [["a/main.tex", "b/main.tex"]]
    write(folder, {"b/body.tex": "It died."})
    assert texts(folder, store=tmp_path / "store") == {"a/main.tex": "It grew.", "b/main.tex": "It died."}


def test_many_text_files_give_the_same_papers_when_workers_share_them(tmp_path):
    files = {f"{number:03}.txt": f"Tree {number} grew." for number in range(300)}
    folder = write(tmp_path / "in", files | {"250.txt": b"\0\1\2" * 99})
    del files["250.txt"]
    assert texts(folder, store=tmp_path / "store") == files


def test_a_damaged_record_costs_no_other(tmp_path):
    write(tmp_path, {"a.jsonl": '{"title": "Oak"}\n{"title": \n{"title": "Elm"}\n'})
    assert [isinstance(paper, Unreadable) for paper in read_papers([tmp_path])] == [False, True, False]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "head", "record"),
    [
        ("a.csv", "title,abstract\r\n", 'Café {},"{}"\r\n'),
        ("a.ris", "", "TY  - JOUR\rTI  - Café {}\rAB  - {}\rER  - \r"),
        ("a.bib", "", "@article{{k,\ntitle={{Café {}}},\nabstract={{{}}}}}\n"),
        ("a.xml", "<records>a", "<record><titles><title>Café {}</title></titles><abstract>{}</abstract></record>\n"),
    ],
)
def test_an_export_that_is_read_in_many_blocks_gives_each_record_whole(tmp_path, name, head, record, encoding):
    abstract = "It grew at 25 °C.\n" * 400
    write(tmp_path, {name: (head + "".join(record.format(n, abstract) for n in range(100))).encode(encoding)})
    expected = [(f"Café {n}", " ".join(abstract.split())) for n in range(100)]
    assert [(paper.title, paper.abstract) for paper in read_papers([tmp_path])] == expected


def test_an_inverted_abstract_is_put_in_order(tmp_path):
    record = '{"title": "Oak", "abstract_inverted_index": {"grew": [1, 3], "It": [0], "and": [2]}}'
    assert paper_of(tmp_path, "a.jsonl", record).abstract == "It grew and grew"
