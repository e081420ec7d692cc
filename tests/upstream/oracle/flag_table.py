"""Reads and writes flags.def, which folds the flags of every release into one table."""

import json
import re
from collections.abc import Iterator

from oracle.checkout import SOURCE
from oracle.failure import Failure
from oracle.flags import Flags, Form, Spelling

TABLE = SOURCE / "plugin/core/flags/flags.def"
RELEASE_HEADER = SOURCE / "plugin/core/flags/release.h"
END_OF_HEADER = "*/\n"

TEXT = r'"(?:[^"\\]|\\.)*"'
FORM = rf"(?P<kind>\w+), (?P<arity>\w+), (?P<choices>{TEXT}), (?P<default>{TEXT}), (?P<set>.+)"
FLAG_ROW = re.compile(rf"FLAG\(\w+, (?P<name>{TEXT}), {FORM}\)")
EARLIER_ROW = re.compile(rf"EARLIER\(\w+, {FORM}\)")
SPELLING_ROW = re.compile(rf"(?P<macro>ALIAS|NEGATION)\(\w+, (?P<name>{TEXT})\)")

# The flags of each release, by its minor number.
Releases = dict[int, Flags]


def known_minors() -> range:
    """The releases that release.h names."""
    limits = dict(re.findall(r"#define (OLDEST|NEWEST)_MINOR (\d+)", RELEASE_HEADER.read_text()))
    return range(int(limits["OLDEST"]), int(limits["NEWEST"]) + 1)


def read_set(text: str, known: range) -> list[int]:
    """A set of releases, in the macros of release.h."""
    minors: list[int] = []
    for term in text.split(" | "):
        numbers = [int(number) for number in re.findall(r"\d+", term)]
        if term == "ALL_RELEASES":
            first, last = known[0], known[-1]
        elif term.startswith("SINCE("):
            first, last = numbers[0], known[-1]
        elif term.startswith("UNTIL("):
            first, last = known[0], numbers[0]
        elif term.startswith("BETWEEN("):
            first, last = numbers
        else:
            raise Failure(f"{TABLE.name}: {term} is no set of releases")
        minors += [minor for minor in known if first <= minor <= last]
    return minors


def write_set(minors: list[int], known: range) -> str:
    firsts = [minor for minor in minors if minor - 1 not in minors]
    lasts = [minor for minor in minors if minor + 1 not in minors]
    terms = []
    for first, last in zip(firsts, lasts):
        if (first, last) == (known[0], known[-1]):
            terms.append("ALL_RELEASES")
        elif first == known[0]:
            terms.append(f"UNTIL({last})")
        elif last == known[-1]:
            terms.append(f"SINCE({first})")
        else:
            terms.append(f"BETWEEN({first}, {last})")
    return " | ".join(terms)


def read_form(row: re.Match[str]) -> Form:
    return Form(row["kind"], row["arity"], json.loads(row["choices"]), json.loads(row["default"]))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def write_form(form: Form) -> str:
    return f"{form.kind}, {form.arity}, {quoted(form.choices)}, {quoted(form.default)}"


def read() -> Releases:
    known = known_minors()
    releases: Releases = {minor: {} for minor in known}
    flag = ""
    for line in TABLE.read_text().partition(END_OF_HEADER)[2].splitlines():
        if row := FLAG_ROW.fullmatch(line):
            flag = json.loads(row["name"])
        if row := row or EARLIER_ROW.fullmatch(line):
            for minor in read_set(row["set"], known):
                releases[minor][flag] = Spelling(flag, read_form(row))
        elif row := SPELLING_ROW.fullmatch(line):
            name, negates = json.loads(row["name"]), row["macro"] == "NEGATION"
            for flags in releases.values():
                if flag in flags:
                    flags[name] = Spelling(flag, flags[flag].form, negates)
        else:
            raise Failure(f"{TABLE.name}: cannot read the row {line}")
    return releases


def owner_of(name: str, releases: Releases) -> str:
    """The flag under whose row a spelling goes.

    An ALIAS or a NEGATION has no releases of its own. So unless it goes with the same flag in
    every release, a spelling is a flag itself.
    """
    meanings = {
        (flags[name].flag, flags[name].negates) for flags in releases.values() if name in flags
    }
    if len(meanings) > 1:
        return name
    flag, _ = meanings.pop()
    for flags in releases.values():
        if (name in flags) != (flag in flags) or (flag in flags and flags[flag].flag != flag):
            return name
    return flag


def rows_of(flag: str, others: list[str], releases: Releases, known: range) -> Iterator[str]:
    flag_id = flag.lstrip("-").replace("-", "_")
    minors = [minor for minor in known if flag in releases[minor]]
    forms = {minor: releases[minor][flag].form for minor in minors}
    newest = forms[minors[-1]]
    yield f"FLAG({flag_id}, {quoted(flag)}, {write_form(newest)}, {write_set(minors, known)})"
    for form in dict.fromkeys(forms.values()):
        if form != newest:
            having = [minor for minor in minors if forms[minor] == form]
            yield f"EARLIER({flag_id}, {write_form(form)}, {write_set(having, known)})"
    for name in others:
        macro = "NEGATION" if releases[minors[-1]][name].negates else "ALIAS"
        yield f"{macro}({flag_id}, {quoted(name)})"


def write(releases: Releases) -> None:
    """Replaces the rows, and keeps the comment above them."""
    known = known_minors()
    spellings: dict[str, list[str]] = {}
    for name in sorted({name for flags in releases.values() for name in flags}):
        spellings.setdefault(owner_of(name, releases), []).append(name)
    text = TABLE.read_text().partition(END_OF_HEADER)[0] + END_OF_HEADER
    for flag, names in sorted(spellings.items()):
        others = [name for name in names if name != flag]
        text += "".join(f"{row}\n" for row in rows_of(flag, others, releases, known))
    TABLE.write_text(text)
