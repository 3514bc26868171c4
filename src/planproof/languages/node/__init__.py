"""JavaScript and TypeScript."""

from planproof.languages.language import Language, lazy

LANGUAGE = Language(
    name="node",
    suffixes=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx"),
    syntax={
        **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), lazy("node.syntax", "JavaScript")),
        **dict.fromkeys((".ts", ".mts", ".cts"), lazy("node.syntax", "TypeScript")),
        ".tsx": lazy("node.syntax", "Tsx"),
    },
)
