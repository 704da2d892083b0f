"""The built playground, as a user drives it in Chromium.

Starting Python takes seconds, so most tests share one tab. It is loaded from a sub-path of a host that sends no
special headers.
"""

import re
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen

import pytest

pytest.importorskip("playwright")

from playwright.sync_api import expect

from examples.playground.browser import CHROMIUM, chromium, in_background
from examples.playground.build import CACHE, CHECKOUT, HERE, compressed_size
from examples.playground.server import make_server

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(400),  # the first test also builds the page
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium"),
    pytest.mark.skipif(not shutil.which("npm"), reason="needs npm"),
]

PATIENCE = 90_000
RUNAWAY = "SELECT count(*) FROM generate_series(1, 100000000000);"
NOTE_PROGRESS = """
window.labels = new Set();
const note = () => labels.add(document.querySelector("#loading:not([hidden]) label")?.textContent);
new MutationObserver(note).observe(document, { subtree: true, childList: true });
"""
STUDENT_CODE = """
from minidb.extend import scalar_function

@scalar_function
def count_down(n: int) -> str:
    while n != 0:
        n -= 1
    return "lift-off"
"""
expect.set_options(timeout=PATIENCE)


class Tab:
    def __init__(self, context, address):
        self.page = page = context.new_page()
        self.crashes = []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: self.crashes.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        self.stage, self.messages = page.locator("#stage"), page.locator("#messages")

    def wait_until_ready(self):
        self.page.locator("#loading").wait_for(state="hidden")
        return self

    def pane(self, session="A"):
        return self.page.locator(f"#session-{session}")

    def editor(self, session="A"):
        return self.pane(session).get_by_role("textbox")

    def last(self, session="A"):
        return self.pane(session).locator(".entry").last

    def click(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def choose(self, name):
        self.click("Menu")
        self.click(name)

    def run(self, sql, session="A", until="idle"):
        """Type a script and run it, and return the last entry of the transcript."""
        expect(self.pane(session)).to_have_attribute("data-activity", "idle")
        self.pane(session).locator(".transcript").evaluate("transcript => transcript.replaceChildren()")
        self.editor(session).fill(sql)
        self.editor(session).press("Control+Enter")
        self.last(session).wait_for()
        expect(self.pane(session)).to_have_attribute("data-activity", until)
        return self.last(session)

    def values(self, sql, session="A"):
        entry = self.run(sql, session)
        assert entry.locator(".error").all_inner_texts() == []
        return entry.locator("td").all_inner_texts()

    def show(self, view):
        self.page.get_by_role("tab", name=view).click()

    def start_example(self, title):
        self.click(title)
        self.wait_for_example(title)

    def wait_for_example(self, title):
        expect(self.page.locator("#guide")).to_be_visible()
        expect(self.page.locator("#guide h2")).to_contain_text(f"{title}step 1 of")
        expect(self.page.locator("#guide")).to_have_attribute("aria-busy", "false")

    def go_on(self, steps=1):
        for _ in range(steps):
            self.click("Next step")
            expect(self.page.locator("#guide")).to_have_attribute("aria-busy", "false")

    def downloaded(self, action):
        with self.page.expect_download() as download:
            action()
        return download.value.path().read_text("utf-8-sig")

    def drop(self, name, text):
        make = "([name, text]) => { const it = new DataTransfer(); it.items.add(new File([text], name)); return it }"
        self.editor().dispatch_event("drop", {"dataTransfer": self.page.evaluate_handle(make, [name, text])})


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def run_module(*arguments, cwd=CHECKOUT):
    subprocess.run([sys.executable, "-m", *arguments], cwd=cwd, check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host") / "course" / "playground"
    run_module("examples.playground", "--no-serve", "--out", folder)
    return folder


@pytest.fixture(scope="module")
def address(folder):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder.parents[1]))
    with in_background(server) as host:
        yield f"{host}course/playground/"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def requests():
    return []


