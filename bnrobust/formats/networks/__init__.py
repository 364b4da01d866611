"""Network files. Each format is a module whose `read` gives a `Diagram`.

A diagram with the `Places` of its numbers lets a fit change those alone. A format into which other
networks can be converted has `write` and `HOLDS`, in its module or in `<module>_writer`.
"""

import gzip
import importlib
import importlib.util
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

from bnrobust.formats.files import decoded, extension, read_bytes, with_plain_newlines
from bnrobust.formats.networks.conversion import converted
from bnrobust.formats.networks.diagram import Diagram
from bnrobust.formats.networks.refitting import changed_rows, refitted
from bnrobust.formats.networks.remarks import Remarks
from bnrobust.model.network import Network, Node
from bnrobust.support.errors import InputError, located

FORMATS = {
    ".bif": "bif",
    ".dne": "netica",
    ".dnet": "netica",
    ".dsc": "dsc",
    ".hugin": "hugin",
    ".net": "hugin",
    ".oobn": "hugin",
    ".uai": "uai",
    ".xdsl": "xdsl",
    ".xml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".bifxml": "xmlbif",
}
# Only Hugin itself reads the class that such a file holds.
_HUGIN_CLASS = ".oobn"
_WRITE_ANOTHER = "Write .dne, .xdsl, .net, .xmlbif or .bif instead."
_CLOSED_FORMATS = {
    ".neta": "this is Netica's binary format. In Netica, use File > Save As to save it as .dne.",
    ".hkb": "this is Hugin's binary format. In Hugin, save it as .net.",
    ".dsl": "this is GeNIe's old format. In GeNIe, save it as .xdsl.",
}


@dataclass(frozen=True, eq=False)
class NetworkFile:
    suffix: str
    format: str
    content: bytes
    encoding: str
    diagram: Diagram

    @classmethod
    def of(cls, content: bytes, suffix: str) -> "NetworkFile":
        """Read a file's bytes, in the format that they show or else that `suffix` names."""
        text, encoding = decoded(content)
        if not text.strip():
            raise InputError("the file is empty.")
        # Weka saves XML as .bif, and GeNIe's files are often renamed to .xml.
        if text.lstrip().startswith("<"):
            name = "xdsl" if re.search(r"<smile\b", text[:10_000]) else "xmlbif"
        elif suffix in FORMATS:
            name = FORMATS[suffix]
        else:
            raise InputError(f"a network file must end in one of {', '.join(FORMATS)}.")
        read = importlib.import_module(f"{__name__}.{name}").read
        return cls(suffix, name, content, encoding, read(with_plain_newlines(text)))

    def is_in_format(self, suffix: str) -> bool:
        alike = FORMATS[suffix] == self.format and _HUGIN_CLASS not in (suffix, self.suffix)
        return alike or suffix == self.suffix


def read_file(path: Path) -> NetworkFile:
    """The file with all that it declares, so that a fitted copy can be written."""
    with located(path):
        if extension(path) in _CLOSED_FORMATS and path.exists():
            raise InputError(_CLOSED_FORMATS[extension(path)])
        return NetworkFile.of(read_bytes(path), extension(path))


def read_network(path: Path) -> Network:
    """The part of the file's network that can be audited."""
    diagram = read_file(path).diagram
    with located(path):
        return diagram.network()


def _writer(suffix: str) -> ModuleType | None:
    """The module that writes any network in this format, if there is one."""
    name = f"{__name__}.{FORMATS[suffix]}"
    if importlib.util.find_spec(f"{name}_writer"):
        name += "_writer"
    module = importlib.import_module(name)
    return module if hasattr(module, "write") and suffix != _HUGIN_CLASS else None


def check_format(suffix: str, suffixes_read: Sequence[str]) -> None:
    """Refuse to write a format that has no writer, unless the network was read from it."""
    if suffix in FORMATS and suffix not in suffixes_read and not _writer(suffix):
        raise InputError(
            f"{suffix} is written only as a copy of a network that was read from {suffix}. "
            + _WRITE_ANOTHER
        )


def fitted_file(
    path: Path, fitted: Sequence[Node], original: NetworkFile | None
) -> tuple[bytes, bool, list[str]]:
    """What to write at `path`; whether it is the original with new numbers; and any remarks."""
    suffix = extension(path)
    check_format(suffix, [original.suffix] if original else [])
    by_name = {node.name: node for node in fitted}
    copied = bool(original and original.is_in_format(suffix) and original.diagram.places)
    if original and copied:
        content, remarks = refitted(original.content, original.encoding, original.diagram, by_name)
        _check_reads_back(content, suffix, by_name)
    else:
        diagram = _with_fitted(original.diagram, by_name) if original else Diagram(fitted)
        text, remarks = network_text(diagram, suffix)
        content = text.encode()
    if path.suffix.lower() == ".gz":
        content = gzip.compress(content, mtime=0)
    return content, copied, remarks


def network_text(diagram: Diagram, suffix: str) -> tuple[str, list[str]]:
    """The diagram written afresh, and a sentence for each thing that the format cannot hold."""
    writer = _writer(suffix)
    if writer is None:
        raise InputError(f"{suffix} can be read, but not written. {_WRITE_ANOTHER}")
    remarks = Remarks()
    text = writer.write(converted(diagram, writer.HOLDS, remarks), remarks)
    return text, remarks.sentences(in_full=True)


def _with_fitted(diagram: Diagram, fitted: dict[str, Node]) -> Diagram:
    nodes = []
    for node in diagram.nodes:
        if node.kind not in ("decision", "utility"):
            new = fitted[node.name]
            node = replace(node, table=new.table, experience=new.experience, kind=new.kind)
        nodes.append(node)
    return replace(diagram, nodes=nodes)


def _check_reads_back(content: bytes, suffix: str, fitted: dict[str, Node]) -> None:
    """Files come in more dialects than can be foreseen, and a damaged one must not get out."""
    with located("its numbers cannot be replaced where they stand, so write another format"):
        for node in NetworkFile.of(content, suffix).diagram.network().nodes:
            table = fitted[node.name].table
            if table is not None and changed_rows(node.table, table).any():
                raise InputError(f"the table of {node.name!r} would be misread.")
