def late_fee(days_late):
    return max(days_late, 0) * 25