@pytest.fixture(scope="module")
def shared_tab(browser, address, requests):
    context = browser.new_context(viewport={"width": 1360, "height": 800}, color_scheme="light")
    context.on("request", lambda request: requests.append(request.url))
    context.add_init_script(NOTE_PROGRESS)
    return Tab(context, address).wait_until_ready()


@pytest.fixture
def tab(shared_tab, requests, address):
    yield shared_tab
    assert shared_tab.crashes == []
    assert f"{address}minidb.zip" in requests  # which shows that the worker's requests are seen too
    assert [url for url in requests if not url.removeprefix("blob:").startswith(address.split("course")[0])] == []


# The build


def test_the_download_is_small(folder):
    assert compressed_size(folder) < 25_000_000


def test_the_build_has_this_working_copy_and_its_parser_tables(folder):
    source = "minidb/kernel/storage/btree.py"
    with zipfile.ZipFile(folder / "minidb.zip") as archive:
        assert archive.read(source) == (CHECKOUT / source).read_bytes()
        assert any(name.endswith(".tables") for name in archive.namelist())
    assert '"resolved"' not in (HERE / "package-lock.json").read_text()


def test_the_server_is_on_loopback_and_allows_shared_memory(folder):
    server = make_server(folder, 0)
    with in_background(server) as address, urlopen(f"{address}pyodide/pyodide.mjs") as response:
        assert server.server_address[0] == "127.0.0.1"
        assert response.headers["Content-Type"] == "text/javascript"
        assert response.headers["Cross-Origin-Embedder-Policy"] == "require-corp"
        assert b"loadPyodide" in response.read()


# The editor and results


def test_progress_was_shown(tab):
    assert {"Downloading", "Starting minidb", "Opening the database"} <= set(tab.page.evaluate("[...labels]"))


def test_the_first_query_is_ready_to_run(tab):
    tab.click("Run", tab.pane())
    expect(tab.last()).to_contain_text("Computer Science")
    expect(tab.stage).to_contain_text("Hash Join")
    expect(tab.messages).to_be_empty()


def test_deep_nesting_is_an_error_and_python_lives_on(tab):
    for deep in "repeat('abs(', 5000) || 1 || repeat(')', 5000)", "'random()' || repeat(' + 1', 150)":
        expect(tab.run(f"DO $$ BEGIN EXECUTE 'SELECT ' || {deep}; END $$;")).to_contain_text("54001")
    expect(tab.run("SELECT (repeat('[', 5000) || repeat(']', 5000))::jsonb;")).to_contain_text("54001")
    assert tab.values("SELECT 6 * 7;") == ["42"]


def test_names_are_completed(tab):
    for typed, completed in ("SELECT * FROM enrol", "enrolment"), ("SELECT advis", "advisor_id"):
        tab.editor().fill("")
        tab.editor().press_sequentially(typed)
        tab.page.get_by_role("option", name=completed).click()
        expect(tab.editor()).to_have_text(f"{typed.rpartition(' ')[0]} {completed}")


def test_history(tab):
    tab.run("SELECT 'older';")
    tab.run("SELECT 'newer';")
    tab.editor().press("Alt+ArrowUp")
    expect(tab.editor()).to_have_text("SELECT 'older';")
    menu = tab.pane().get_by_label("History")
    menu.focus()
    menu.select_option(label="SELECT 'newer';")
    expect(tab.editor()).to_have_text("SELECT 'newer';")


def test_an_error_is_underlined_and_ends_the_script(tab):
    entry = tab.run("SELECT '🙂🙂';\nSELECT nmae FROM student;\nSELECT 3;")
    expect(entry).to_contain_text('Did you mean "name"?')
    expect(tab.pane().locator(".cm-lintRange-error")).to_have_text("nmae")


