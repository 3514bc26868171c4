from library.fees import late_fee
from library.renewals import renewed


def test_a_renewed_loan_is_charged_from_its_new_due_day():
    assert late_fee(37 - renewed(21)) == 50
