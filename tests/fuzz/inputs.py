"""Where inputs come from: seeds out of the golden scripts, and mutations of them.

Flipping bytes nearly always gives a syntax error. To get past the parser, SQL is mutated a token at a time, and most
often a token gives way to another of its own kind.
"""

import re
from functools import cache
from itertools import product

import minidb.features.pg_catalog  # noqa: F401 - so that its functions are fuzzed too
from minidb.kernel.expressions.registry import OVERLOADS
from minidb.kernel.parser.keywords import KEYWORDS
from minidb.kernel.protocol.framing import message
from tests.fuzz import files, mysql
from tests.fuzz.targets import TYPES
from tests.golden_scripts import FOLDER, read_script

LONGEST = 1500
TOKEN = re.compile(r"'(?:[^']|'')*'|\d[\d.]*|\w+|::|[-+*/<>=~!%^&|]+|\s+|.", re.DOTALL)
NUMBERS = """
    0 1 (-1) 2 0.0 0.5 (-0.5) 63 64 257 32767 (-32768) 2147483647 (-2147483648) 9223372036854775807
    (-9223372036854775808) 1e18 1e19 1e-20 1e308 1e1000 999999999999999999.9 NULL $1
""".split()  # noqa: SIM905
TEXTS = [
    *("", " ", "%", "_", "\\", "é", "ß𝄞", "x" * 300, "(", "[a", "(a*)*\\1", "%1$*2$s", "\\x00", "t", "NaN", "1e400"),
    *("infinity", "-infinity", "epoch", "today", "24:00", "0001-01-01 BC", "4714-11-24 BC", "294276-12-31 23:59:59"),
    *("5874897-12-31", "178956970 years", "-2147483648 days", "2562047788 hours", "P1Y2W", "Asia/Kolkata", "+15:59"),
    *("century", "microseconds", "week", "FM9G999D99S", "RN", "9.9EEEE", "IYYY-IW J Month TZ", "one", "one_id_seq"),
]
COLUMNS = ["id", "n", "s", "d", "f", "b", "at", "span", "raw"]
VALUES = [*NUMBERS, *(f"'{text}'" for text in TEXTS), "(SELECT max(s) FROM one)", "count(*)", "random()", "ROW()"]
KINDS = [
    COLUMNS,
    ["one", "two", "pairs"],
    [sql_type.short_name for sql_type in TYPES] + ["int", "numeric(3,1)", "char(2)", "timestamp(0)"],
    sorted(name for name in OVERLOADS if name.isidentifier() and name.upper() not in KEYWORDS),
    sorted(name for name in OVERLOADS if not re.search(r"\w", name)),
    ["union", "union all", "intersect", "except", "except all"],
    ["left", "right", "full"],
]
OWN_STATEMENTS = [
    "SELECT s, sum(n), count(DISTINCT d) FROM one WHERE f < 1 OR b GROUP BY ROLLUP (s) HAVING max(id) > 0 ORDER BY 2",
    "SELECT lag(n, 1) OVER (ORDER BY id), min(s) OVER (ORDER BY n RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING) FROM one",
    "SELECT * FROM one LEFT JOIN two USING (id) WHERE EXISTS (SELECT FROM pairs WHERE pairs.n = f) LIMIT 2 OFFSET 1",
    "SELECT n + f, d - span, abs(n), left(one.s, 2), at::text, substr(raw, 1, 2), n IN (1, 2, f) FROM one, two",
    "INSERT INTO one (id, s) VALUES (7, 'a') ON CONFLICT (id) DO UPDATE SET n = one.n * 2 RETURNING *",
    "UPDATE two SET span = span * 2, s = upper(s) WHERE id = 7; DELETE FROM one WHERE id BETWEEN 1 AND 7",
    "SELECT ctid, xmin FROM one WHERE id = 7 FOR UPDATE; UPDATE one SET id = id + 2 WHERE id = 8 RETURNING xmax",
    "BEGIN; SAVEPOINT a; TRUNCATE two; ROLLBACK TO a; RELEASE a; DROP VIEW pairs; COMMIT; VACUUM one",
    "ALTER TABLE two ALTER s TYPE text USING s || 'a'; EXPLAIN ANALYZE SELECT * FROM pairs UNION SELECT * FROM pairs",
]
MESSAGES = [
    message(b"Q", b"SELECT 1\0"),
    message(b"P", b"s\0SELECT $1\0\0\1\0\0\0\x17"),
    message(b"B", b"p\0s\0\0\1\0\1\0\2\0\0\0\4\0\0\0\7\xff\xff\xff\xff\0\1\0\0"),
    *(message(b"D", b"Pp\0"), message(b"E", b"p\0\0\0\0\1"), message(b"C", b"Ss\0"), message(b"f", b"why\0")),
    *(
        message(b"d", b"1\ta\n"),
        message(b"c"),
        message(b"H"),
        message(b"S"),
        message(b"X"),
        message(b"p", b"n,,n=,r=abc"),
    ),
]
OPENINGS = [b"\0\3\0\0user\0ada\0\0", b"\x04\xd2\x16\x2f", b"\x04\xd2\x16\x2e12345678"]


