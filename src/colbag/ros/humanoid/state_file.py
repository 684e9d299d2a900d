"""A node's stored state: one writer, and saves that never hold up the reflex."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import BaseFileLock

from colbag import storage
from colbag.errors import ColbagError
from colbag.logs.black_box import folder_of
from colbag.method import Method
from colbag.paths import home
from colbag.ros.process import AnyNode


def namespace_folder(node: AnyNode) -> str:
    return str(node.get_namespace().strip("/").replace("/", ".") or "root-namespace")


def black_box_folder(node: AnyNode, backend: str) -> Path:
    return folder_of(f"{namespace_folder(node)}.{backend}")


def state_path(node: AnyNode, method: Method, key: str, name: str) -> Path:
    """Return the place of a file, which is keyed by namespace, method and robot."""
    path = home() / namespace_folder(node) / method / key / name
    if ".." in Path(key).parts or Path(key).is_absolute():
        raise ColbagError(f"robot/info: {key!r} is no robot's identity")
    return path


class StateFile:
    """Claims a path. Where the disk refuses, the node runs on and says that it cannot save."""

    def __init__(self, node: AnyNode, path: Path) -> None:
        self.path, self._node = path, node
        self._writer = ThreadPoolExecutor(1)
        self._lock: BaseFileLock | None = None
        try:
            self._lock = storage.claim(path)
        except OSError as error:
            node.warn(f"{path}: cannot be saved: {error.strerror}", kind="save")

    def save(self, document: storage.Document) -> None:
        if self._lock:
            self._writer.submit(self._write, document)

    def _write(self, document: storage.Document) -> None:
        try:
            storage.save(self.path, document)
        except ColbagError as error:
            self._node.warn(str(error), kind="save")

    def close(self) -> None:
        """Wait for the last save, and let another writer have the file."""
        self._writer.shutdown()
        if self._lock:
            self._lock.release()
