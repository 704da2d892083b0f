"""Checking a grammar and building its LALR tables. You do not need to read this file to change the grammar.

An *item* is a production with a dot, which shows how much of it the parser has seen. A *state* is a set of items. For
each state and next token, the tables give one move. This state has a *conflict*, because two moves fit the token `*`:

    expression: expression + expression .       reduce, which means (1 + 2) * 3
    expression: expression . * expression       shift, which means 1 + (2 * 3)

The precedence of `+` and `*` settles it. A conflict that no declared precedence settles is an error here.

The SLY library computes the states. This file writes the rules out as plain productions for it, reports mistakes in
them, and replaces the parts of SLY that are too slow for a grammar with hundreds of keywords.
"""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

import sly.yacc

from minidb.kernel.errors import SqlError, SqlState, did_you_mean
from minidb.kernel.parser.rules import Argument, Grammar, expand

MOST_LISTED = 8


class Tables(NamedTuple):
    actions: dict[int, tuple[tuple[str, ...], bytes]]
    """For each state and next token: a state to shift to, or minus the number of a production to reduce by.

    Zero means that the whole text has been read. A token that has no entry is a syntax error.
    A row is its tokens, and their moves packed by `struct`. A run visits few states, so it unpacks only those.
    """
    gotos: dict[int, dict[str, int]]
    """For each state and symbol that a reduction has just made: the next state."""
    defaulted_states: dict[int, int]
    """The states that reduce without looking at the next token."""
    productions: list[tuple[str, int, int, tuple[Any, ...]]]
    """For each: the symbol that it makes, its length, the number of its rule, and that rule's `Argument`s."""


class Production(NamedTuple):
    name: str
    """The symbol that it makes."""
    symbols: tuple[str, ...]
    arguments: tuple[Argument, ...]
    rule: int
    """The number of its rule. A negative number counts from the end of `LIST_RULES`."""
    origin: str
    precedence: tuple[str, ...] = ()


def build_tables(grammar: Grammar) -> Tables:
    productions = plain_productions(grammar)
    _refuse("unknown symbols", misspelt_symbols(grammar, productions), "See docs/changing.md.")
    productions = _usable(productions)

    tokens = {symbol for production in productions for symbol in production.symbols if not symbol.islower()}
    sly_grammar = sly.yacc.Grammar(sorted(tokens))
    for level, line in enumerate(grammar.precedence, 1):
        associativity, *members = line.split()
        for token in members:
            sly_grammar.set_precedence(token, associativity, level)
    for production in productions:
        sly_grammar.add_production(production.name, [*production.symbols, *production.precedence])
    sly_grammar.set_start()
    table = QuickTable(sly_grammar)
    hint = "Reserve the keyword, give the token and the rule a precedence, or change a rule. See docs/changing.md."
    _refuse("conflicts", _conflicts(table, productions), hint)

    distinct: dict[str, Any] = {}

    def shared(value: Any) -> Any:
        """Return the first value that was equal to this one. Many rows are equal, and each is then stored once."""
        return distinct.setdefault(repr(value), value)

    actions, defaults = {}, {}
    for state, row in table.lr_action.items():
        moves = set(row.values())
        if len(moves) == 1 and min(moves) < 0:
            defaults[state] = min(moves)
        else:
            next_tokens = tuple(sorted(row))
            packed_moves = struct.pack(f"<{len(row)}h", *(row[token] for token in next_tokens))
            actions[state] = shared(next_tokens), shared(packed_moves)
    gotos = {state: shared(row) for state, row in table.lr_goto.items()}
    # `marshal`, which saves the tables, accepts only plain tuples.
    summaries = [
        (shared(each.name), len(each.symbols), each.rule, shared(tuple(map(tuple, each.arguments))))
        for each in productions
    ]
    return Tables(actions, gotos, defaults, summaries)


# From rules to productions


def plain_productions(grammar: Grammar) -> list[Production]:
    """Write out every choice in every rule, and add three productions for each kind of list."""
    productions = []
    for number, (rule, origin) in enumerate(grammar.ordered_rules()):
        for text in rule.productions:
            name, _, right_side = text.partition(":")
            notation, marker, token = right_side.partition("%prec ")
            precedence = tuple((marker + token).split())
            productions += [Production(name, *each, number, str(origin), precedence) for each in expand(notation)]

    lists = {symbol: each.origin for each in productions for symbol in each.symbols if symbol.endswith("...")}
    for name, place in sorted(lists.items()):
        item, growing = name.rstrip(",."), f"{name}growing"
        longer = (growing, ",", item) if "," in name else (growing, item)
        first, last = Argument(0), Argument(len(longer) - 1)
        productions.append(Production(growing, (item,), (first,), -3, place))
        productions.append(Production(growing, longer, (first, last), -2, place))
        productions.append(Production(name, (growing,), (first,), -1, place))
    return productions


