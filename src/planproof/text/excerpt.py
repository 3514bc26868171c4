"""Keeps the start and the end of a stream of text, in bounded memory."""


class Excerpt:
    """The first `head` and the last `tail` characters of what is added. The defaults suit a test's failure.

    With `whole_lines`, a line that the gap would cut is left out too: half a secret can no longer be masked.
    """

    def __init__(self, head: int = 1500, tail: int = 1450, *, whole_lines: bool = False) -> None:
        self._head_limit, self._tail_limit, self._whole_lines = head, tail, whole_lines
        self._head = ""
        self._tail: list[str] = []
        self._tail_size = self._size = 0

    def add(self, text: str) -> None:
        self._size += len(text)
        if (free := self._head_limit - len(self._head)) > 0:
            self._head, text = self._head + text[:free], text[free:]
        if text:
            self._tail.append(text)
            self._tail_size += len(text)
        if self._tail_size > 2 * self._tail_limit:  # not on every call, since it copies the whole tail
            self._tail, self._tail_size = ["".join(self._tail)[-self._tail_limit :]], self._tail_limit

    def __str__(self) -> str:
        head, tail = self._head, "".join(self._tail)[-self._tail_limit :]
        if len(head) + len(tail) == self._size:
            return head + tail
        if self._whole_lines:
            head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
        return f"{head}\n[… {self._size - len(head) - len(tail)} characters left out …]\n{tail}"
