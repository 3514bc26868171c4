import tracemalloc

import pytest

from planproof.text.excerpt import Excerpt


def kept(text, piece, **options):
    excerpt = Excerpt(10, 20, **options)
    for start in range(0, len(text), piece):
        excerpt.add(text[start : start + piece])
    return str(excerpt)


@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_only_what_is_over_the_limits_is_left_out(piece):
    text = "".join(f"{number:03}," for number in range(100))

    assert kept(text[:30], piece) == text[:30]
    assert kept(text[:31], piece) == f"{text[:10]}\n[… 1 characters left out …]\n{text[11:31]}"
    assert kept(text, piece) == f"{text[:10]}\n[… 370 characters left out …]\n{text[-20:]}"


def test_whole_lines_shows_no_part_of_a_line_that_is_cut():
    text = "first\nsecret-one\n" + "x\n" * 20 + "secret-number-two\nlast line\n"

    assert kept(text, 3, whole_lines=True) == "first\n[… 70 characters left out …]\nlast line\n"


def test_whole_lines_keeps_both_ends_of_a_single_long_line():
    assert kept("a" * 50 + "z" * 50 + "\n", 7, whole_lines=True).split("\n")[::2] == ["a" * 10, "z" * 19]


def test_memory_does_not_grow_with_the_text():
    excerpt = Excerpt()
    tracemalloc.start()
    for number in range(5000):
        excerpt.add(f"{number:>1000}")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 100_000
