/** The guided examples. Each makes its own tables, whose names start with demo_, and leaves all others alone. */

import type { SessionName } from "./protocol";

export interface Example {
  title: string;
  /** A link that ends in this opens the example. Its heading in docs/playground.md has the same anchor. */
  fragment: string;
  /** The picture to open. */
  view: string;
  setUp: string;
  /** Each step has a session, the script that it runs, and what to notice once it has run. */
  steps: [SessionName, string, string][];
}

const ACCOUNTS = `DROP TABLE IF EXISTS demo_account;
CREATE TABLE demo_account (owner text PRIMARY KEY, balance integer) WITH (page_rows = 8);
INSERT INTO demo_account VALUES ('Ada', 100), ('Bob', 100);`;

const READ_ADA = "SELECT balance FROM demo_account WHERE owner = 'Ada';";
const COUNT_ON_CALL = "SELECT count(*) FROM demo_doctor WHERE on_call;";
const leave = (name: string) => `UPDATE demo_doctor SET on_call = false WHERE name = '${name}';`;
const change = (owner: string, amount: string) =>
  `UPDATE demo_account SET balance = balance ${amount} WHERE owner = '${owner}';`;

export const EXAMPLES: Example[] = [
  {
    title: "A B+tree splits",
    fragment: "#a-btree-splits",
    view: "B+tree",
    setUp: "DROP TABLE IF EXISTS demo_key;",
    steps: [
      [
        "A",
        `CREATE TABLE demo_key (k integer);
CREATE INDEX demo_tree ON demo_key (k) WITH (fanout = 4);
INSERT INTO demo_key VALUES (10), (20), (30);`,
        "With a fanout of 4, a node holds three keys. The tree is one leaf, and it is full.",
      ],
      [
        "A",
        "INSERT INTO demo_key VALUES (40);",
        "A fourth key does not fit, so the leaf splits. The first key of its right half is copied into a new root.",
      ],
      ["A", "INSERT INTO demo_key VALUES (50);", "This key fits into its leaf, so no other node changes."],
      ["A", "INSERT INTO demo_key VALUES (60);", "The leaf splits again, and the root gets a second key."],
      ["A", "INSERT INTO demo_key VALUES (70), (80), (90);", "Another leaf is added. Now it and the root are full."],
      [
        "A",
        "INSERT INTO demo_key VALUES (100);",
        "The leaf splits, and so must the root. A B+tree grows at the top, so all leaves stay at one depth.",
      ],
    ],
  },
  {
    title: "A lost update",
    fragment: "#a-lost-update",
    view: "Pages",
    setUp: ACCOUNTS,
    steps: [
      ["A", `BEGIN;\n${READ_ADA}`, "A wants to add 10 to Ada's balance. It reads 100."],
      ["B", `BEGIN;\n${READ_ADA}`, "B wants to add 20. It reads 100 too."],
      [
        "A",
        "UPDATE demo_account SET balance = 110 WHERE owner = 'Ada';",
        "A writes 110 as a new version of the row. Only A sees it, and B still sees the old one.",
      ],
      ["B", "UPDATE demo_account SET balance = 120 WHERE owner = 'Ada';", "B has to wait for A's lock on the row."],
      ["A", "COMMIT;", "A commits. B wakes up, and overwrites A's version with 120."],
      [
        "B",
        `COMMIT;\n${READ_ADA}`,
        "The balance should be 130, but A's update is lost. At REPEATABLE READ, B's update would have failed.",
      ],
    ],
  },
  {
    title: "Write skew",
    fragment: "#write-skew",
    view: "Pages",
    setUp: `DROP TABLE IF EXISTS demo_doctor;
CREATE TABLE demo_doctor (name text PRIMARY KEY, on_call boolean) WITH (page_rows = 8);
INSERT INTO demo_doctor VALUES ('Ada', true), ('Bob', true);`,
    steps: [
      [
        "A",
        `BEGIN ISOLATION LEVEL REPEATABLE READ;\n${COUNT_ON_CALL}\n${leave("Ada")}`,
        "One doctor must always be on call. Ada counts two, so she leaves.",
      ],
      [
        "B",
        `BEGIN ISOLATION LEVEL REPEATABLE READ;\n${COUNT_ON_CALL}\n${leave("Bob")}`,
        "Bob's snapshot has two as well, so he leaves. They change different rows, and nobody waits.",
      ],
      ["A", "COMMIT;", "Ada commits."],
      ["B", `COMMIT;\n${COUNT_ON_CALL}`, "Bob commits, and nobody is on call. No serial order could end like this."],
      [
        "A",
        `UPDATE demo_doctor SET on_call = true;\nBEGIN ISOLATION LEVEL SERIALIZABLE;\n${COUNT_ON_CALL}\n${leave("Ada")}`,
        "Both are on call again, and this time they use SERIALIZABLE.",
      ],
      ["B", `BEGIN ISOLATION LEVEL SERIALIZABLE;\n${COUNT_ON_CALL}\n${leave("Bob")}`, "So far nothing is different."],
      ["A", "COMMIT;", "The first to commit succeeds."],
      ["B", "COMMIT;", "Ada has changed a row that Bob had read, so his commit is refused. He stays on call."],
    ],
  },
  {
    title: "A deadlock",
    fragment: "#a-deadlock",
    view: "Locks",
    setUp: ACCOUNTS,
    steps: [
      ["A", `BEGIN;\n${change("Ada", "- 10")}`, "A moves money from Ada to Bob. It locks Ada's row first."],
      ["B", `BEGIN;\n${change("Bob", "- 20")}`, "B moves money the other way, and so locks Bob's row first."],
      ["A", change("Bob", "+ 10"), "A needs Bob's row, and waits for B."],
      ["B", change("Ada", "+ 20"), "B would have to wait for A, which closes a cycle. B fails, and A goes on."],
      ["A", "COMMIT;", "A's transfer is complete."],
      [
        "B",
        "ROLLBACK;\nSELECT * FROM demo_account;",
        "B can now try again. If both had locked the rows in the same order, there would have been no cycle.",
      ],
    ],
  },
  {
    title: "A join order",
    fragment: "#a-join-order",
    view: "Plan",
    setUp: `DROP TABLE IF EXISTS demo_sale, demo_shop, demo_city;
CREATE TABLE demo_city AS SELECT n AS id, 'city ' || n AS name FROM generate_series(1, 50) AS n;
CREATE TABLE demo_shop AS SELECT n AS id, n % 50 + 1 AS city FROM generate_series(1, 500) AS n;
CREATE TABLE demo_sale AS SELECT n AS id, n % 500 + 1 AS shop FROM generate_series(1, 20000) AS n;
ANALYZE demo_city, demo_shop, demo_sale;`,
    steps: [
      [
        "A",
        `SELECT count(*)
FROM demo_sale AS sale
JOIN demo_shop AS shop ON shop.id = sale.shop
JOIN demo_city AS city ON city.id = shop.city
WHERE city.name = 'city 7';`,
        "The query names the sales first. But only one city passes the filter, so the planner starts with that.",
      ],
      [
        "A",
        `SELECT count(*)
FROM demo_sale AS sale
JOIN demo_shop AS shop ON shop.id = sale.shop
JOIN demo_city AS city ON city.id = shop.city
WHERE sale.id = 7;`,
        "Now only one sale passes, and the cities come last. Press ‹ above the plan to step back through the rules.",
      ],
    ],
  },
  {
    title: "Crash and recovery",
    fragment: "#crash-and-recovery",
    view: "Log",
    setUp: `${ACCOUNTS}\nCHECKPOINT;`,
    steps: [
      ["A", change("Ada", "+ 50"), "A commits an update. The log gets its changes, and then a COMMIT record."],
      ["B", `BEGIN;\n${change("Bob", "+ 999")}`, "B changes a row, and does not commit. None of this is in the log."],
      ["A", "\\crash", "All that was in memory is lost. Recovery reads the checkpoint, and then redoes the log."],
      ["B", "SELECT * FROM demo_account;", "A's update has survived, and B's has left no trace."],
    ],
  },
];
