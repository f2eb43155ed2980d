"""Replace a file in one step, so that a reader or a crash never meets half of it."""

import os
import uuid
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write text as UTF-8, or bytes as they are. On failure the old file stays."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        error.filename = os.fspath(path)  # the partial file means nothing to a user
        raise
    finally:
        partial.unlink(missing_ok=True)
