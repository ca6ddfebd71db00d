"""Cuts texts into nearstone's default shingles, without nearstone: plainly, and fast."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

# Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\uf900-\ufaff\U00020000-\U0003ffff]"
)
IGNORED = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]")
# Lowers the letters of ASCII and blanks its punctuation. Other bytes are parts of words.
FOLD_BYTES = bytes(
    byte if byte > 127 else ord(re.sub(r"\W", " ", chr(byte).lower())) for byte in range(256)
)

# A part fits the processor's cache, and a text's number in it fits above a shingle's hash.
PART_CHARACTERS, ROW_BITS = 500_000, 12
HASH_BITS = 64 - ROW_BITS
ODD = np.uint64(0x9E3779B97F4A7C15)
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
Hashes = NDArray[np.uint64]


class Spacing(dict[int, str]):
    """For `str.translate`: leaves a space wherever a word ends outside ASCII."""

    def __missing__(self, code: int) -> str:
        character = spaced = chr(code)
        kind = unicodedata.category(character)[0]
        if IGNORED.match(character):
            spaced = ""
        elif code > 127 and (kind == "S" or (kind in "LN" and UNSPACED.match(character))):
            spaced = f" {character} "
        elif code > 127 and kind not in "LNM":
            spaced = " "
        self[code] = spaced
        return spaced


SPACING = Spacing()


def normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def spaced_words(text: str) -> bytes:
    """Only the lines that are not ASCII take the slow way."""
    if not text.isascii():
        lines = text.split("\n")
        text = " ".join([s if s.isascii() else normalised(s).translate(SPACING) for s in lines])
    return text.encode().translate(FOLD_BYTES)


def plain_shingles(text: str) -> list[bytes]:
    """Every run of three words, in order. A shorter text is one shingle, or none if it is blank."""
    words = spaced_words(text).split()
    if len(words) >= 3:
        return list(map(b" ".join, zip(words, words[1:], words[2:], strict=False)))
    whole = b" ".join(words) or "".join(normalised(text).split()).encode()
    return [whole] if whole else []


def mixed(values: Hashes) -> Hashes:
    values *= ODD
    values ^= values >> np.uint64(32)
    return values


def hash_words(spaced: bytes) -> tuple[NDArray[Any], Hashes]:
    """Where each word starts, and its hash. `spaced` has one space before it and eight after."""
    inside = np.frombuffer(spaced, np.uint8) != ord(" ")
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    eights = np.ndarray((len(spaced) - 7,), "<u8", spaced, strides=(1,))
    hashes = mixed(eights[starts] & FIRST_BYTES[np.minimum(lengths, 8)])
    longer, done = np.flatnonzero(lengths > 8), 8
    while len(longer):
        left = lengths[longer] - done
        more = eights[starts[longer] + done] & FIRST_BYTES[np.minimum(left, 8)]
        hashes[longer] = mixed(hashes[longer] * ODD + more)
        longer, done = longer[left > 8], done + 8
    return starts, hashes


def hash_part(texts: Sequence[str]) -> tuple[Hashes, NDArray[Any]]:
    """The distinct hashes of each text's shingles, ascending, and how many each text has."""
    spaced = [spaced_words(text) for text in texts]
    starts, words = hash_words(b" ".join([b"", *spaced, b" " * 7]))
    ends = np.cumsum([len(text) + 1 for text in spaced])
    counts = np.diff(np.searchsorted(starts, ends), prepend=0)
    tags = np.arange(len(texts), dtype=np.uint64) << np.uint64(HASH_BITS)
    owners = tags.repeat(counts)
    runs = mixed(mixed(words[:-2] * ODD + words[1:-1]) + words[2:]) >> np.uint64(ROW_BITS)
    short = [
        int(tags[row]) | hash(shingle) % (1 << HASH_BITS)
        for row in np.flatnonzero(counts < 3).tolist()
        for shingle in plain_shingles(texts[row])
    ]
    keys = np.append((runs | owners[2:])[owners[:-2] == owners[2:]], np.array(short, np.uint64))
    keys.sort()
    keys = np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])
    sizes = np.diff(np.searchsorted(keys, tags), append=len(keys))
    return keys & np.uint64((1 << HASH_BITS) - 1), sizes


def parts_of(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    ends, start = np.cumsum(list(map(len, texts))), 0
    while start < len(texts):
        full = int(np.searchsorted(ends, ends[start] + PART_CHARACTERS))
        yield texts[start : (stop := min(full, start + (1 << ROW_BITS)))]
        start = stop


def hashed_shingles(texts: Sequence[str], pool: Executor) -> csr_array:
    """A row for each text, in which the columns are its shingles' hashes. No word is an object."""
    hashes, sizes = map(np.concatenate, zip(*pool.map(hash_part, parts_of(texts)), strict=True))
    parts = np.ones(len(hashes), bool), hashes.view(np.int64), np.append(0, sizes.cumsum())
    return csr_array(parts, shape=(len(texts), 1 << HASH_BITS))
