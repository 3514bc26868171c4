from library.renewals import renewed


def test_a_renewal_adds_two_weeks():
    assert renewed(21) == 35
