"""Says in lines of text how a new release differs from a table."""

import re
from collections.abc import Iterable, Mapping

from oracle.command_table import Row
from oracle.worker import Answer

MAX_IDS = 8

# Named things, such as flags, each with its named properties.
Entries = Mapping[str, Mapping[str, object]]


def shown(value: object) -> str:
    return "(none)" if value in ("", None) else str(value)


def entries(old: Entries, new: Entries) -> list[str]:
    """What is added, what is gone, and each property that has changed."""
    lines = [f"added    {name}" for name in sorted(new.keys() - old.keys())]
    lines += [f"gone     {name}" for name in sorted(old.keys() - new.keys())]
    for name in sorted(old.keys() & new.keys()):
        for key in sorted(old[name].keys() | new[name].keys()):
            before, after = old[name].get(key), new[name].get(key)
            if before != after:
                lines.append(f"changed  {name}: {key} {shown(before)} -> {shown(after)}")
    return lines


def tables(old: Entries, new: Entries) -> list[str]:
    """The same, where a change that many entries share takes one line."""
    lines = entries(dict.fromkeys(old, {}), dict.fromkeys(new, {}))
    sharing: dict[str, list[str]] = {}
    for name in sorted(old.keys() & new.keys()):
        if bool(old[name]) != bool(new[name]):
            sharing.setdefault("has fields now" if new[name] else "lost its fields", []).append(
                name
            )
            continue
        for line in entries({"": old[name]}, {"": new[name]}):
            sharing.setdefault(line.partition(": ")[2], []).append(name)
    for change, names in sorted(sharing.items()):
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        lines.append(f"changed  {names[0]}{others}: {change}")
    return lines


def reason_of(row: Row, answer: Answer) -> str:
    if answer["verdict"] == "ok":
        return f"no longer breaks {row['rule']}"
    return str(answer["why"])


def verdicts(judged: Iterable[tuple[Row, Answer]]) -> list[str]:
    """The commands whose verdict has changed, by reason, with the commonest reason first."""
    groups: dict[tuple[str, str], list[tuple[Row, Answer]]] = {}
    for row, answer in judged:
        if answer["verdict"] != row["verdict"]:
            change = f"{row['verdict']} -> {answer['verdict']}"
            # One check words its message with each command's own numbers.
            wording = re.sub(r"(?<![:\d])\d+", "N", reason_of(row, answer))
            groups.setdefault((change, wording), []).append((row, answer))
    lines = []
    for (change, _), group in sorted(groups.items(), key=lambda item: -len(item[1])):
        ids = " ".join(row["id"] for row, _ in group[:MAX_IDS])
        if len(group) > MAX_IDS:
            ids += f" and {len(group) - MAX_IDS} more"
        lines += [f"{change}: {reason_of(*group[0])}", f"    id {ids}"]
    return lines
