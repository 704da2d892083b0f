"""Random expressions and queries in MySQL's dialect, over two small tables.

In a template, `<n>` stands for a number, `<s>` for a string, `<d>` for a date and `<b>` for a condition. One time in
ten another kind takes its place, and half of the parts get no parentheses, which tests conversions and precedence.
"""

import re

SETUP = [
    """CREATE TABLE t (id INT PRIMARY KEY, i INT, g BIGINT, y TINYINT, flag BOOLEAN, m DECIMAL(10, 2), w DECIMAL(6, 1),
        f DOUBLE, r FLOAT, v VARCHAR(30), c CHAR(10), x TEXT, d DATE, e DATETIME, h TIME, KEY (i), KEY (v), KEY (d)
    ) COLLATE utf8mb4_general_ci""",
    """INSERT INTO t VALUES
        (1, 7, 3000000000, 1, 1, 12.50, 0.5, 1.5, 1.1, 'Oslo', 'Oslo', '12 apples', '2003-04-05', '2003-04-05 10:11:12',
            '10:11:12'),
        (2, -3, -1, 0, 0, -0.05, 78.4, -2.5, 0.25, 'oslo ', 'OSLO', '3', '2020-02-29', '2020-02-29 00:00:00',
            '00:00:00'),
        (3, 0, 0, 2, 1, 0, 0, 0, 0, '', '', '', '2021-01-03', '2021-12-31 23:59:59', '23:59:59'),
        (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        (5, 2000000, 12, -7, 0, 99999.99, -1.5, 0.125, 1234567, 'Éire', 'eire', '-1.5', '1999-12-31',
            '2000-01-01 12:00:00', '12:00:00'),
        (6, 7, 255, 1, 1, 3.33, 45.9, 1000000.75, -3, 'a_b%c', '[x', ' a,b,,c ', '2024-01-31', '2024-03-31 00:30:00',
            '01:02:03'),
        (7, 2, 2, 2, NULL, 12.5, 2.5, 0.001, 2, 'São Paulo', '10', '2004-06-01', '2003-04-05', '2003-04-05 00:00:00',
            NULL)""",
    "CREATE TABLE u (id INT PRIMARY KEY, k INT, name VARCHAR(30), code CHAR(3)) COLLATE utf8mb4_general_ci",
    "INSERT INTO u VALUES (1, 7, 'OSLO', '10'), (2, 7, 'eire', 'a'), (3, NULL, NULL, NULL), (4, 2, '7', 'A')",
]


def choices(text):
    return [item.strip() for item in re.split(r";|\n", text) if item.strip()]


