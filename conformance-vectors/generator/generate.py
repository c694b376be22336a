"""Writes the vectors. Usage: python3 generate.py [FOLDER], by default ../vectors."""

import sys
from pathlib import Path

import agreements
import callers
import clients
import composites
import contents
import conversations
import descriptors
import duties
import files
import handles
import layouts
import operations
import quantization
import sections
from suite import Section

SECTIONS = {
    "handle": handles.handles,
    "table": handles.tables,
    "descriptor": descriptors.descriptors,
    "type": descriptors.types,
    "layout": layouts.layouts,
    "quantization": quantization.schemes,
    "section": sections.sections,
    "stream": composites.streams,
    "composite": composites.composites,
    "contents": contents.contents,
    "file": files.files,
    "conversation": conversations.conversations,
    "client": clients.clients,
    "call": agreements.calls_and_agreements,
    "store": operations.store,
    "caller": callers.callers,
}


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, fill in SECTIONS.items():
        section = Section(name)
        fill(section)
        (folder / f"{name}.json").write_bytes(section.to_json().encode())
    duties.require_all_used()
    (folder / "sections.txt").write_bytes("".join(f"{name}\n" for name in SECTIONS).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "vectors")
