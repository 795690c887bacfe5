"""Finding a program on the PATH, and never in the current folder.

Windows looks in the current folder first, and so does `shutil.which` there. A clone could then
bring its own `git.exe` (CVE-2023-40590).
"""

import os


def find_program(name: str) -> str | None:
    """Return a program's full path, or None. Relative folders in the PATH are passed over."""
    if os.path.dirname(name):
        paths = [os.path.abspath(name)]
    else:
        folders = (folder.strip('"') for folder in os.get_exec_path())
        paths = [os.path.join(folder, name) for folder in folders if os.path.isabs(folder)]
    endings = [""]
    if os.name == "nt":
        known = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
        endings = [""] if os.path.splitext(name)[1].lower() in filter(None, known) else known
    for file in (path + ending for path in paths for ending in endings):
        if os.path.isfile(file) and os.access(file, os.X_OK):
            return file
    return None
