"""Evidence that one run may reuse."""

from pathlib import Path


class EvidenceCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
