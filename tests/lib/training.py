#!/usr/bin/env python3
"""Data sets and checkpoints as Megatron-LM writes them, and its verdicts beside smoe's.

training.py data PREFIX [DOCUMENTS [VOCABULARY]]
training.py checkpoint NAME DIRECTORY [SETTING=JSON...]    one of fixtures/training/saves.jsonl
training.py flags [CHANGE...]                              the tiny model's; "no --flag" drops one
training.py table FILE                                     prints each row that smoe gets wrong
"""
import argparse
import csv
import functools
import io
import itertools
import json
import os
import pickle
import random
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures" / "training"
RULES = ("file-", "data-", "resume-", "time-")
NOBODY = 65534


@functools.cache
def data_files(documents: int, vocabulary: int) -> dict[str, bytes]:
    draw = random.Random(1)
    lengths = [draw.randint(20, 60) for _ in range(documents)]
    ids = [draw.randrange(vocabulary) for _ in range(sum(lengths))]
    offsets = [0, *itertools.accumulate(2 * length for length in lengths)][:-1]
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, documents, documents + 1)
    tables = struct.pack(f"<{documents}i{documents}q", *lengths, *offsets)
    third = struct.pack(f"<{documents + 1}q", *range(documents + 1))
    return {".bin": struct.pack(f"<{len(ids)}H", *ids), ".idx": header + tables + third}


def write_data(prefix: str, documents: int = 400, vocabulary: int = 100) -> None:
    Path(prefix).parent.mkdir(parents=True, exist_ok=True)
    for suffix, content in data_files(documents, vocabulary).items():
        Path(prefix + suffix).write_bytes(content)


class PlainUnpickler(pickle.Unpickler):
    """Has None for whatever only Megatron or PyTorch could build."""

    def find_class(self, module: str, name: str) -> Any:
        if module == "argparse":
            return argparse.Namespace
        return lambda *arguments: None


def read_state(path: Path) -> dict[str, Any]:
    data = path.read_bytes()
    start = data.rindex(b"\x80\x02", 0, data.index(b"cargparse\n"))
    state = PlainUnpickler(io.BytesIO(data[start:])).load()
    state = state[0] if isinstance(state, list) else state
    settings = vars(state["args"]).items()
    state["args"] = {key: value for key, value in settings if not callable(value)}
    return dict(state)


def archive(value: Any) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as members:
        members.writestr("archive/data.pkl", pickle.dumps(value, protocol=2))
    return out.getvalue()


@functools.cache
def saves() -> dict[str, Any]:
    lines = (FIXTURES / "saves.jsonl").read_text().splitlines()
    return {save["name"]: save for save in map(json.loads, lines)}


def real_state(release: int) -> dict[str, Any]:
    return read_state(FIXTURES / ("0.20.distcp" if release >= 19 else "0.18-common.pt"))


def write_checkpoint(name: str, directory: str, *settings: str) -> None:
    save = saves()[name]
    state = real_state(save["release"])
    given = (setting.split("=", 1) for setting in settings)
    own = {key: json.loads(value) for key, value in given}
    step = Path(directory) / f"iter_{own.pop('iteration', 2):07d}"
    if save["release"] == 16:
        del state["args"]["lion_beta1"]
    state["args"] = args = argparse.Namespace(**state["args"] | save["args"] | own)
    state["opt_param_scheduler"] = save["schedule"]
    state["content_metadata"] = {"distrib_optim_sharding_type": save["sharding"]}
    step.mkdir(parents=True)
    (step.parent / "latest_checkpointed_iteration.txt").write_text(str(int(step.name[5:])))
    if args.ckpt_format == "torch":
        (step / "mp_rank_00_000").mkdir()
        (step / "mp_rank_00_000/model_optim_rng.pt").write_bytes(archive(state))
        return
    shards = [f"__{rank}_0.distcp" for rank in range(args.world_size)]
    for shard in shards:
        (step / shard).write_bytes(archive(shard))
    if save["release"] >= 19:
        (step / shards[0]).write_bytes(archive("first") + archive([state]))
    else:
        (step / "common.pt").write_bytes(archive(state))
    by_replica = save["release"] == 16 and args.expert_model_parallel_size > 1
    index = argparse.Namespace(shards=shards, key=f"rng_state/shard_0.0{'.0' * by_replica}_")
    (step / ".metadata").write_bytes(pickle.dumps(index, protocol=4))
    (step / "metadata.json").write_text('{"sharded_backend": "torch_dist"}')