def test_a_large_result_is_paged(tab):
    entry = tab.run("SELECT n FROM generate_series(1, 100000) AS n;")
    expect(entry).to_contain_text("100,000 rows")
    tab.click("Last page", entry)
    expect(entry.locator("td").last).to_have_text("100000")
    entry.get_by_role("spinbutton").fill("328")  # which lies across two batches
    entry.get_by_role("spinbutton").press("Enter")
    expect(entry.locator("td")).to_have_text([str(n) for n in range(16351, 16401)])


def test_a_runaway_query_is_stopped(tab):
    tab.run(f"CREATE TABLE kept AS SELECT 7 AS a; {RUNAWAY} DROP TABLE kept;", until="running")
    expect(tab.last()).to_contain_text("generate_series")
    tab.click("Stop", tab.pane())
    expect(tab.last()).to_contain_text("canceling statement due to user request")
    assert tab.values("SELECT a FROM kept;") == ["7"]


def test_names_and_values_are_only_text(tab):
    markup = "<img src=x class=injected>"
    tab.run(f'CREATE TABLE "{markup}" ("{markup}" text PRIMARY KEY); BEGIN;')
    insert = f"""INSERT INTO "{markup}" VALUES ('{markup}')"""
    assert tab.values(f"{insert} RETURNING *;") == [markup]
    for view in "Plan", "Pages", "B+tree", "Locks", "Keys", "Log":
        if view == "Log":
            tab.run("COMMIT;")
        tab.show(view)
        if view in ("Pages", "B+tree"):
            tab.page.locator("#controls option", has_text=markup).wait_for(state="attached")
            tab.page.locator("#controls select").select_option(index=0)
        expect(tab.stage).to_contain_text(markup)
        expect(tab.page.locator(".injected")).to_have_count(0)
    expect(tab.run(f"{insert};")).to_contain_text(f"({markup}) already exists")
    tab.run(f'DROP TABLE "{markup}";')


def test_what_a_browser_lacks_is_said(tab):
    expect(tab.run('SELECT name FROM student ORDER BY name COLLATE "sv_SE";')).to_contain_text("not work in a browser")
    expect(tab.run("SELECT name FROM student WHERE name ~ 'a+';")).to_contain_text("not work in a browser")
    expect(tab.run("\\queue")).to_contain_text("a browser has none")
    expect(tab.run("\\d student")).to_contain_text("advisor_id")


def test_what_is_loaded_on_demand_is_there(tab):
    assert tab.values("SELECT count(*) FROM pg_locks;") == ["0"]
    assert tab.values("SELECT timestamptz '2020-01-01 00:00+00' AT TIME ZONE 'Asia/Tokyo';") == ["2020-01-01 09:00:00"]
    for command in "\\du", "\\ast SELECT 1", "\\i -", "SELECT FROM student;":
        expect(tab.run(command).locator(".error, .pager")).to_have_count(0)


def test_running_out_of_memory_loses_nothing(tab):
    expect(tab.run("SELECT repeat('x', 1000) || generate_series(1, 10000000);")).to_contain_text("out of memory")
    assert tab.values("SELECT count(*) FROM student;") == ["30"]


# Pictures


def test_tables_and_their_keys(tab):
    tab.page.locator("summary", has_text="department").click()
    tab.click("Show rows")
    expect(tab.last()).to_contain_text("Mathematics")
    tab.show("Keys")
    expect(tab.stage.locator(".relation", has_text="enrolment").locator(".foreign-key")).to_have_count(2)
    expect(tab.stage.locator(".arrowhead")).to_have_count(11)  # one is the loop of instructor.mentor_id


def test_the_plan_steps_through_the_rules_and_the_statement_runs_once(tab):
    tab.show("Plan")
    tab.run("CREATE SEQUENCE runs; SELECT nextval('runs') FROM department WHERE code = 'C' || 'S';")
    expect(tab.stage.locator(".counts").first).to_have_text(re.compile(r"estimated \d+actual 1"))
    expect(tab.stage).to_contain_text("no parallel workers")
    tab.page.get_by_label("Step of the planner").select_option(index=0)
    expect(tab.stage).to_contain_text("'C'::text || 'S'::text")
    tab.click("Next step", tab.page.locator("#controls"))
    expect(tab.stage.locator(".changed")).to_contain_text("'CS'")
    assert tab.values("SELECT nextval('runs');") == ["2"]


