"""A tool-calling agent whose model and tools both come through Sigil Console.

pip install openai
export SIGIL_TOKEN=$(sigil agent add script)
python agent.py MODEL "How many words are in this sentence?"
"""

import json
import os
import sys
from typing import Any

import openai
from openai.types.chat import ChatCompletionMessageParam, ChatCompletionToolParam

URL = os.environ.get("SIGIL_URL", "http://127.0.0.1:7445")
MOST_TURNS = 10

# The one client reaches the models, the search and the capabilities. No system proxy sees them.
sigil = openai.OpenAI(
    base_url=f"{URL}/v1",
    api_key=os.environ["SIGIL_TOKEN"],
    http_client=openai.DefaultHttpxClient(trust_env=False),
    max_retries=0,
)


def find_tools(task: str) -> list[ChatCompletionToolParam]:
    """The capabilities that best match the task. A full name is a valid tool name."""
    query = {"q": task[:200], "limit": 8}
    found: Any = sigil.get(f"{URL}/_api/query", cast_to=object, options={"params": query})
    return [
        {
            "type": "function",
            "function": {
                "name": item["capability"],
                "description": item.get("description") or "",
                "parameters": item.get("schema") or {"type": "object"},
            },
        }
        for item in found["items"]
    ]


def call(name: str, arguments: str) -> str:
    """A failure goes back to the model, since it says what to do next."""
    try:
        return sigil.post(f"{URL}/run/{name}", cast_to=str, body=json.loads(arguments or "{}"))
    except (openai.APIStatusError, json.JSONDecodeError) as error:
        return str(error)


def solve(model: str, task: str) -> str:
    tools = find_tools(task)
    offered = {tool["function"]["name"] for tool in tools}
    messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": task}]
    for _ in range(MOST_TURNS):
        answer = sigil.chat.completions.create(
            model=model, messages=messages, tools=tools or openai.omit
        )
        reply: Any = answer.choices[0].message
        if not reply.tool_calls:
            return str(reply.content)
        messages.append(reply)
        for wish in reply.tool_calls:
            name, arguments = wish.function.name, wish.function.arguments
            result = call(name, arguments) if name in offered else f"There is no tool {name}."
            messages.append({"role": "tool", "tool_call_id": wish.id, "content": result})
    sys.exit(f"No answer after {MOST_TURNS} turns.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(solve(*sys.argv[1:]))
