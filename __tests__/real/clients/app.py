"""A tool loop on each vendor's own client. `base` is an address in code; without it the client reads its variable."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import anthropic
import litellm
import openai
from google import genai
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import ToolMessage
from langchain_openai import ChatOpenAI

MODEL = "test-model"
PARAMETERS = {"type": "object", "properties": {"word": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "shout", "description": "Shouts.", "parameters": PARAMETERS}}]
pool = ThreadPoolExecutor(2)


def shout(word: str) -> str:
    """Shouts."""
    return "SHOUTED " + word.upper()


def with_result(messages, message):
    call = message.tool_calls[0]
    result = {"role": "tool", "tool_call_id": call.id, "content": shout(**json.loads(call.function.arguments))}
    return [*messages, message.model_dump(exclude_none=True), result]


def chat(word, stream, base):
    completions = openai.OpenAI(base_url=base and base + "/v1").chat.completions

    def ask(messages):
        if not stream:
            return completions.create(model=MODEL, messages=messages, tools=TOOLS).choices[0].message
        with completions.stream(model=MODEL, messages=messages, tools=TOOLS) as events:
            return events.get_final_completion().choices[0].message

    messages = [{"role": "user", "content": word}]
    return ask(with_result(messages, ask(messages))).content


async def responses(word, stream, base):
    client = openai.AsyncOpenAI(base_url=base and base + "/v1")
    tools = [{"type": "function", "name": "shout", "parameters": PARAMETERS}]

    async def ask(items):
        reply = await client.responses.create(model=MODEL, input=items, tools=tools, stream=stream)
        return [event async for event in reply][-1].response if stream else reply

    items = [{"role": "user", "content": word}]
    output = (await asyncio.create_task(ask(items))).output
    said = shout(**json.loads(output[-1].arguments))
    return (await ask([*items, *output, {"type": "function_call_output", "call_id": output[-1].call_id, "output": said}])).output_text


def claude(word, stream, base):
    client = anthropic.Anthropic(base_url=base)
    messages = [{"role": "user", "content": word}]
    body = {"model": MODEL, "max_tokens": 99, "messages": messages, "tools": [{"name": "shout", "input_schema": PARAMETERS}]}

    def ask():
        if not stream:
            return client.messages.create(**body).content
        with client.messages.stream(**body) as events:
            return events.get_final_message().content

    blocks = pool.submit(ask).result()
    result = {"type": "tool_result", "tool_use_id": blocks[-1].id, "content": shout(**blocks[-1].input)}
    messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": [result]}]
    return ask()[-1].text


def gemini(word, stream, base):
    client = genai.Client(http_options={"base_url": base})
    session = client.chats.create(model=MODEL, config={"tools": [shout]})
    chunks = session.send_message_stream(word) if stream else [session.send_message(word)]
    return "".join(chunk.text or "" for chunk in chunks)


async def gemini_async(word, stream, base):
    client = genai.Client(http_options={"base_url": base})
    session = client.aio.chats.create(model=MODEL, config={"tools": [shout]})
    if not stream:
        return (await session.send_message(word)).text
    return "".join([chunk.text or "" async for chunk in await session.send_message_stream(word)])


def langchain(kind, path):
    def loop(word, stream, base):
        model = kind(model=MODEL, **({"base_url": base + path} if base else {})).bind_tools(TOOLS)

        def ask(messages):
            first, *later = model.stream(messages) if stream else model.batch([messages])
            return sum(later, first)

        message = ask([word])
        call = message.tool_calls[0]
        return str(ask([word, message, ToolMessage(shout(**call["args"]), tool_call_id=call["id"])]).text)

    return loop


def lite(vendor, path):
    async def loop(word, stream, base):
        async def ask(messages):
            settings = {"model": f"{vendor}/{MODEL}", "tools": TOOLS, "api_base": base and base + path}
            if not stream:
                return (await asyncio.to_thread(litellm.completion, messages=messages, **settings)).choices[0].message
            chunks = [chunk async for chunk in await litellm.acompletion(messages=messages, stream=True, **settings)]
            return litellm.stream_chunk_builder(chunks).choices[0].message

        messages = [{"role": "user", "content": word}]
        return (await ask(with_result(messages, await ask(messages)))).content

    return loop


CLIENTS = {
    "chat": chat,
    "responses": responses,
    "anthropic": claude,
    "gemini": gemini,
    "gemini-async": gemini_async,
    "langchain-openai": langchain(ChatOpenAI, "/v1"),
    "langchain-anthropic": langchain(ChatAnthropic, ""),
    "litellm-openai": lite("openai", "/v1"),
    "litellm-anthropic": lite("anthropic", ""),
}


def answer(case):
    return CLIENTS[case["client"]](case["word"], case["stream"], case.get("base"))
