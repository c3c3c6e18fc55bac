"""Small helpers for files."""

import os
import tomllib
from pathlib import Path
from typing import Any

from .process import Failure

ROOT = Path(__file__).resolve().parents[2]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Failure(f"cannot read {path}: {error}") from error


def read_if_present(path: Path) -> str:
    return path.read_text() if path.exists() else ""


def require_writable(folder: Path) -> None:
    """Raise unless the folder can be written, or made."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise Failure(f"cannot write to {folder}: {nearest} is not a writable folder")


def output_folder(wanted: Path | None, default: str) -> Path:
    """The user's choice, or else a folder under dist/, which git ignores."""
    folder = (wanted or ROOT / "dist" / default).resolve()
    require_writable(folder)
    if not wanted:
        write_atomically(ROOT / "dist" / ".gitignore", b"*\n")
    return folder


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)