LEAVES = {
    "n": choices("i; g; y; flag; m; w; f; r; id; i; 0; 1; 2; 3; -1; 7; 100; 0.5; 2.50; -1.25; 1e0; 2.5e0; NULL; TRUE"),
    "s": choices("v; c; x; v; c; 'oslo'; 'Oslo  '; 'a'; 'A'; 'é'; 'o'; ''; ' '; ','; '7'; '2.5'; '1x'; NULL"),
    "d": choices("""d; e; d; e; '2003-04-05'; '03-04-05'; '2020-2-29 1:2:3'; '20240131'; DATE '2021-01-03'
        TIMESTAMP '2003-04-05 10:11:12'; '1999-12-31 23:59:59.5'"""),
    "b": choices("flag; i > 0; v = 'oslo'; d < '2010-01-01'; TRUE; FALSE; NULL; y"),
}
WORDS = {
    "k": choices("0; 1; 2; 3; -1; -2; 5"),
    "cmp": choices("=; =; <>; !=; <; <=; >; >=; <=>"),
    "unit": choices("DAY; MONTH; YEAR; WEEK; QUARTER; HOUR; MINUTE; SECOND"),
    "like": choices(r"'os%'; '%O'; 'Osl_'; '%'; '_'; '%e%'; 'a\_b%'; '1%'; '2003-%'; ''; '% '"),
    "regexp": choices(r"'^o'; 'o$'; '[a-e]'; '[0-9]+'; 'É|x'; 's.o'; '\\d{2}'; '[[:alpha:]]+'; '(o)(s)'"),
    "layout": choices("'%Y-%m-%d'; '%W %M %D, %y'; '%a %b %e %c %j'; '%H:%i:%s.%f'; '%h %l %k %p %r%T'; '%U %v %w %%'"),
    "way": ["", "", " DESC"],
    "col": choices("i; y; flag; m; w; f; v; c; d; e"),
    "exact": choices("i; g; y; flag; m; w; i * m; m + w; i > 0"),
}
TEMPLATES = {
    "n": choices("""<n> + <n>; <n> - <n>; <n> * <n>; <n> / <n>; <n> / <n>; <n> DIV <n>; <n> % <n>; <n> MOD <n>; - <n>
        <n> + <n>; <n> * <n>; <b>; <b> + <b>; id & i; id | y * y; id ^ 3; id << 2; 255 >> id; MOD(<n>, <n>); ABS(<n>)
        ROUND(<n>); ROUND(<n>, <k>); TRUNCATE(<n>, <k>); FLOOR(<n>); CEIL(<n>); SIGN(<n>); SQRT(<n>); POW(<n>, 2)
        LOG(<n>); LOG(2, <n>); LOG10(<n>); LOG2(<n>); PI(); GREATEST(<n>, <n>); LEAST(<n>, <n>, <n>); IF(<b>, <n>, <n>)
        IFNULL(<n>, <n>); COALESCE(<n>, <n>, <n>); NULLIF(<n>, <n>); CASE WHEN <b> THEN <n> ELSE <n> END
        CASE <n> WHEN <n> THEN <n> WHEN <n> THEN <n> END; CAST(<n> AS SIGNED); CAST(<s> AS SIGNED); CAST(<n> AS DOUBLE)
        CAST(<n> AS DECIMAL(20, 3)); LENGTH(<s>); CHAR_LENGTH(<s>); LOCATE(<s>, <s>); LOCATE(<s>, <s>, <k>); ASCII(<s>)
        INSTR(<s>, <s>); POSITION('o' IN v); STRCMP(<s>, <s>); FIELD(<s>, <s>, <s>); YEAR(<d>); MONTH(<d>); DAY(<d>)
        QUARTER(<d>); WEEK(<d>); WEEK(<d>, 1); WEEKDAY(<d>); DAYOFWEEK(<d>); DAYOFYEAR(<d>); WEEKOFYEAR(<d>); HOUR(e)
        MINUTE(h); SECOND(e); EXTRACT(<unit> FROM e); DATEDIFF(<d>, <d>); TIMESTAMPDIFF(<unit>, <d>, <d>)
        (SELECT MAX(k) FROM u WHERE u.id <cmp> t.id); (SELECT AVG(k) FROM u)"""),
    "s": choices(r"""CONCAT(<s>, <s>); CONCAT(<n>); CONCAT(<s>, <n>, <d>); CONCAT_WS(<s>, <s>, <n>); UPPER(<s>)
        LOWER(<s>); LEFT(<s>, <k>); RIGHT(<s>, <k>); SUBSTRING(<s>, <k>); SUBSTR(<s>, <k>, <k>); MID(<s>, id, 2)
        SUBSTRING(<s> FROM <k> FOR <k>); SUBSTRING_INDEX(<s>, <s>, <k>); TRIM(<s>); LTRIM(<s>); RTRIM(<s>); SPACE(<k>)
        TRIM(LEADING 'Os' FROM <s>); TRIM('o' FROM <s>); REPLACE(<s>, <s>, <s>); REVERSE(<s>); REPEAT(<s>, <k>)
        LPAD(<s>, <k>, <s>); RPAD(<s>, 8, <s>); FORMAT(<n>, <k>); CAST(<n> AS CHAR); CAST(<s> AS CHAR(2)); CONCAT(h)
        IF(<b>, <s>, <s>); IFNULL(<s>, <s>); IFNULL(<n>, <s>); NULLIF(<s>, <s>); CASE <s> WHEN <s> THEN <s> ELSE <s> END
        GREATEST(<s>, <s>); LEAST(<s>, <s>); DATE_FORMAT(<d>, <layout>); MONTHNAME(<d>); DAYNAME(<d>)
        REGEXP_REPLACE(<s>, <regexp>, '-\\0'); REGEXP_SUBSTR(<s>, <regexp>); HEX(<s>); MD5(<s>)"""),
    "d": choices("""DATE_ADD(<d>, INTERVAL <k> <unit>); DATE_SUB(<d>, INTERVAL y <unit>); <d> + INTERVAL <k> <unit>
        <d> - INTERVAL '2' <unit>; ADDDATE(<d>, <k>); TIMESTAMPADD(<unit>, <k>, <d>); DATE(<d>); LAST_DAY(<d>)
        CAST(<d> AS DATE); CAST(<d> AS DATETIME); IF(<b>, <d>, <d>); COALESCE(<d>, <d>); GREATEST(d, e)
        STR_TO_DATE(DATE_FORMAT(<d>, '%e %b %Y %H:%i'), '%e %b %Y %H:%i')"""),
    "b": choices("""<n> <cmp> <n>; <n> <cmp> <n>; <s> <cmp> <s>; <s> <cmp> <s>; <d> <cmp> <d>; <n> <cmp> <s>; NOT <b>
        <b> AND <b>; <b> OR <b>; <b> && <b>; <b> || <b>; <b> XOR <b>; ! <b>; <n> IS NULL; <s> IS NOT NULL; <n> IS TRUE
        <b> IS NOT FALSE; ISNULL(<s>); <n> BETWEEN <n> AND <n>; <s> NOT BETWEEN <s> AND <s>; <d> BETWEEN <d> AND <d>
        <n> IN (<n>, <n>); <s> IN (<s>, <s>, <s>); <n> NOT IN (<s>, <n>); <d> IN (<d>, <d>); <s> LIKE <like>
        <s> NOT LIKE <like>; <s> LIKE <s>; <s> LIKE '%!_%' ESCAPE '!'; <s> RLIKE <regexp>; <s> NOT REGEXP <regexp>
        h <cmp> '10:11:12'; BINARY v = <s>; (i, v) = (<n>, <s>); (i, c) IN ((7, 'oslo'), (<k>, ''))
        i IN (SELECT k FROM u); <s> IN (SELECT name FROM u); c NOT IN (SELECT code FROM u WHERE k > 0)
        m > ALL (SELECT k FROM u WHERE k); EXISTS (SELECT * FROM u WHERE name = <s>)"""),
    "a": choices("""COUNT(*); COUNT(<n>); COUNT(DISTINCT <s>); SUM(<exact>); SUM(f); SUM(<b>); SUM(DISTINCT <exact>)
        AVG(<exact>); AVG(r); AVG(x); MIN(<n>); MAX(<n>); MIN(<s>); MAX(<d>); STDDEV(y); VARIANCE(w); STDDEV_SAMP(f)
        ROUND(AVG(<exact>), 1); SUM(m) / COUNT(*); GROUP_CONCAT(id ORDER BY <col><way>, id); CONCAT(SUM(m), '/', MAX(w))
        GROUP_CONCAT(DISTINCT y ORDER BY y<way> SEPARATOR ' + '); GROUP_CONCAT(<s>, ':', <n> ORDER BY id)"""),
    "w": choices("""ROW_NUMBER() OVER (ORDER BY <col><way>, id); RANK() OVER (ORDER BY <col><way>)
        SUM(<exact>) OVER (ORDER BY <col><way>); AVG(<exact>) OVER (PARTITION BY <col>)
        LAG(<col>) OVER (ORDER BY <col><way>, id); COUNT(*) OVER (PARTITION BY <s>)
        MAX(m) OVER (PARTITION BY <col>); CUME_DIST() OVER (ORDER BY <col>)"""),
}
EXPRESSIONS = [f"SELECT <{kind}> FROM t ORDER BY id" for kind in "nnssdbb"] + ["SELECT id FROM t WHERE <b> ORDER BY id"]
QUERIES = choices("""SELECT <a>, <a> FROM t WHERE <b>
    SELECT <col> AS a, <a> FROM t GROUP BY a
    SELECT <a> FROM t GROUP BY <col>, <col>
    SELECT <s>, COUNT(*) FROM t GROUP BY 1
    SELECT i > <k> AS a, <a> AS n FROM t GROUP BY a HAVING n IS NOT NULL
    SELECT y, SUM(m) AS n FROM t GROUP BY y HAVING n <cmp> <k> ORDER BY n<way>, y
    SELECT y, flag, <a> FROM t GROUP BY y, flag WITH ROLLUP
    SELECT id, <n> AS a FROM t HAVING a <cmp> <k> ORDER BY id
    SELECT id FROM t ORDER BY <col><way>, id LIMIT 4
    SELECT id, <s> AS a FROM t ORDER BY a<way>, id
    SELECT DISTINCT <s> FROM t ORDER BY 1<way>
    SELECT <s> AS a FROM t UNION SELECT <s> FROM t ORDER BY a<way>
    SELECT i > 0 FROM t UNION ALL SELECT k FROM u ORDER BY 1
    SELECT t.id, u.id FROM t LEFT JOIN u ON <col> = name ORDER BY 1, 2
    SELECT t.id, u.id FROM t JOIN u ON c = code OR i = k ORDER BY 1, 2
    SELECT n / 3, a FROM (SELECT SUM(<exact>) AS n, <col> AS a FROM t GROUP BY a) AS s ORDER BY a
    SELECT flag, SUM(<exact> / 7), AVG(<exact> / id) FROM t GROUP BY flag
    SELECT <w> FROM t ORDER BY id""")


def filled(template, random, depth):
    """Put a random part, which nests at most `depth` deep, in each of the template's gaps."""

    def part(gap):
        kind = gap[1]
        if kind in WORDS:
            return random.choice(WORDS[kind])
        if kind not in LEAVES:
            return filled(random.choice(TEMPLATES[kind]), random, depth)
        if random.randrange(10) == 9:
            kind = random.choice("nsbd" if kind == "s" else "nsb" if kind != "d" else "d")
        if not depth or random.randrange(4) == 0:
            return random.choice(LEAVES[kind])
        text = filled(random.choice(TEMPLATES[kind]), random, depth - 1)
        return f"({text})" if random.randrange(2) == 0 else text

    return re.sub(r"<([a-z]+)>", part, template)
