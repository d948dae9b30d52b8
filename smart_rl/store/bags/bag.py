"""One bag, of any format and in any number of files, as a stream of messages."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from smart_rl.errors import UserError
from smart_rl.store.bags.database import SQLITE_MAGIC, walk_sqlite
from smart_rl.store.bags.records import (
    MCAP_MAGIC,
    ROS1_MAGIC,
    UNPACKERS,
    ZSTD_MAGIC,
    Record,
    Topic,
    Wanted,
    walk_mcap,
    walk_ros1,
)

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
Walk = Callable[[Path, Wanted], Iterator[Record]]
_WALKS: dict[bytes, Walk] = {ROS1_MAGIC: walk_ros1, MCAP_MAGIC: walk_mcap, SQLITE_MAGIC: walk_sqlite}
_FILE_NAME = re.compile(r"[^.].*\.(db3|mcap|bag)(\.zstd|\.active)?")
_FORMATS = "Give a ROS 2 bag's folder, or a .db3, .mcap or .bag file."


class Bag:
    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}  # all those met so far
        self.damaged: dict[str, str] = {}  # file name: what is wrong with it
        self._files: list[tuple[str, Path, Walk]] = []
        files = self._files_in(path) if path.is_dir() else [path]
        for file in files:
            plain = self._unpack(file, scratch) if _head(file).startswith(ZSTD_MAGIC) else file
            walk = next((walk for magic, walk in _WALKS.items() if _head(plain).startswith(magic)), None)
            if walk:
                self._files.append((file.name, plain, walk))
            else:
                self.damaged[file.name] = "is not a bag" if _head(plain) else "is empty"
        if not self._files:
            raise UserError(f"{files[0]} {self.damaged[files[0].name]}. {_FORMATS}")

    def records(self, wanted: Wanted) -> Iterator[Record]:
        """The messages of the wanted topics, undecoded. A damaged file gives all before the damage."""

        def meet(topic: Topic) -> bool:
            self.topics[topic.name] = topic
            return topic.encoding in ("cdr", "ros1") and wanted(topic)

        for name, file, walk in self._files:
            try:
                yield from walk(file, meet)
            except Exception:  # damage can surface as any error of a parser or a decompressor
                self.damaged[name] = "is truncated or damaged"

    def decode(self, topic: Topic, data: bytes) -> Any:
        """The message, or None if it is damaged or of an unknown type."""
        try:
            if topic.encoding == "cdr" and data.startswith(ZSTD_MAGIC):
                data = UNPACKERS["zstd"].decompress(data)
            return _decoder(topic)(data, topic.type)
        except Exception:  # as above
            return None

    def _files_in(self, folder: Path) -> list[Path]:
        try:
            names = {entry.name for entry in folder.iterdir() if entry.is_file()}
        except OSError as error:
            raise UserError(f"cannot read {folder}: {error.strerror}. Check the path.") from error
        # Playing a compressed bag leaves an unpacked copy beside it.
        found = [
            n for n in names if _FILE_NAME.fullmatch(n) and not (n.endswith(".zstd") and n[:-5] in names)
        ]
        if not found:
            inner = any(_FILE_NAME.fullmatch(path.name) for path in folder.glob("*/*"))
            raise UserError(
                f"{folder} holds no bag. " + (f"For those inside, give {folder}/*." if inner else _FORMATS)
            )
        with suppress(OSError, yaml.YAMLError, LookupError, TypeError):  # the files say all the rest
            listed = yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
            for name in (Path(name).name for name in listed["relative_file_paths"]):
                if len(listed["relative_file_paths"]) > len(found) and name not in names:
                    self.damaged[name] = "is missing"
        return [folder / name for name in sorted(found, key=_natural_order)]

    def _unpack(self, file: Path, scratch: Path) -> Path:
        plain = scratch / file.name
        try:
            with UNPACKERS["zstd"].open(file) as packed, plain.open("wb") as unpacked:
                while block := packed.read1(2**20):
                    unpacked.write(block)
        except (EOFError, UNPACKERS["zstd"].ZstdError):
            self.damaged[file.name] = "is truncated or damaged"
        except OSError as error:
            raise UserError(
                f"cannot unpack {file}: {error.strerror}. Set TMPDIR to a disk with room."
            ) from error
        return plain


@contextmanager
def open_bag(path: Path | str) -> Iterator[Bag]:
    path = Path(path).expanduser()
    with TemporaryDirectory(prefix="smart_rl_bag_") as scratch:
        yield Bag(path.parent if path.name == "metadata.yaml" else path, Path(scratch))


def is_described(topic: Topic) -> bool:
    """Whether its messages can be decoded. A bag from before Iron may only name a vendor's type."""
    return bool(topic.definition) or topic.type in _standard_types(topic.encoding).fielddefs


def _head(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(16)
    except OSError as error:
        raise UserError(f"cannot read {file}: {error.strerror}. Check the path.") from error


def _natural_order(name: str) -> str:
    """So that run_10 follows run_9."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


@cache
def _decoder(topic: Topic) -> Callable[[bytes, str], Any]:
    store = _standard_types(topic.encoding)
    if topic.type not in store.fielddefs:
        store = get_typestore(Stores.EMPTY)
        store.register(get_types_from_msg(topic.definition, topic.type))
    return store.deserialize_ros1 if topic.encoding == "ros1" else store.deserialize_cdr


@cache
def _standard_types(encoding: str) -> Any:
    """The types read here are alike in every release, and bags from before Iron do not describe them."""
    store = get_typestore(Stores.ROS1_NOETIC if encoding == "ros1" else Stores.ROS2_HUMBLE)
    for name in set(TF_TYPES) - set(store.fielddefs):
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
    return store
