"""A model rewrites one use of what a library has changed. The others that are like it get the same change."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from tree_sitter import Node as Syntax

from regraft.asg.source import parse
from regraft.asg.surgery.imports import Import, entries, read_import
from regraft.asg.surgery.layout import first_line, indent_at, last_line, statement_of
from regraft.asg.surgery.specs import AddImport, EditSpan, OperationSpec, PruneImport
from regraft.asg.syntax import IMPORTS, ancestors, is_literal, parts, text
from regraft.reflect.causes.upgrades.finding import spelled_at
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.reflect.model.protocol import Chat, Model
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.answer.blocks import code_blocks, indented
from regraft.reflect.propose.candidate import Attempt, Proposal, Situation
from regraft.reflect.propose.prompt import facts, libraries
from regraft.reflect.propose.prompt.asking import AnswerShape, ask, tokens_for, user
from regraft.reflect.propose.structural.offer import offer
from regraft.reflect.propose.upgrade.rewiring import bound_name, broken_uses

_MOST_QUESTIONS = 4
# Below what is believed of a name: nothing in the library backs it.
_SUPPORT = 0.4


@dataclass(frozen=True)
class _Site:
    file: str
    # The call, or the name where it is not called.
    expression: Syntax

    @property
    def statement(self) -> Syntax:
        """Only the expression, where it stands in the header of a block."""
        statement = statement_of(self.expression)
        return self.expression if any(part.type == "block" for part in statement.children) else statement

    @property
    def values(self) -> list[str]:
        """What it works on: the arguments that are no literals."""
        given = parts(self.expression.children[-1]) if self.expression.type == "call" else []
        values = (each.children[-1] if each.type == "keyword_argument" else each for each in given)
        return [text(value) for value in values if not is_literal(value)]

    @property
    def pattern(self) -> str:
        return _blanked(text(self.expression), self.values)


def adapt(situation: Situation, upgrade: Upgrade, model: Model, attempt: Attempt) -> Proposal:
    waiting, spent, answers = _sites(situation, upgrade), Tokens(), list[str]()
    operations: list[OperationSpec] = []
    while waiting and len(answers) < _MOST_QUESTIONS:
        site = waiting.pop(0)
        question = partial(_chat, situation, upgrade, site, attempt)
        reply = ask(model, question, attempt, AnswerShape(tokens_for(text(site.statement))))
        spent, blocks = spent + reply.tokens, code_blocks(reply)
        answers.append(reply.text)
        if not (blocks and (code := indented(_without_imports(blocks[-1].code), "", "    ").strip())):
            return Proposal((), spent, "\n".join(answers), "it has no whole code")
        edits = [_edit(situation, site, site.statement, code)]
        alike = [other for other in waiting if other.pattern == site.pattern]
        if template := _template(site, code):
            edits += [_edit(situation, other, other.expression, _filled(template, other.values)) for other in alike]
            waiting = [other for other in waiting if other not in alike]
        wanted = [each for each in _imports(blocks[-1].code) if re.search(rf"\b{each.bound}\b", code)]
        operations += [
            *edits,
            *(AddImport(edit.file, each) for edit in edits for each in wanted if each.path != upgrade.path),
        ]
    gone = (use for use in broken_uses(situation, upgrade) if use.is_import and upgrade.kind == "path")
    operations += [PruneImport(use.file, bound_name(use)) for use in gone]
    found = offer(situation, list(dict.fromkeys(operations)), f"rewrite the uses of {upgrade.path}", _SUPPORT)
    return Proposal(tuple(found), spent, "\n".join(answers), "" if found else "its code cannot be put in place")


def _sites(situation: Situation, upgrade: Upgrade) -> list[_Site]:
    if upgrade.kind in ("path", "call"):
        sites = [
            _Site(use.file, use.call or use.syntax) for use in broken_uses(situation, upgrade) if not use.is_import
        ]
    else:
        uses = (use for use in spelled_at(situation.graph, upgrade) if situation.may_edit(use.file))
        sites = [_Site(use.file, _call_around(use.expression)) for use in uses]
    return list({(site.file, site.statement.start_byte): site for site in sites}.values())


def _call_around(name: Syntax) -> Syntax:
    """Of a keyword or a method."""
    for above in ancestors(name):
        if above.type == "call":
            return above
        if above.type not in ("keyword_argument", "argument_list"):
            break
    return name


def _chat(situation: Situation, upgrade: Upgrade, site: _Site, attempt: Attempt, scale: float) -> Chat:
    source, around = situation.graph.sources[site.file], int(8 * scale)
    near = source.lines(max(1, first_line(site.statement) - around), last_line(site.statement) + around // 2)
    verdict = facts.clipped(attempt.earlier[-1].verdict, int(300 * scale)) if attempt.earlier else ""
    question = facts.paragraphs(
        libraries.of_upgrade(situation, upgrade, 2 * scale),
        f"It is used in {site.file}:\n{facts.fenced(near)}",
        facts.hint(situation),
        f"An earlier try did not work: {verdict}" if verdict else "",
        f"Rewrite this so that it does the same in {upgrade.library}:\n{facts.fenced(text(site.statement))}",
        "Answer with any imports that it needs and the new code for it, and nothing else, in one code block.",
    )
    return (user(question),)


def _without_imports(code: str) -> str:
    statements = parts(parse(code.encode()).root_node)
    return "\n".join(text(each) for each in statements if each.type not in IMPORTS)


def _imports(code: str) -> Iterator[Import]:
    for statement in (each for each in parts(parse(code.encode()).root_node) if each.type in IMPORTS):
        module = statement.child_by_field_name("module_name")
        yield from (read_import(entry, text(module) if module else None) for entry in entries(statement))


def _edit(situation: Situation, site: _Site, old: Syntax, code: str) -> EditSpan:
    source = situation.graph.sources[site.file]
    placed = indented(code, indent_at(source, statement_of(old)), source.indent).strip()
    return EditSpan(site.file, old.start_byte, old.end_byte, placed)


def _template(site: _Site, code: str) -> str:
    """What took the expression's place, with blanks for its values. Empty if the rest of the statement changed too."""
    before, _, after = text(site.statement).partition(text(site.expression))
    if not (code.startswith(before) and code.endswith(after)):
        return ""
    new = code[len(before) : len(code) - len(after)]
    kinds = [part.type for statement in parts(parse(new.encode()).root_node) for part in parts(statement)]
    return _blanked(new, site.values) if kinds in (["call"], ["attribute"], ["identifier"], ["subscript"]) else ""


def _blanked(code: str, values: Sequence[str]) -> str:
    for place, value in sorted(enumerate(values), key=lambda pair: -len(pair[1])):
        code = re.sub(rf"(?<![\w.'\"\0]){re.escape(value)}(?![\w'\"]|=[^=])", f"\0{place}\0", code)
    return code


def _filled(template: str, values: Sequence[str]) -> str:
    def value(blank: re.Match[str]) -> str:
        own = values[int(blank[1])]
        is_argument = template[: blank.start()].rstrip()[-1:] in "(,=" and template[blank.end() :][:1] in ",)"
        return own if is_argument or re.fullmatch(r"[\w.]+", own) else f"({own})"

    return re.sub(r"\0(\d+)\0", value, template)
