"""Text to tokens and back, with the chat template that the model's file carries."""

import ctypes
import re
from typing import Any

import llama_cpp
from llama_cpp.llama_chat_format import CHATML_CHAT_TEMPLATE, Jinja2ChatFormatter

from regraft.reflect.model.protocol import Chat

THINK, END_THINK = "<think>", "</think>"


class Vocabulary:
    def __init__(self, model: Any) -> None:
        self._vocab: Any = llama_cpp.llama_model_get_vocab(model)
        self.size = llama_cpp.llama_vocab_n_tokens(self._vocab)
        self._start = llama_cpp.llama_vocab_bos(self._vocab)
        self._pieces: dict[int, bytes] = {}
        template = llama_cpp.llama_model_chat_template(model, None)
        self.can_think = THINK.encode() in (template or b"")
        marks = (llama_cpp.llama_vocab_fim_pre, llama_cpp.llama_vocab_fim_suf, llama_cpp.llama_vocab_fim_mid)
        self._gap_marks: list[int] = [mark(self._vocab) for mark in marks]
        self.can_fill = min(self._gap_marks) >= 0
        self._template = Jinja2ChatFormatter(
            template.decode() if template else CHATML_CHAT_TEMPLATE,
            eos_token=self._spelling(llama_cpp.llama_vocab_eos(self._vocab)),
            bos_token=self._spelling(self._start),
        )

    def prompt(self, chat: Chat, thinking: bool = False) -> list[int]:
        """Only the template's own text can make special tokens: "<|im_end|>" in a message stays plain text."""
        if not chat:
            return [self._start] if llama_cpp.llama_vocab_get_add_bos(self._vocab) else []
        slots: Any = [{"role": message.role, "content": f"\0{index}\0"} for index, message in enumerate(chat)]
        text = self._template(messages=slots, enable_thinking=thinking).prompt
        # Some templates end in an open thought whatever they are told, and others leave it to the model to open one.
        is_open = text.rstrip().endswith(THINK)
        if thinking and not is_open:
            text += f"{THINK}\n"
        elif is_open and not thinking:
            text += f"\n{END_THINK}\n\n"
        parts = re.split(r"\0(\d+)\0", text)
        tokens: list[int] = []
        for index, part in enumerate(parts):
            tokens += self.encode(chat[int(part)].content) if index % 2 else self.encode(part, special=True)
        needs_start = llama_cpp.llama_vocab_get_add_bos(self._vocab) and tokens[:1] != [self._start]
        return [self._start, *tokens] if needs_start else tokens

    def gap(self, before: str, after: str) -> list[int]:
        """The prompt for filling in the middle."""
        prefix, suffix, middle = self._gap_marks
        return [*self.prompt(()), prefix, *self.encode(before), suffix, *self.encode(after), middle]

    def encode(self, text: str, special: bool = False) -> list[int]:
        data = text.encode()
        tokens = (llama_cpp.llama_token * (len(data) + 8))()
        return list(
            tokens[: llama_cpp.llama_tokenize(self._vocab, data, len(data), tokens, len(tokens), False, special)]
        )

    def piece(self, token: int) -> bytes:
        """A token's text, which may be part of a character. A special token has none."""
        if token not in self._pieces:
            buffer = ctypes.create_string_buffer(1024)
            length = llama_cpp.llama_token_to_piece(self._vocab, token, buffer, len(buffer), 0, False)
            self._pieces[token] = b"" if self.ends_answer(token) else buffer.raw[:length]
        return self._pieces[token]

    def ends_answer(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self._vocab, token))

    def _spelling(self, token: int) -> str:
        return llama_cpp.llama_vocab_get_text(self._vocab, token).decode() if token >= 0 else ""