def test_a_large_table_and_its_index(tab):
    tab.show("Pages")
    tab.run("CREATE TABLE big (k int PRIMARY KEY); INSERT INTO big SELECT generate_series(1, 40000);")
    tab.click("Show the next versions")
    expect(tab.stage.locator("tbody tr").first).to_contain_text("201")
    tab.show("B+tree")
    expect(tab.stage).to_contain_text("Only one path is opened")
    tab.page.get_by_label("Find a key").fill("30000")
    tab.page.get_by_label("Find a key").press("Enter")
    expect(tab.stage.locator(".sought")).to_contain_text("30000")
    tab.run("DROP TABLE big;")


# The guided examples


def test_a_split(tab):
    tab.start_example("A B+tree splits")
    expect(tab.stage.locator(".node")).to_have_count(1)
    tab.go_on()
    expect(tab.stage.locator(".node.split")).to_have_text([re.compile("10.*20"), re.compile("30.*40")])
    expect(tab.stage.locator(".node.new")).to_have_text("30")
    for mark, first_keys in ("changed", ["30"]), ("split", ["30", "50"]), ("new", ["70"]):
        tab.go_on()
        expect(tab.stage.locator(f".leaf.{mark} .key:first-child")).to_contain_text(first_keys)
    expect(tab.stage.locator(".inner")).to_have_text(["305070"])
    tab.go_on()
    expect(tab.stage.locator(".inner.split")).to_have_count(2)


def test_a_lost_update(tab):
    tab.start_example("A lost update")
    tab.go_on(2)
    expect(tab.stage.locator("tr.seen-A")).to_contain_text("Ada110")
    expect(tab.stage.locator("tr.seen-B")).to_contain_text("Ada100")
    expect(tab.stage.locator("tr.seen-AB")).to_contain_text("Bob100")
    tab.go_on()
    expect(tab.pane("B").locator(".badge")).to_have_text("waiting for a lock")
    tab.go_on()
    expect(tab.last("B")).to_contain_text("UPDATE 1")
    tab.go_on()
    expect(tab.last("B").locator("td")).to_have_text("120")


def test_write_skew(tab):
    tab.start_example("Write skew")
    tab.go_on(3)
    expect(tab.last("B").locator("td")).to_have_text("0")
    tab.click("Run the rest")
    expect(tab.last("B")).to_contain_text("ERROR 40001")
    assert tab.values("SELECT name FROM demo_doctor WHERE on_call;") == ["Bob"]


def test_a_deadlock(tab):
    tab.start_example("A deadlock")
    tab.go_on(2)
    expect(tab.stage.locator(".wanted")).to_have_text(["row (0,2) of demo_account"])
    expect(tab.stage.locator("tr", has_text="waiting")).to_contain_text("Arow (0,2) of demo_account")
    tab.go_on()
    expect(tab.last("B")).to_contain_text("deadlock detected")
    expect(tab.last("A")).to_contain_text("UPDATE 1")
    expect(tab.stage.locator(".wanted")).to_have_text(["row (0,2) of demo_account", "row (0,1) of demo_account"])
    expect(tab.stage.locator(".link.cycle")).to_have_count(4)
    tab.go_on(2)
    expect(tab.last("B").locator("td")).to_have_text(["Ada", "90", "Bob", "110"])


def test_a_join_order(tab):
    tab.start_example("A join order")
    joins = tab.stage.locator(".operator", has_text="Hash Cond")  # from the top down
    expect(joins).to_contain_text(["sale.shop", "shop.city"])
    tab.click("Run the rest")
    expect(joins).to_contain_text(["shop.city", "sale.shop"])