def flags(*changes: str) -> list[str]:
    words = (FIXTURES / "flags.txt").read_text().split()
    for change in changes:
        if not change.startswith("no "):
            words += change.split()
            continue
        while change[3:] in words:
            start = words.index(change[3:])
            words.pop(start)
            while words[start:] and not words[start].startswith("--"):
                words.pop(start)
    return words


def prepare(row: dict[str, str], directory: Path) -> None:
    write_data(f"{directory}/data/tiny")
    if row["saved"] != "-":
        write_checkpoint(row["saved"], f"{directory}/ckpt")


def check_script(row: dict[str, str], job: Path, check: list[str], trainer: list[str]) -> bytes:
    head = f"#!/bin/bash\n#SBATCH -N1 --gpus-per-node={row['ranks']}\nset -f\n"
    (job / "job.sh").write_text(head + " ".join(trainer))
    setup = "" if row["setup"] == "-" else row["setup"]
    tools = f'data() {{ {sys.executable} {__file__} data "$@"; }}; F={FIXTURES}'
    subprocess.run(["bash", "-ec", f"{tools}; {setup}"], cwd=job, check=True)
    # No mode of a file stops root.
    user = NOBODY if "chmod" in setup and os.geteuid() == 0 else None
    if user:
        subprocess.run(["chown", "-R", str(user), job.parent], check=True)
    done = subprocess.run([*check, "job.sh"], cwd=job, user=user, stdout=subprocess.PIPE)
    subprocess.run(["chmod", "-R", "u+rwx", job.parent], check=True)
    return done.stdout


def verdict(row: dict[str, str]) -> str:
    """The errors and warnings about files, for the row's trainer."""
    changes = [] if row["flags"] == "-" else row["flags"].split(" | ")
    trainer = ["torchrun", "--nproc-per-node", row["ranks"], "pretrain_gpt.py", *flags(*changes)]
    check = ["smoe", "check", "--json", "--set", f"megatron=0.{row['release']}"]
    with tempfile.TemporaryDirectory() as top:
        job = Path(top) / "job"
        prepare(row, job)
        (job / "pretrain_gpt.py").touch()
        # Where no file is missing, a bare command fares the same, and needs no rehearsal.
        if row["saved"] != "-" and row["setup"] == "-" and "--load" not in row["flags"]:
            check += ["--gpus", row["ranks"], "--", *trainer]
            answer = subprocess.run(check, cwd=job, stdout=subprocess.PIPE).stdout
        else:
            answer = check_script(row, job, check, trainer)
    found = [one for one in json.loads(answer)["findings"] if one["rule"].startswith(RULES)]
    row["said"] = " / ".join(one["message"] for one in found)
    names = {f"{one['severity']}:{one['rule']}" for one in found if one["severity"] != "note"}
    return " ".join(sorted(names)) or "-"


def rows_of(path: str) -> list[dict[str, str]]:
    with open(path, newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def check_table(path: str) -> None:
    rows = rows_of(path)
    for row in rows:
        if (said := verdict(row)) != row["smoe"]:
            print(f"{row['id']}: expected {row['smoe']}, got {said}: {row['said']}")
    print(f"{len(rows)} rows")


def main(command: str, *arguments: str) -> None:
    if command == "data":
        write_data(arguments[0], *map(int, arguments[1:]))
    elif command == "checkpoint":
        write_checkpoint(*arguments)
    elif command == "flags":
        print(" ".join(flags(*arguments)))
    else:
        check_table(*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
