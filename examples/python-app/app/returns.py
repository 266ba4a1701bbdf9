from .model import ask_for_json
from .policy import decide

INSTRUCTIONS = """Say why the customer is writing, as JSON: {"reason": "faulty" | "unwanted" | "other"}.
"faulty": the item is broken or has stopped working.
"unwanted": the item works, but they want to send it back.
"other": anything else."""


def answer(case):
    reading, usage = ask_for_json(INSTRUCTIONS, case["message"])
    reason = reading.get("reason")
    result = {"reason": reason, "decision": decide(reason, case["days_since_delivery"])}
    # Returning `result` alone works too. This form adds the tokens to the report.
    return {"$answer": result, "$usage": usage}