def test_a_crash_and_its_recovery(tab):
    tab.start_example("Crash and recovery")
    expect(tab.stage).to_contain_text("Ada, 150")
    tab.go_on(2)
    expect(tab.last()).to_contain_text("Replayed 1 transaction")
    tab.go_on()
    expect(tab.last("B").locator("td")).to_have_text(["Bob", "100", "Ada", "150"])


def test_a_wait_can_be_stopped_and_an_example_left_in_the_middle(tab):
    tab.start_example("A deadlock")
    tab.go_on(2)
    tab.click("Stop", tab.pane("A"))
    expect(tab.pane("A").locator(".badge")).to_have_text("transaction failed")
    tab.run("ROLLBACK; DELETE FROM demo_account;", until="waiting")
    tab.start_example("A B+tree splits")
    assert tab.values("SELECT sum(balance) FROM demo_account;") == ["200"]
    tab.click("Close the example")


def test_each_link_in_the_manual_opens_its_example(tab, address):
    links = re.findall(r"^### (.*)\n\n`(#.*?)`", (CHECKOUT / "docs/playground.md").read_text("utf-8"), re.MULTILINE)
    expect(tab.page.locator("#example-list button")).to_have_text([title for title, _ in links])
    for title, fragment in links:
        tab.page.goto(address + fragment)
        tab.wait_for_example(title)
        assert tab.page.url == address  # or a reload would start it again
    tab.click("Close the example")


# Files and links


def test_a_csv_file_is_dropped_and_a_result_downloaded(tab):
    tab.drop("Bird's list.csv", "Name;Wings\nskua;2\n=1+1;-3\n")
    expect(tab.last()).to_contain_text("Imported 2 rows into bird_s_list")
    entry = tab.run("SELECT * FROM bird_s_list;")
    assert tab.downloaded(lambda: tab.click("Download CSV", entry)).split()[1:] == ['"skua",2', '"\'=1+1",-3']
    entry = tab.run("COPY bird_s_list TO 'birds.txt';")
    assert tab.downloaded(lambda: tab.click("Download birds.txt", entry)) == "skua\t2\n=1+1\t-3\n"


def test_a_dropped_script_waits_to_be_run(tab):
    tab.drop("setup.sql", "CREATE TABLE dropped (a int);")
    expect(tab.editor()).to_have_text("CREATE TABLE dropped (a int);")
    expect(tab.run("TABLE dropped;")).to_contain_text("does not exist")


def test_a_link_shows_its_script_and_does_not_run_it(tab):
    script = "DROP TABLE enrolment; -- 100% & å + #"
    tab.editor().fill(script)
    tab.choose("Copy a link to the script")
    link = tab.messages.get_by_label("Link").input_value()
    tab.editor().fill("")
    tab.page.goto(link)
    expect(tab.editor()).to_have_text(script)
    expect(tab.messages).to_contain_text("has not been run")
    assert tab.values("SELECT count(*) > 0 FROM enrolment;") == ["t"]
    tab.click("Dismiss", tab.page.locator("#message-link"))


# Looks


def test_the_keyboard_reaches_the_pictures(tab):
    tab.show("Plan")
    tab.editor().fill("")
    for _ in range(40):
        tab.page.keyboard.press("Tab")
        if tab.page.evaluate("document.activeElement.role") == "tab":
            break
    tab.page.keyboard.press("ArrowRight")
    expect(tab.page.get_by_role("tab", selected=True)).to_have_text("Pages")


def test_dark_and_narrow(tab):
    tab.click("Dark")
    expect(tab.page.locator("html")).to_have_css("color-scheme", "dark")
    tab.page.set_viewport_size({"width": 360, "height": 700})
    for view in "Plan", "Pages", "B+tree", "Locks", "Log", "Keys":
        tab.show(view)
        expect(tab.stage).to_have_attribute("aria-busy", "false")
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360
    tab.page.set_viewport_size({"width": 1360, "height": 800})


# Saving. These tests start Python again.


