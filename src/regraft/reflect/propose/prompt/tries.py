"""What a model is told of its earlier answers, since no question carries a chat."""

from collections.abc import Sequence

from regraft.reflect.model.protocol import Reply
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.answer.blocks import code_blocks
from regraft.reflect.propose.candidate import Exchange
from regraft.reflect.propose.prompt.facts import clipped, fenced, paragraphs

# In characters, at the full scale.
_CODE, _VERDICT = 6000, 3000


def earlier_tries(exchanges: Sequence[Exchange], scale: float) -> str:
    """The last with its code, and those before it by their reasons alone."""
    if not exchanges:
        return ""
    *older, last = exchanges
    reasons = dict.fromkeys(clipped(each.verdict.partition("\n")[0], 200) for each in older[-3:])
    code = "\n".join(block.code for block in code_blocks(Reply(last.answer, Tokens())))
    shown = f"Your last try was:\n{fenced(clipped(code, int(_CODE * scale)))}\nIt" if code else "Your last answer"
    return paragraphs(
        "Earlier tries did not work:\n" + "\n".join(f"- {reason}" for reason in reasons) if reasons else "",
        f"{shown} did not work: {clipped(last.verdict, max(300, int(_VERDICT * scale)))}",
    )
