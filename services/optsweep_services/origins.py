"""Where a sweep came from. Each import has left its `file`, `version`, `part` and `ended`."""

from typing import Any

Origins = list[dict[str, Any]]

_MOST_NAMED = 60


def missing_parts(origins: Origins) -> list[int]:
    there = {tuple(origin["part"]) for origin in origins if origin["part"] and origin["ended"]}
    count = _shards(origins)
    return [number for number in range(1, count + 1) if (number, count) not in there]


def origin_in_words(origins: Origins, missing: list[int]) -> str | None:
    if not origins:
        return None
    files, versions = (list(dict.fromkeys(o[key] for o in origins)) for key in ("file", "version"))
    more = f" and {len(files) - 1:,} more" * (len(files) > 1)
    text = f"Imported from {files[0]}{more}, written by optsweep {' and '.join(versions)}"
    if not missing:
        return text
    named = ", ".join(map(str, missing[:_MOST_NAMED])) + ", …" * (len(missing) > _MOST_NAMED)
    parts, are = ("Parts", "are") if missing[1:] else ("Part", "is")
    return f"{text}. {parts} {named} of {_shards(origins)} {are} missing or unfinished"


def _shards(origins: Origins) -> int:
    """If the sweep was cut in several ways, the last counts."""
    return next((origin["part"][1] for origin in reversed(origins) if origin["part"]), 0)
