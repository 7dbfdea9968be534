"""Where a sweep came from.

Each import has left its `file`, `version`, `part` and `ended`, and the file's `seconds_worked`.
"""

from typing import Any

from optsweep.client.schemas import SweepSummary
from optsweep.exports.archive import History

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


def is_new_part(origin: dict[str, Any], origins: Origins) -> bool:
    keys = "part", "ended", "version"
    known = any(all(each[key] == origin[key] for key in keys) for each in origins)
    return bool(origin["part"]) and not known


def joint_history(
    there: SweepSummary, origins: Origins, file: History, part: list[int] | None
) -> History:
    """Return the history of a sweep with these `origins`, once it has this file's runs too."""
    created = min(there.created.timestamp(), file.created)
    finished = max(there.finished.timestamp() if there.finished else 0, file.finished)
    if there.seconds_worked is None or file.seconds_worked is None:
        seconds = None
    elif part:  # It may have come before, with less of its work done.
        before = [each.get("seconds_worked") or 0 for each in origins if each["part"] == part]
        seconds = there.seconds_worked + max(file.seconds_worked - max(before, default=0), 0)
    else:  # One of the two has gone on from the other.
        seconds = max(there.seconds_worked, file.seconds_worked)
    return History.model_construct(created=created, finished=finished, seconds_worked=seconds)


def _shards(origins: Origins) -> int:
    """If the sweep was cut in several ways, the last counts."""
    return next((origin["part"][1] for origin in reversed(origins) if origin["part"]), 0)