def test_work_survives_a_reload_and_a_second_tab(tab, address):
    tab.run("CREATE TABLE saved (a int); INSERT INTO saved VALUES (1); CHECKPOINT; INSERT INTO saved VALUES (2);")
    second = Tab(tab.page.context, f"{address}#a-btree-splits").wait_until_ready()
    second.wait_for_example("A B+tree splits")
    expect(second.messages).to_contain_text("open in another tab")
    assert second.values("INSERT INTO saved VALUES (100); CHECKPOINT; SELECT sum(a) FROM saved;") == ["103"]

    tab.run("INSERT INTO saved VALUES (3); BEGIN; INSERT INTO saved VALUES (4);")
    expect(tab.page.locator("#saved")).to_have_text("Saved in this browser")
    second.run("DROP TABLE saved;")
    second.page.close()
    tab.page.reload()
    tab.wait_until_ready()
    expect(tab.editor()).to_contain_text("INSERT INTO saved VALUES (4);")
    assert tab.values("SELECT a FROM saved ORDER BY a;") == ["1", "2", "3"]


def test_a_dump_loads_into_an_emptied_playground(tab):
    tab.run("CREATE TABLE long AS SELECT repeat('x', 100) AS a FROM generate_series(1, 1000);")
    dump = tab.downloaded(lambda: tab.choose("Download a dump"))
    tab.choose("Start again with no tables")
    tab.wait_until_ready()
    expect(tab.page.locator("#table-list")).to_have_text("There are no tables yet.")
    tab.page.locator("#file").set_input_files({"name": "a.sql", "mimeType": "text/plain", "buffer": dump.encode()})
    expect(tab.editor()).to_have_text("\\i 'a.sql'")
    tab.click("Run", tab.pane())
    expect(tab.page.locator("#table-list")).to_contain_text("enrolment")
    assert tab.values("SELECT count(*) FROM long;") == ["1000"]


def test_a_working_copy_of_a_lab_runs_the_code_of_the_student(browser, folder, tmp_path):
    copy = tmp_path / "lab"
    run_module("examples.labs", "start", "btree", copy)
    with (copy / "minidb/tools/demo/__init__.py").open("a") as module:
        module.write(STUDENT_CODE)
    for fetched in CACHE, HERE / "node_modules":  # to save fetching them again
        (copy / fetched.relative_to(CHECKOUT)).symlink_to(fetched)
    run_module("examples.playground", "--no-serve", cwd=copy)

    with in_background(make_server(copy / "build/playground", 0)) as address, browser.new_context() as context:
        tab = Tab(context, address).wait_until_ready()
        tab.run("CREATE TABLE x (a int); CREATE INDEX ON x (a) WITH (fanout = 4);")
        expect(tab.run("INSERT INTO x SELECT generate_series(1, 20);")).to_contain_text("is yours to write")
        assert tab.values("CREATE TABLE t AS SELECT count_down(3) AS a; TABLE t;") == ["lift-off"]
        tab.run("SELECT count_down(-1);", until="running")
        expect(tab.last()).to_contain_text("count_down")
        tab.click("Stop", tab.pane())
        tab.click("Restart minidb", tab.pane())
        assert tab.wait_until_ready().values("TABLE t;") == ["lift-off"]


def test_a_browser_without_shared_memory(browser, address):
    with browser.new_context() as context:
        context.add_init_script("delete Navigator.prototype.serviceWorker")  # as in some private windows
        tab = Tab(context, address).wait_until_ready()
        expect(tab.messages).to_contain_text("does not let the page share memory")
        tab.click("Two sessions")
        tab.run("CREATE TABLE t AS SELECT 1 AS a; BEGIN; UPDATE t SET a = 2;")
        expect(tab.run("DELETE FROM t;", "B")).to_contain_text("a session cannot wait here")
        tab.run(RUNAWAY, until="running")
        tab.click("Stop", tab.pane())
        assert tab.wait_until_ready().values("SELECT a FROM t;") == ["1"]