@cache
def seeds(target):
    if target == "mysql":
        return list(mysql.seeds())
    if target == "files":
        return list(files.seeds())
    found = _protocol_seeds() if target == "protocol" else (sql.encode() for sql in _sql_seeds(target == "engine"))
    return sorted({seed for seed in found if len(seed) <= LONGEST})


def mutated(target, data, random):
    if target == "mysql" and data.startswith(mysql.QUERY) and random.random() < 0.8:
        return mysql.QUERY + _with_other_tokens(data[1:], 0.4, mysql.STATEMENTS, random)
    if target in ("protocol", "mysql", "files"):
        start = random.randrange(len(data) + 1)
        patch = random.choice([random.randbytes(1), b"", b"\xff" * 4, b"\x7f\xff", random.choice(TEXTS).encode()])
        return data[:start] + patch + data[start + random.choice([0, 1, len(patch)]) :]
    return _with_other_tokens(data, 0.9 if target == "engine" else 0.4, _parser_texts(), random)


@cache
def _parser_texts():
    return [seed.decode() for seed in seeds("parser")]


def _with_other_tokens(data, chance_of_alike, texts, random):
    tokens = TOKEN.findall(data.decode(errors="replace")) or [""]
    last_statement = max((at for at, token in enumerate(tokens[:-1]) if token == ";"), default=0)
    places = [at for at in range(random.choice([0, last_statement, last_statement]), len(tokens)) if tokens[at] != " "]
    at = random.choice(places or [0])
    if random.random() < chance_of_alike:
        swappable = [place for place in places if _like(tokens[place])]
        at = random.choice(swappable or [at])
        tokens[at] = random.choice(_like(tokens[at]) or COLUMNS)
    else:
        other = TOKEN.findall(random.choice(texts))
        tokens[at : at + random.randrange(4)] = other[random.randrange(len(other)) :][: random.randrange(12)]
    return "".join(tokens).encode()


def _like(token):
    if token[:1].isdigit():
        return NUMBERS
    if token[:1] == "'" or token == "NULL":
        return VALUES
    return next((kind for kind in KINDS if token.lower() in kind and token != "*"), None)  # a star is rarely a product


@cache
def _scripts():
    return [read_script(path) for path in sorted(FOLDER.rglob("*.txt"))]


def _sql_seeds(runnable):
    """To be `runnable`, a statement comes after those that made and first filled the tables that it needs."""
    yield from OWN_STATEMENTS
    for script in _scripts():
        made = {}
        for step in script:
            words, needed = set(TOKEN.findall(step.sql)), []
            for name, making in reversed(made.items() if runnable else {}):
                if name in words:
                    needed[:0] = making[:2]
                    words.update(TOKEN.findall(making[0]))
            yield "\n".join([*needed, step.sql])
            if step.expected[:1] and step.expected[0].startswith("ERROR"):
                continue
            if created := re.match(r"CREATE (?:TABLE|VIEW|SCHEMA|SEQUENCE) (?:\w+\.)?(\w+)", step.sql):
                made[created[1]] = [step.sql]
            elif filled := re.match(r"INSERT INTO (\w+)", step.sql):
                made.get(filled[1], []).append(step.sql)


def _protocol_seeds():
    starts = [b"\0\0\0", *(b"\0\1\2" + message(b"", opening) for opening in OPENINGS)]
    for start, first, second in product(starts, MESSAGES, MESSAGES):
        yield start + first + second
    for number in range(len(TYPES)):
        yield from (bytes([1, number, 1]) + bytes(size) for size in (1, 2, 4, 8, 16))
        yield bytes([1, number, 1]) + b"\0\2\0\0\x40\0\0\2\0\1\x13\x88"  # the numeric -1.50
        for text in [*TEXTS, "-12.5e1", "2024-02-29 12:34:56.7+01"]:
            yield bytes([1, number, 0]) + text.encode()
            yield bytes([2, number, 1]) + f'{text},"a""b"\n'.encode()
    for data in {step.copy_data for script in _scripts() for step in script}:
        yield from (bytes([2, 0, style]) + data.encode() for style in range(4))
