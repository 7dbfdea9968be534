"""Write a file so that a failure halfway neither replaces a good one nor passes for one."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path


def write_whole(path: Path, pieces: Iterable[bytes]) -> Path:
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file)
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
