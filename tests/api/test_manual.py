"""The manual agrees with the code's tables, and its links lead somewhere. Routes and metrics have their own tests."""

import re

from support import ROOT, Serac

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def listed_settings(page, heading, prefix=""):
    """{name: default} from the tables whose first column has that heading."""
    tables = re.findall(rf"(?m)^\| {heading} \| default \|.*\n.*\n((?:\|.*\n)+)", (ROOT / "docs" / page).read_text())
    rows = [line.split("|") for table in tables for line in table.splitlines()]
    return {prefix + name: row[2].strip(" `*") for row in rows for name in re.findall(r"`(\w+)`", row[1])}


def test_it_lists_exactly_the_settings_with_their_defaults():
    listed = listed_settings("settings.md", "name") | listed_settings("sign-in.md", "`issuer_NAME_`", "issuer_NAME_")
    helped = dict(re.findall(r"(?m)^  (?!serac )(\w+) +(.*)", Serac.run("--help").stdout()))
    assert listed.keys() == helped.keys()
    defaults = {name: found[1] for name, text in helped.items() if (found := re.search(r"\(default ([^,)]+)", text))}
    defaults.pop("issuer_NAME_token_file")
    assert {name: listed[name] for name in defaults} == defaults


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_architecture_names_files_that_exist():
    named = re.findall(r"`(\w+/[\w/]+\.\w+)`", prose(ROOT / "docs/architecture.md"))
    assert len(named) > 30
    assert [name for name in named if not (ROOT / "src" / name).exists() and not (ROOT / name).exists()] == []
