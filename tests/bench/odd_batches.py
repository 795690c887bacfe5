"""What a teammate's faulty tool could push to the events branch."""

import json
import subprocess

_BRANCH = "refs/heads/gitmem-events"


def event_line(id, number, **changes):
    record = {"v": 1, "time": "2020-01-01T00:00:00Z", "nonce": f"{number:08}", "kind": "helpful"}
    record |= {"learning": id, "session": f"{number:016}"} | changes
    return json.dumps(record, separators=(",", ":")).encode()


def odd_lines(id):
    wrong = (None, 7, 1e308, True, [], {"a": 1}, "", "\ud800", "a b", "x" * 5000)
    return [
        *(b"{", b"null", b"[1]", b'"text"', b"\xff\xfe", b"[" * 3000, b"<<<<<<< HEAD"),
        *(b'{"v":%s}' % number for number in (b"9" * 4000, b"9" * 5000, b"1e999", b"NaN")),
        *(event_line(id, 99, time=time) for time in ("0000-00-00T00:00:00Z", "2020-02-30")),
        *(
            event_line(id, 99, **{name: value})
            for name in ("time", "nonce", "kind", "learning", "session")
            for value in wrong
        ),
    ]


def huge_batch(id, thorough):
    many = b"\n".join(event_line(id, 1000 + n, kind="recalled") for n in range(20_000))
    if not thorough:
        return {"batches/01/long.jsonl": ("100644", b"\n" * 1_000_000)}
    return {
        "batches/01/many.jsonl": ("100644", many),
        "batches/01/huge.jsonl": ("100644", b" " * (65 << 20)),
    }


def links_and_submodules(id, _):
    return {
        "batches/02/link.jsonl": ("120000", b"../../epoch"),
        "batches/02/module.jsonl": ("160000", None),
    }


def odd_names(id, _):
    names = ("a b.jsonl", "é.jsonl", "folder.jsonl/inner", "-/--x.jsonl", "d/" * 50 + "e.jsonl")
    return {f"batches/{name}": ("100755", b"junk\n") for name in names}


def odd_epoch(id, _):
    return {"epoch": ("100644", b"9" * 5000)}


def folder_for_epoch(id, _):
    return {"epoch/inner": ("100644", b"2\n")}


def files_for_folders(id, _):
    return {f"batches/{number:02x}": ("100644", b"junk\n") for number in range(1, 256)}


def edges_of_time(id, _):
    times = ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z")
    lines = [event_line(id, 98, time=time) for time in times]
    return {"batches/00/edges.jsonl": ("100644", b"\n".join(lines))}


ODD_TREES = (
    *(huge_batch, links_and_submodules, odd_names, odd_epoch, folder_for_epoch),
    *(files_for_folders, edges_of_time),
)


def commit_tree(remote, files, keep=True):
    """Adds files, each with a mode and content, to the branch. Without `keep`, they are all."""
    script = [f"commit {_BRANCH}\ncommitter a <a@example.invalid> 0 +0000\ndata 0\n".encode()]
    script.append(f"from {_BRANCH}^0\n".encode() + (b"" if keep else b"deleteall\n"))
    for path, (mode, data) in files.items():
        if data is None:
            script.append(f"M {mode} {'1' * 40} {path}\n".encode())
        else:
            script.append(f"M {mode} inline {path}\ndata {len(data)}\n".encode() + data + b"\n")
    command = ["git", "fast-import", "--quiet"]
    subprocess.run(command, cwd=remote.root, input=b"".join(script), check=True)
