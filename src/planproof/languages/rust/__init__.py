"""Rust."""

from planproof.languages.language import Language, lazy

LANGUAGE = Language(
    name="rust",
    suffixes=(".rs",),
    syntax={".rs": lazy("rust.syntax", "Rust")},
)
