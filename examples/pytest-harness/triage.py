from openai import OpenAI

PROMPT = "Sort the customer's message for a support team. Reply with one word: refund, delivery or other."


def triage(message: str) -> str:
    reply = OpenAI().chat.completions.create(
        model="gpt-6-luna",
        messages=[{"role": "system", "content": PROMPT}, {"role": "user", "content": message}],
    )
    return (reply.choices[0].message.content or "").strip().lower()