def _usable(productions: list[Production]) -> list[Production]:
    """Leave out each production that needs a symbol which no rule can make.

    This is how a rule leaves room for a feature. Without the feature that makes `on_conflict`, the production
    `insert: ... [on_conflict]` keeps only its form that lacks the clause.
    """
    needs = [(each, set(filter(str.islower, each.symbols))) for each in productions]
    made: set[str] = set()
    while True:
        usable = [production for production, symbols in needs if symbols <= made]
        if made.issuperset(production.name for production in usable):
            return usable
        made.update(production.name for production in usable)


# Mistakes in a grammar


def misspelt_symbols(grammar: Grammar, productions: list[Production]) -> Iterator[str]:
    """Describe each symbol that is used but never made, or made but never used, unless it is declared optional."""
    made = {production.name: production.origin for production in productions}
    used = {symbol: production.origin for production in productions for symbol in production.symbols}
    known = made.keys() | grammar.optional | grammar.keywords | grammar.other_tokens
    for symbol in sorted(used.keys() - known):
        if symbol.islower():
            yield f"No rule makes `{symbol}`, which {used[symbol]} uses. {did_you_mean(symbol, made) or ''}"
        elif symbol.isupper():
            yield f"{symbol} is not a keyword, but {used[symbol]} uses it. Declare it with `add_keywords`."
    for symbol in sorted(made.keys() - used.keys() - grammar.optional - {productions[0].name}):
        yield f"No rule uses `{symbol}`, which {made[symbol]} makes. {did_you_mean(symbol, used) or ''}"


def _conflicts(table: "QuickTable", productions: list[Production]) -> Iterator[str]:
    """Describe each pair of rules that are in conflict. SLY would settle every conflict somehow, and at most warn."""

    def move(item: Any) -> str:
        verb = "shift " if item.lr_next else "reduce"
        origin = productions[item.number - 1].origin
        return f"\n    {verb}  {item.name}: {' '.join(item.prod)}\n            from {origin}"

    seen = set()
    for tokens, one, other in table.unsettled():
        rules = productions[one.number - 1].rule, productions[other.number - 1].rule
        if rules not in seen:
            seen.add(rules)
            yield f"When the next token is {min(tokens)}, the parser has two moves:{move(one)}{move(other)}"


def _refuse(kind: str, problems: Iterable[str], hint: str) -> None:
    lines = [f"{number}. {problem.rstrip()}" for number, problem in enumerate(problems, 1)]
    if len(lines) > MOST_LISTED:
        lines[MOST_LISTED:] = [f"There are {len(lines) - MOST_LISTED} more."]
    if lines:
        raise SqlError(SqlState.INTERNAL_ERROR, "\n".join([f"the grammar has {kind}:", *lines]), hint=hint)


class _TokenSet(set[str]):
    """A set that SLY can use in place of a list."""

    append = set.add


class QuickTable(sly.yacc.LRTable):  # type: ignore[misc]
    """SLY's builder, with sets where SLY searches lists. The tables are the same, and take seconds, not a minute."""

    def __init__(self, grammar: Any) -> None:
        grammar.compute_first = grammar.compute_follow = lambda: None  # SLY computes these, but LALR never reads them
        self.items_before: dict[int, dict[str, list[Any]]] = {}
        super().__init__(grammar)

    def unsettled(self) -> Iterator[tuple[set[str], Any, Any]]:
        """Yield the conflicts that precedence does not settle: some next tokens, and two items that both fit them."""
        levels = self.grammar.Precedence
        for number, state in enumerate(self.states):
            shifts = self.by_next_symbol(state)
            complete = [item for item in state if item.number and not item.lr_next]
            for one, other in combinations(complete, 2):
                if tokens := one.lookaheads[number] & other.lookaheads[number]:
                    yield tokens, one, other
            for item in complete:
                associativity, level = self.grammar[item.number].prec
                for token in sorted(shifts.keys() & item.lookaheads[number]):
                    if not level or token not in levels:
                        yield {token}, item, shifts[token][0]
                    elif associativity == "nonassoc" and levels[token] == (associativity, level):
                        # `1 < 2 < 3` has no move at all. SLY forgets that when several items shift the token.
                        self.lr_action[number].pop(token, None)

    def by_next_symbol(self, state: list[Any]) -> dict[str, list[Any]]:
        """Group the items of a state by the symbol after their dot."""
        if id(state) not in self.items_before:
            groups = self.items_before[id(state)] = defaultdict(list)
            for item in state:
                if item.lr_next:
                    groups[item.lr_next.lr_before].append(item)
        return self.items_before[id(state)]

    # Each of the following methods replaces one of SLY's, and gives the same result.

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
