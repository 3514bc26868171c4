from library.fees import late_fee


def test_a_year_late_costs_ten_dollars():
    assert late_fee(365) == 1000
