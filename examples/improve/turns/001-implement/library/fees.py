HIGHEST_FEE = 1000


def late_fee(days_late):
    return min(max(days_late, 0) * 25, HIGHEST_FEE)
