"""An archive's member is never inflated past the size that it declares."""

import io
import struct
import tracemalloc
import zipfile

import pytest

from optsweep.archive.reading import Archive, Refused
from tests.services.test_upgrade import RELEASED

HIDDEN = 16 * 2**20


def understating(member, method):
    """A real archive, in which more follows a member's content than its size and checksum say."""
    with zipfile.ZipFile(RELEASED / "0.3.0.zip") as files:
        real = zipfile.ZipFile(io.BytesIO(files.read("notebook/sweep.optsweep")))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
        for name in real.namelist():
            if name != member:
                copy.writestr(name, real.read(name))
        copy.writestr(member, real.read(member) + bytes(HIDDEN), method)
    data = bytearray(content.getvalue())
    last_entry = data.rindex(b"PK\1\2")
    struct.pack_into("<I", data, last_entry + 24, real.getinfo(member).file_size)
    return io.BytesIO(data)


def peak_of_refusal(file, reason):
    tracemalloc.start()
    try:
        with pytest.raises(Refused, match=reason):
            Archive(file, "a.optsweep")
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "member", ["manifest.json", "cells.json", "code/0.py", "code/0.pickle", "runs"]
)
def test_deflate_stops_at_the_declared_size(member):
    assert peak_of_refusal(understating(member, zipfile.ZIP_DEFLATED), "CRC") < HIDDEN / 4


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_methods_that_cannot_be_stopped_are_refused_unread(method):
    assert peak_of_refusal(understating("manifest.json", method), "another method") < HIDDEN / 4
