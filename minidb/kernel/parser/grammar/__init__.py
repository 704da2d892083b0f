"""PostgreSQL's grammar, for the statements that the kernel has. `minidb.kernel.parser.rules` explains the notation.

Each file of this folder has the rules for one topic. This file collects them, and gives the operators their precedence.
A feature extends the grammar from its own `grammar.py`, with the functions below. docs/changing.md has examples.
"""

from collections.abc import Callable
from types import ModuleType

from minidb.kernel.parser.grammar import commands, definitions, expressions, names, queries
from minidb.kernel.parser.keywords import KEYWORDS, NEED_AS, RESERVED
from minidb.kernel.parser.lexer import OPERATOR_TOKENS, VALUE_TOKENS
from minidb.kernel.parser.rules import Grammar, Rule, rules_in

PRECEDENCE = [
    "nonassoc SET",  # it loses every tie, so in `UPDATE t SET` it is not an alias
    "nonassoc CHAIN_END",
    "left OR",
    "left AND",
    "right NEGATION",
    "nonassoc IS",
    "nonassoc < > = <= >= <>",
    "nonassoc BETWEEN IN NOT",  # this is the NOT of NOT IN
    "left OTHER_OPERATOR",
    "left + -",
    "left * / %",
    "left ^",
    "left COLLATE",
    "right SIGN",
    "left [ ARRAY",
    "left ( ) ]",
    "left ::",
    "left JOIN CROSS INNER LEFT RIGHT FULL",
]
"""The levels of precedence, from the loosest to the tightest.

When the parser could either reduce by a production or shift a token, the tighter of the two wins. A production has the
level of its last token, unless it names another with `%prec`. CHAIN_END, NEGATION and SIGN exist only for that.
On one level, `left` makes `a - b - c` mean `(a - b) - c`, and `nonassoc` makes `a < b < c` an error.
"""

_RANKS: dict[str, tuple[int | str, ...]] = {line.split()[1]: (at,) for at, line in enumerate(PRECEDENCE)}
"""A sort key for each level, by its first token. It keeps the levels in one order, however features are imported."""

GRAMMAR = Grammar("postgresql", {}, PRECEDENCE, KEYWORDS, {*VALUE_TOKENS, "LITERAL_ROWS", "SUFFIX_WITH"}, set())


def add_rules(module: ModuleType, before_use: Callable[[], None] | None = None) -> None:
    """Extension point: add the rules of a module. One that it has only imported is not added again."""
    for rule, origin in rules_in(module).items():
        GRAMMAR.rules.setdefault(rule, origin._replace(before_use=before_use))


def add_keywords(words: str, reserved: bool = False) -> None:
    """Extension point: make these words keywords. A reserved one can no longer be a name, unless it is quoted."""
    for word in words.split():
        if word in KEYWORDS:
            if reserved and word not in RESERVED:
                raise ValueError(f"{word} is a keyword already. To reserve it, change its class in keywords.py.")
            continue
        KEYWORDS.add(word)
        if reserved:
            RESERVED.add(word)
            uses = ["label"]
        else:
            uses = ["word"] if word in NEED_AS else ["word", "bare_label"]
        rule = Rule(tuple(f"{symbol}: @{word}" for symbol in uses), names.word.build)
        GRAMMAR.rules[rule] = GRAMMAR.rules[names.word]


def add_precedence(tokens: str, *, tighter_than: str = "", same_as: str = "") -> None:
    """Extension point: add a level such as "left AT" just above another token's, or add tokens to another's level.

    An operator such as `**` gets a token type of its own from this, so that rules can mention it.
    """
    other = tighter_than or same_as
    level = next((at for at, line in enumerate(PRECEDENCE) if other in line.split()), None)
    if level is None:
        raise ValueError(f"{other!r} has no precedence. If a feature declares it, import that feature's grammar first.")
    if tighter_than:
        _RANKS[tokens.split()[1]] = (*_RANKS[PRECEDENCE[level].split()[1]], tokens)
        PRECEDENCE.append(tokens)
        PRECEDENCE.sort(key=lambda line: _RANKS[line.split()[1]])
    else:
        PRECEDENCE[level] += f" {tokens}"
    OPERATOR_TOKENS.update(token for token in tokens.split() if not token.isidentifier())


def may_be_absent(symbols: str) -> None:
    """Extension point: declare symbols that only another feature makes or uses, so that they are not taken for typos.

    While no rule makes such a symbol, the productions that need it are left out.
    """
    GRAMMAR.optional.update(symbols.split())


for topic in queries, commands, definitions, expressions, names:
    add_rules(topic)

# The kernel leaves room for features with these symbols.
may_be_absent("on_conflict overriding plain_name returning role select_clause setting_phrase special_call timing")
