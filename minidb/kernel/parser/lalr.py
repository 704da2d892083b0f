"""SLY's builder of LALR tables, made strict about conflicts and quick enough for hundreds of keywords.

A *state* is a set of *items*: productions with a dot at how far the parser has got. In a *conflict*, one token
could end two items, or end one and continue another. Nothing here needs reading in order to change the grammar.
"""

from collections import defaultdict
from typing import Any

import sly.yacc


class GrammarError(Exception):
    """A mistake in the rules, not in anyone's SQL."""


class _TokenSet(set[str]):
    append = set.add


class QuickTable(sly.yacc.LRTable):  # type: ignore[misc]
    """SLY keeps sets in lists and searches them, which takes most of a minute here. The results are the same."""

    def __init__(self, grammar: Any) -> None:
        grammar.compute_first = grammar.compute_follow = lambda: None  # SLY computes these, but LALR never reads them
        self.items_before: dict[int, dict[str, list[Any]]] = {}
        super().__init__(grammar)

    def lr0_closure(self, kernel: list[Any]) -> list[Any]:
        items, opened = list(kernel), set()
        for item in items:
            if item.lr_after and item.lr_after[0].name not in opened:
                opened.add(item.lr_after[0].name)
                items += [production.lr_next for production in item.lr_after]
        return items

    def lr0_items(self) -> Any:
        self.states = super().lr0_items()
        return self.states

    def by_next_symbol(self, state: list[Any]) -> dict[str, list[Any]]:
        if id(state) not in self.items_before:
            groups = self.items_before[id(state)] = defaultdict(list)
            for item in state:
                if item.lr_next:
                    groups[item.lr_next.lr_before].append(item)
        return self.items_before[id(state)]

    def lr0_goto(self, state: list[Any], symbol: str) -> Any:
        items = self.by_next_symbol(state).get(symbol)
        return super().lr0_goto(items, symbol) if items else []

    def find_nonterminal_transitions(self, states: list[Any]) -> list[tuple[int, str]]:
        pairs = ((number, symbol) for number, state in enumerate(states) for symbol in self.by_next_symbol(state))
        return [(number, symbol) for number, symbol in pairs if symbol in self.grammar.Nonterminals]

    def dr_relation(self, states: list[Any], transition: tuple[int, str], nullable: object) -> _TokenSet:
        number, symbol = transition
        tokens = _TokenSet(self.by_next_symbol(self.lr0_goto(states[number], symbol)).keys() & self.grammar.Terminals)
        if transition == (0, self.grammar.Start):
            tokens.add("$end")
        return tokens

    def add_lookaheads(self, lookbacks: dict[Any, list[Any]], follow_sets: dict[Any, _TokenSet]) -> None:
        for transition, completions in lookbacks.items():
            for number, item in completions:
                item.lookaheads.setdefault(number, set()).update(follow_sets[transition])


class StrictTable(QuickTable):
    """SLY settles every conflict somehow and at most warns. Here only declared precedence may settle one."""

    def lr_parse_table(self) -> None:
        super().lr_parse_table()
        conflicts = [f"reduce by {one} or by {other}" for _, one, other in self.rr_conflicts]
        for number, state in enumerate(self.states):
            shifts = self.by_next_symbol(state)
            for complete in (item for item in state if item.number and not item.lr_next):
                associativity, level = self.grammar[complete.number].prec
                for token in shifts.keys() & complete.lookaheads[number]:
                    if not level or token not in self.grammar.Precedence:
                        conflicts.append(f"on {token}, reduce by {complete} or shift in {shifts[token][0]}")
                    elif associativity == "nonassoc" and self.grammar.Precedence[token] == (associativity, level):
                        self.lr_action[number].pop(token, None)  # SLY forgets this when several items shift the token
        if conflicts:
            raise GrammarError("the grammar has conflicts:\n" + "\n".join(dict.fromkeys(conflicts)))
