RETURN_DAYS = 30
WARRANTY_DAYS = 365


def decide(reason, days_since_delivery):
    if reason == "faulty":
        return "replace" if days_since_delivery <= WARRANTY_DAYS else "decline"
    if reason == "unwanted":
        return "refund" if days_since_delivery <= RETURN_DAYS else "decline"
    return "hand-over"
