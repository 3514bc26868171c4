"""What Cargo would test, and the files in which those tests are written."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from planproof.testing.scripts import small_text

_LIBRARY = frozenset({"lib", "rlib", "dylib", "cdylib", "staticlib", "proc-macro"})
_text = cache(small_text)


class Target(msgspec.Struct, frozen=True):
    name: str
    kind: tuple[str, ...]
    src_path: str
    test: bool = True
    doctest: bool = False

    @property
    def is_library(self) -> bool:
        return bool(_LIBRARY.intersection(self.kind))


class Package(msgspec.Struct, frozen=True):
    id: str
    name: str
    manifest_path: str
    targets: tuple[Target, ...]


class Metadata(msgspec.Struct, frozen=True):
    workspace_root: str = "."
    packages: tuple[Package, ...] = ()
    workspace_default_members: tuple[str, ...] = ()

    def has_own_harness(self, *, benches: bool) -> bool:
        text = "\n".join(small_text(Path(package.manifest_path)) for package in self.packages)
        if not benches:
            text = re.sub(r"^\[\[bench\]\].*?(?=^\[|\Z)", "", text, flags=re.MULTILINE | re.DOTALL)
        return bool(re.search(r"^[^#\n]*\bharness\s*=\s*false", text, re.MULTILINE))


@dataclass(frozen=True)
class Part:
    """Tests that Cargo can build and run by themselves."""

    package: Package
    target: Target
    selector: tuple[str, ...]

    def may_hold(self, file: Path) -> bool:
        root = Path(self.target.src_path).resolve()
        other_roots = (Path(target.src_path).resolve() for target in self.package.targets)
        return file == root or (file.is_relative_to(root.parent) and file not in other_roots)


def parts_of(package: Package) -> list[Part]:
    """Return the parts to test in Cargo's own order: the library first, and its doctests last."""
    targets = sorted(package.targets, key=lambda target: not target.is_library)
    tests = [
        Part(package, target, ("--lib",) if target.is_library else (f"--{target.kind[0]}", target.name))
        for target in targets
        if target.test
    ]
    return tests + [Part(package, target, ("--doc",)) for target in targets if target.doctest]


def locate(root: Path, test: str) -> tuple[Path, str]:
    """The file and the function of the test `a::b::c` in the crate that starts at `root`."""
    file, folder, inline = root, root.parent, False
    *modules, last = [segment.removeprefix("r#") for segment in test.split("::")]
    for module in modules:
        declared = re.search(
            rf"((?:#\[[^\n]*\]\s*)*)(?:pub(?:\([^)]*\))? +)?\bmod +(?:r#)?{re.escape(module)}\s*([;{{])",
            _text(file),
        )
        if not declared:
            # A macro such as rstest makes a module of the function, with a test for each case.
            if re.search(rf"\bfn +{re.escape(module)}\b", _text(file)):
                return file, module
            continue
        moved = re.search(r'#\[path *= *"([^"]+)"', declared[1])
        if declared[2] == "{":
            folder, inline = folder / module, True
        elif moved:
            file = (folder if inline else file.parent) / moved[1]
            folder, inline = file.parent, False
        else:
            flat = folder / f"{module}.rs"
            folder, inline = folder / module, False
            file = flat if flat.is_file() else folder / "mod.rs"
    return file.resolve(), last
