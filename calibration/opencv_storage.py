"""The named entries of OpenCV's YAML, XML and JSON files, and of the like from ROS and PyYAML.

OpenCV's own parser is not for a stranger's file: it recurses without a limit, and a stray dash or damaged
base64 sends it into an endless loop. These patterns make one pass, and ignore the nesting.
"""

import math
import re
from collections.abc import Iterator

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|(?<!\S)(?:#|//)[^\n]*+", re.DOTALL)
_XML_KEY = re.compile(r"<([\w-]++)[^<>]*+>")
_KEY = re.compile(r"""["']?(?<![\w-])([A-Za-z_][\w-]*+)["']?[ \t]*+:""")
_WORD = re.compile(r"</[^<>]*+>|[^\s,\[\]{}<]++")
_MARKUP = re.compile(r"[!&<].*|[-.]+")  # Types, anchors, closing tags, and the marks of lists and documents.
_HEADING, _CONTENT = ("typeid", "rows", "cols", "sizes", "dt"), ("data", "")  # Of a matrix or a list.


def is_whole(text: str) -> bool:
    text = _COMMENT.sub("", text).strip()
    if text.startswith("<"):
        return text.endswith("</opencv_storage>")
    return text.count("[") == text.count("]") and text.count("{") == text.count("}")


def entries(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each name, in lower case and without underscores, and the words of its value. A matrix is flat."""
    text = _COMMENT.sub("", text).strip()
    pieces = (_XML_KEY if text.startswith("<") else _KEY).split(text)
    name, words = "", list[str]()
    for key, value in zip(pieces[1::2], pieces[2::2], strict=True):
        key = key.replace("_", "").lower()
        if key not in _HEADING + _CONTENT:
            yield name, words
            name, words = key, []
        if key not in _HEADING:
            words += [word for word in _WORD.findall(value) if not _MARKUP.fullmatch(word)]
    yield name, words


def number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan
