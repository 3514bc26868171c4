from library.money import as_dollars


def test_cents_keep_two_digits():
    assert as_dollars(105) == "$1.05"
