"""Keep a folder of copies up to date, and never overwrite or delete one that someone has edited."""

import hashlib
import json
from collections.abc import Callable, Collection
from pathlib import Path

from robustbook._files import write_whole
from scripts.plain.edits import authored, before_it_was_opened, typed_text


def export(
    files: dict[str, bytes],
    out: Path,
    essence: Callable[[bytes], bytes] = authored,
    unrun: Collection[str] = (),
) -> list[str]:
    """Make the folder hold these files, and return the names of those kept because edited.

    The ledger, ``.written.json``, has the digests of each file as it was written. A file counts as
    edited when its ``essence`` has changed since then, which running a notebook does not do. A
    notebook that was only run keeps its outputs until there is a new version of it, unless it is
    named in ``unrun``. Unedited files that are no longer wanted are removed.
    """

    def is_edited(old: bytes, new: bytes | None, known: list[str]) -> bool:
        if new is not None and essence(old) == essence(new):
            return False
        forms = [old, essence(old), typed_text(old), *before_it_was_opened(old)]
        return set(map(_digest, forms)).isdisjoint(known)

    out.mkdir(parents=True, exist_ok=True)
    ledger = out / ".written.json"
    # An entry is one digest, or two with a space between them.
    written = json.loads(ledger.read_text(encoding="utf-8")) if ledger.exists() else {}
    kept = []
    for name in sorted({*files, *written}):
        path, new, known = out / name, files.get(name), written.get(name, "").split()
        old = path.read_bytes() if path.exists() else None
        if old is not None and old != new and is_edited(old, new, known):
            kept.append(name)
        elif new is None:
            path.unlink(missing_ok=True)
            del written[name]
            if path.parent.is_dir() and path.parent != out and not any(path.parent.iterdir()):
                path.parent.rmdir()
        else:
            if old is None or _digest(new) not in known or (name in unrun and old != new):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, new)
            written[name] = " ".join(sorted({_digest(new), _digest(essence(new))}))
    write_whole(ledger, json.dumps(written, indent=1).encode())
    return kept


def report(kept: list[str], out: Path) -> None:
    for name in kept:
        print(f"Kept {out / name}, which someone has edited; rename or delete it for a new copy.")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
