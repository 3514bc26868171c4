"""Go."""

from planproof.languages.language import Language, lazy

LANGUAGE = Language(
    name="go",
    suffixes=(".go",),
    syntax={".go": lazy("go.syntax", "Go")},
)
