"""The rules of docs/architecture.md that no compiler enforces."""
import collections
import graphlib
import pathlib
import re
import subprocess

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
USER = ROOT / "user"
BUILD = ROOT / "build/obj"
# Data flows one way. Every folder may also use itself and base/; cli/ joins them all.
MAY_USE = {
    "base": set(),
    "model": set(),
    "jvm": {"model", "../bpf/shared"},
    "capture": {"model", "jvm", "../bpf/shared"},
    "logs": {"model", "jvm"},
    "recording": {"model"},
    "analysis": {"model"},
    "views": {"model"},
    "flight": {"model", "recording", "analysis"},
}
# Names that were released with a kind of episode in them.
RELEASED = {USER / "views/released.h", ROOT / "web/released.js"}


def sources(folder, patterns=("*.[ch]",)):
    return sorted(path for pattern in patterns for path in folder.rglob(pattern))


def includes(path):
    named = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    return [top / name for name in named for top in (USER, ROOT) if (top / name).exists()]


def symbols(option):
    """(object file, name) for the global symbols that the option of nm selects."""
    objects = [path.relative_to(ROOT).with_suffix(".o") for path in sources(USER, ["*.c"])]
    listing = subprocess.check_output(["nm", "-gAP", option, *objects], cwd=BUILD, text=True)
    return re.findall(r"^(\S+): (\S+)", listing, re.MULTILINE)


def check_no_cycle(uses):
    assert sum(map(len, uses.values())) > len(uses)
    graphlib.TopologicalSorter(uses).prepare()


def test_no_source_files_call_each_other_in_a_cycle():
    homes = {name: path for path, name in symbols("--defined-only")}
    uses = collections.defaultdict(set)
    for path, name in symbols("--undefined-only"):
        uses[path].add(homes.get(name, "a library"))
    check_no_cycle(uses)


def test_no_headers_include_each_other_in_a_cycle():
    check_no_cycle({path: includes(path) for path in sources(USER) + sources(ROOT / "bpf")})


@pytest.mark.parametrize("folder", MAY_USE)
def test_a_folder_uses_only_what_lies_before_it(folder):
    allowed = [(USER / name).resolve() for name in [*MAY_USE[folder], folder, "base"]]
    assert sources(USER / folder)
    assert not [(path, used) for path in sources(USER / folder) for used in includes(path)
                if not any(used.is_relative_to(home) for home in allowed)]


@pytest.mark.parametrize("folder", [USER / "views", ROOT / "web"], ids=lambda folder: folder.name)
def test_no_view_names_a_kind_of_episode(folder):
    kinds = re.findall(r'\.name = "(\w+)"', (USER / "model/kind.c").read_text())
    assert "safepoint" in kinds
    # Advice may use a JVM's own words, such as a flag; code may not branch on a kind.
    forms = [r"KIND_{upper}\b", r"[\"'`]{name}s?(_\w+)?[\"'`]", r"\b{name}s?[_.(]\w"]
    named = re.compile("|".join(form.format(name=kind, upper=kind.upper())
                                for kind in kinds for form in forms))
    assert not [(path, found[0]) for path in sources(folder, ["*.[ch]", "*.js", "*.html"])
                if path not in RELEASED and (found := named.search(path.read_text()))]


def test_mangled_names_are_in_one_place():
    assert [path.name for path in sources(USER) if re.search(r'"_Z\w{4}', path.read_text())] == \
        ["mangled.h"]
