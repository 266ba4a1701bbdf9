const PROMPT = "Sort the customer's message for a support team. Reply with one word: refund, delivery or other."

export async function triage(message) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL ?? 'https://api.openai.com/v1'}/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}`, 'content-type': 'application/json' },
    body: JSON.stringify({
      model: 'gpt-6-luna',
      messages: [
        { role: 'system', content: PROMPT },
        { role: 'user', content: message },
      ],
    }),
  })
  if (!response.ok) throw new Error(`The model answered with status ${response.status}.`)
  return (await response.json()).choices[0].message.content.trim().toLowerCase()
}
