"""Read the data files that ship with gitmem."""

from pathlib import Path


def bundled(folder: str, name: str) -> bytes:
    package = Path(__file__).parent.parent
    # A wheel carries them inside the package; a checkout has them beside it.
    inside = package / f"_{folder}"
    return ((inside if inside.is_dir() else package.parent / folder) / name).read_bytes()
