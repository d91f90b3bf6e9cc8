"""A file's bytes to text and back, with its encoding and byte order mark kept."""

import re
from pathlib import Path
from typing import NamedTuple

from gitea_sync.errors import FileTooLargeError, InvalidFileError, UsageError

MAX_BYTES = 1_048_576
LINE_END = re.compile(r"\r\n|\r|\n")
# The mark of UTF-32 starts with that of UTF-16, so it is tried first.
_CODECS = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


class Encoding(NamedTuple):
    mark: bytes = b""
    codec: str = "utf-8"

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def decode(data: bytes) -> tuple[str, Encoding]:
    if len(data) > MAX_BYTES:
        raise FileTooLargeError
    marked = (Encoding("\ufeff".encode(codec), codec) for codec in _CODECS)
    encoding = next((known for known in marked if data.startswith(known.mark)), Encoding())
    # Tools that add a mark without looking leave two.
    while encoding.mark and data.startswith(twice := encoding.mark * 2) and len(twice) < 32:
        encoding = encoding._replace(mark=twice)
    content = data[len(encoding.mark) :]
    remedy = "save the file as UTF-8"
    if not encoding.mark and b"\0" in content[:4]:
        raise InvalidFileError(1, "the file is binary, or UTF-16 with no byte order mark", remedy)
    try:
        return content.decode(encoding.codec), encoding
    except UnicodeDecodeError as error:
        read = content[: error.start].decode(encoding.codec)
        cause = f"byte 0x{content[error.start]:02X} is not {encoding.codec.upper()}"
        raise InvalidFileError(line_number(read, len(read)), cause, remedy) from None


def read_given(path: Path, most: int = -1) -> bytes:
    """The bytes of a file that the user has named."""
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def given_text(data: bytes, source: object) -> str:
    """Text from a file or a pipe, decoded as a bug file is. `source` names it in a refusal."""
    try:
        return decode(data)[0]
    except FileTooLargeError:
        raise UsageError(f"{source} is larger than 1 MB; give only the part that matters") from None
    except InvalidFileError as error:
        raise UsageError(f"{source}:{error.line}: {error}") from None


def line_number(text: str, index: int) -> int:
    feeds, returns, pairs = (text.count(end, 0, index) for end in ("\n", "\r", "\r\n"))
    return feeds + returns - pairs + 1


def lines_with_ends(text: str) -> list[str]:
    """Unlike `str.splitlines`, this breaks only where an editor does."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def line_start(text: str, index: int) -> int:
    after_feed = text.rfind("\n", 0, index) + 1
    return max(after_feed, text.rfind("\r", after_feed, index) + 1)


def next_line(text: str, index: int) -> int:
    match = LINE_END.search(text, index)
    return match.end() if match else len(text)
