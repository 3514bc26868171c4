"""Python."""

from planproof.languages.language import Language, lazy

LANGUAGE = Language(
    name="python",
    suffixes=(".py",),
    syntax={".py": lazy("python.syntax", "Python")},
)
