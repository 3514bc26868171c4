def renewed(due_day):
    return due_day + 14
