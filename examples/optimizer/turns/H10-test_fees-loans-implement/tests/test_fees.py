import time

import pytest
from library.fees import late_fee


@pytest.fixture(scope="module")
def loans():
    time.sleep(0.3)  # stands for a slow import of the catalogue
    return {"early": -2, "late": 4}


def test_an_early_return_is_free(loans):
    assert late_fee(loans["early"]) == 0


def test_each_late_day_costs_25_cents(loans):
    assert late_fee(loans["late"]) == 100
