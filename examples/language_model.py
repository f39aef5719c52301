"""A language model as a bot for any game, through an OpenAI-compatible endpoint.

    pip install openai
    export OPENAI_BASE_URL=... OPENAI_API_KEY=...
    zenv eval zombie-dice examples/language_model.py:model=NAME --concurrency 32 --record games

docs/slow-agents.md goes on from there.
"""

import re

from openai import AsyncOpenAI

import zenv

INSTRUCTIONS = (
    "You are playing this game, and want to win. Give your reason in a sentence or two. "
    "Then end with a line `MOVE: name`, naming one of the legal actions."
)

# The client waits and tries again after a 429, a timeout or a server's error.
client = AsyncOpenAI(max_retries=8, timeout=120)


async def act(view: zenv.View, model: str) -> tuple[str | None, str]:
    legal = [view.action_names[action] for action in view.legal_actions]
    if len(legal) == 1:
        return legal[0], "The only legal move."
    messages = [
        {"role": "system", "content": f"{zenv.rules(view.game, view.options)}\n\n{INSTRUCTIONS}"},
        {"role": "user", "content": view.text},
    ]
    for _ in range(2):
        response = await client.chat.completions.create(model=model, messages=messages)
        reply = response.choices[0].message.content or ""
        move = named_move(reply, legal)
        if move:
            return move, reply
        messages.append({"role": "assistant", "content": reply})
        messages.append(
            {"role": "user", "content": f"End with MOVE: and one of {', '.join(legal)}"}
        )
    return None, f"No usable answer: {reply}"  # a forfeit, which the report counts


def named_move(reply: str, legal: list[str]) -> str | None:
    """The legal move after the last `MOVE:`, in any case, and with any Markdown around it."""
    named = re.findall(r"\bmove\W*:\W*([\w-]+)", reply.lower())
    return next((move for move in legal if named[-1:] == [move.lower()]), None)
