"""Output files: written all together or not at all, and never over an input."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from bnrobust.formats.files import sha256
from bnrobust.support.errors import InputError, unwritable


@dataclass(frozen=True)
class Protected:
    """The files that a run, its study or a saved result names as inputs."""

    paths: tuple[Path, ...] = field(default=(), compare=False)
    """Those whose place is known."""
    names: tuple[Path, ...] = field(default=(), compare=False)
    """Those of a saved result, which are relative to a folder that it does not record."""
    hashes: frozenset[str] = field(default=frozenset(), compare=False)
    """The contents of those."""
    folders: tuple[Path, ...] = field(default=(), compare=False)
    """Where those are likeliest to have been named from."""

    @classmethod
    def of_saved(cls, result: Path, names: tuple[Path, ...], hashes: frozenset[str]) -> Self:
        result = result.absolute()
        paths = (result, *(name.absolute() for name in names))
        return cls(paths, names, hashes, tuple(result.parents))

    def find(self, name: Path, contents: str) -> Path | None:
        """Where the input of this name and hash is now, if it is still as it was."""
        near = [folder / path for folder in self.folders for path in (name, name.name)]
        for path in (*self.paths, *near):
            with contextlib.suppress(OSError):
                if path.name == name.name and path.is_file() and sha256(path) == contents:
                    return path
        return None

    def check(self, path: Path) -> None:
        if any(_same_file(path, source) for source in self.paths):
            raise InputError(f"{path} is one of the inputs. Write to another file.")
        if not path.is_file() or not self.names:
            return
        if any(_may_be(path, name) for name in self.names) or sha256(path) in self.hashes:
            raise InputError(
                f"{path} has the name or the contents of one of the inputs that this result was "
                "computed from. Write to another file."
            )


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # A study may name records that are yet to be collected.
        return os.path.realpath(one) == os.path.realpath(other)


def _may_be(path: Path, name: Path) -> bool:
    """Whether `name`, taken from some folder, leads to `path`."""
    parts = tuple(part for part in Path(os.path.normpath(name)).parts if part != os.pardir)
    return any(whole.parts[-len(parts) :] == parts for whole in (path.absolute(), path.resolve()))


def check_writable(path: Path) -> None:
    """Refuse, before any work is done, a path that cannot become a file."""
    try:
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    except OSError as error:
        raise unwritable(path, error) from None
    if nearest == path and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file.")
    if nearest != path and not nearest.is_dir():
        raise InputError(f"{path}: {str(nearest)!r} is a file, not a folder. Write elsewhere.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: cannot be written: permission denied. Write elsewhere.")


def check_new(path: Path, remedy: str) -> None:
    """Refuse, besides, a file that is already there."""
    check_writable(path)
    if path.exists():
        raise InputError(f"{path} already exists. Move it, or {remedy}.")


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Write every file, making folders as needed. A failure leaves the disk as it was."""
    drafts: dict[Path, Path] = {}
    with contextlib.ExitStack() as undo:
        try:
            for path, content in contents.items():
                target = path.resolve()
                for folder in reversed(target.parents):
                    if not folder.exists():
                        folder.mkdir()
                        undo.callback(_remove_if_empty, folder)
                draft = target.with_name(f".bnrobust-{os.getpid()}-{len(drafts)}.partial")
                undo.callback(draft.unlink, missing_ok=True)
                drafts[path] = draft
                draft.write_bytes(content)
                if target.exists():
                    draft.chmod(target.stat().st_mode)
            for path, draft in drafts.items():
                draft.replace(path.resolve())
        except OSError as error:
            raise unwritable(path, error) from None
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
