def as_dollars(cents):
    return f"${cents // 100}.{cents % 100:02}"
