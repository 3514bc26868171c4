"""A script that is started in place of a test binary: `recorder.py FOLDER KIND BINARY [ARGUMENT...]`."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    folder, kind, program, *arguments = sys.argv[1:]
    place = Path(folder, f"{time.time_ns()}-{os.getpid()}")
    place.mkdir()
    if kind != "lasting":  # the build tool removes it when this script ends
        program = str(shutil.copy(program, place))
    binary = {
        "words": [str(Path(program).resolve()), *arguments],
        "directory": str(Path.cwd()),
        "environment": dict(os.environ),
        "is_doctest": kind == "doctest",
    }
    (place / "start.json").write_text(json.dumps(binary))
