from workspace import RELEVANCE


def test_eval_scores_the_projects_results(project):
    project.add_papers(4)
    project.write("sci-etl.yaml", "out: tables\n")
    project.run()
    labels = "paper;label;efficiency\np000;yes;10,5\np001;yes;11,5\np003;no;\n[red]\x1b[2J;no;\n"
    project.write("labels.csv", labels)

    scores = project.cli("eval", "--labels", "labels.csv", "--json").json
    shown = project.cli("eval", "--labels", "labels.csv", "--out", "tables")

    assert scores["screening"].items() >= {"tp": 1, "fn": 1, "tn": 1, "fp": 0, "unmatched": 1}.items()
    assert scores["extraction"].items() >= {"precision": 1, "recall": 0.5}.items()
    assert "p001.txt: Study number 1 of garden birds" in shown.out
    assert "[red]" in shown.out
    assert "\x1b" not in shown.out


def test_a_decision_outlives_a_rename_and_diff_shows_what_it_did(project):
    project.add_papers(3)
    project.run("--out", "before")
    project.write("decisions.csv", "paper,decision,note\np001.txt,include,Has a cell\np002.txt,exclude,\n")
    project.run()
    (project.folder / "papers/p001.txt").rename(project.folder / "papers/renamed.txt")
    project.write("prompts/relevance.md", RELEVANCE + "Leave out reviews.\n")
    project.run()

    changes = project.cli("diff", "before", "results", "--json").json
    shown = project.cli("diff", "before", "results").out

    assert project.statuses() == {"p000.txt": "included", "p002.txt": "excluded", "renamed.txt": "included"}
    assert changes["papers"]["renamed"] == [{"old": "p001.txt", "new": "renamed.txt"}]
    assert [row["new"]["material"] for row in changes["rows"]["added"]] == ["Mat1X"]
    assert "p002.txt: included -> excluded" in shown
    assert "+Leave out reviews." in shown
