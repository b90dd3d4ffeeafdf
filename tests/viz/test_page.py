"""The report, driven in a browser and held against the JSON."""
import base64
import json
import random
import re
import shutil
import time
from pathlib import Path

import h5py
import pytest

import browser
from harness import merged, mproof, named, need, run
from jobs import AWKWARD_NAMES, Profile, awkward, even_job, generated, work
from made import NO_ROW
from picture import Picture

Keys = pytest.importorskip("selenium.webdriver.common.keys").Keys


def near(value):
    return pytest.approx(value, rel=2e-3)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, *arguments):
        mproof("report", *arguments, "-o", "run.html")
        self.driver.get("about:blank")  # or the browser would restore the last page's controls
        browser.visit(self.driver, "run.html")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def click(self, selector):
        self.driver.execute_script("document.querySelector(arguments[0]).click()", selector)

    def show(self, *tabs):
        for tab in tabs:
            self.click(f".tabs [value={tab}]")
        return Picture(self.driver)

    def choose(self, selector, value):
        self.find(f"{selector} [value='{value}']").click()
        return self.show()

    def press(self, *keys):
        self.find("#roofline .chart").send_keys(*keys)
        return self.show()

    def type(self, selector, text):
        field = self.find(selector)
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(Keys.DELETE, text)

    def focused(self):
        return self.driver.switch_to.active_element

    def rows(self, table):
        """Those on show, each as its cells by their headings."""
        headings = self.texts(f"#{table}-table th")
        cells = self.texts(f"#{table}-table tr:not([hidden]) td")
        return [dict(zip(headings, (cell.strip() for cell in cells[start:])))
                for start in range(0, len(cells), len(headings))]

    def names(self, table):
        return self.texts(f"#{table}-table tr:not([hidden]) .name > span")

    def add_roof(self, name, rate, unit="GB/s"):
        self.driver.execute_script(
            """const form = document.querySelector("#add-roof");
               [form.elements.title.value, form.rate.value, form.unit.value] = arguments;
               form.querySelector("button").click();""", name, rate, unit)
        return self.texts("#roof-message")[0]

    def save(self):
        """Puts what the browser would download into roofs.json. False if there is nothing."""
        text = self.driver.execute_script("""
            let saved = "";
            HTMLAnchorElement.prototype.click = function () { saved = this.href };
            document.querySelector("#save-roofs").click();
            return decodeURIComponent(saved.slice(saved.indexOf(",") + 1));""")
        return bool(text and Path("roofs.json").write_text(text))

    def download(self):
        """The same through the browser's own download."""
        saved = Path(self.driver.downloads.name, "roofs.json")
        self.find("#save-roofs").click()
        deadline = time.monotonic() + 60
        while not (saved.exists() and saved.read_text().endswith("\n")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        shutil.move(saved, "roofs.json")

    def resize(self, width, touch=False):
        if browser.IS_FIREFOX:
            self.driver.set_window_size(width or 1400, 1000)
        else:
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
                "width": width, "height": 900 * bool(width), "deviceScaleFactor": 0, "mobile": touch})

    def tap(self, selector):
        x, y = self.driver.execute_script("""
            const element = document.querySelector(arguments[0]);
            element.scrollIntoView({ block: "center" });
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];""", selector)
        for kind, points in ("touchStart", [{"x": x, "y": y}]), ("touchEnd", []):
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent",
                                        {"type": kind, "touchPoints": points})
        return self.find("#tooltip").text

    def emulate(self, media="", scheme=""):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})


@pytest.fixture(scope="module")
def driver():
    with browser.start() as started:
        started.get("about:blank")
        browser.requests(started)
        yield started


@pytest.fixture
def page(driver):
    """Whatever a test does, the page logs nothing and asks for nothing but itself."""
    yield Page(driver)
    Page(driver).resize(0)
    assert browser.console(driver) == []
    asked = [url for url in browser.requests(driver) if not url.startswith(("data:", "chrome:", "about:"))]
    assert set(asked) == (set() if browser.IS_FIREFOX else {Path("run.html").resolve().as_uri()})


def rate(roof):
    return roof.get("gflops", roof.get("gbytes_per_s"))


def assert_roofs(picture, roofs, share=1):
    assert picture.roofs()
    for name, drawn in picture.roofs():
        assert drawn == near(share * rate(named(roofs, name)))


def assert_dots(picture, rows, name_of, bytes_key):
    drawn = {name: (x, y) for name, x, y in picture.dots}
    for row in rows:
        assert drawn[name_of(row)] == (near(row["flops"] / row[bytes_key]), near(row["gflops"]))


def test_dots_and_roofs_are_where_the_json_says(page):
    data = merged(generated("-r 8 -n 2 -p 5 -d"))
    page.open("run.h5")
    node_roofs = data["nodes"][0]["roofs"]
    scopes = {
        "phases": (data["phases"], data["job"]["roofs"], 1),
        "functions": (data["functions"][:3], data["job"]["roofs"], 1),
        "loops": (data["loops"][:5], data["job"]["roofs"], 1),
        "nodes": (data["nodes"], node_roofs, 1),
        "ranks": (data["ranks"], node_roofs, 1 / 4),
    }
    for scope, (rows, roofs, share) in scopes.items():
        for view, key in ("dram", "dram_bytes"), ("cache-aware", "l1_bytes"):
            picture = page.show(scope, view)
            assert_dots(picture, rows, lambda row: row.get("name") if "rank" not in row
                        else f"rank {row['rank']} on {row['node']}", key)
            assert_roofs(picture, roofs, share)
            assert picture.collisions() == []

    picture, job = page.show("phases", "hierarchical"), data["job"]
    assert [x for name, x, _ in picture.dots if name == "whole job"] == [
        near(job["flops"] / job[f"{level}_bytes"]) for level in ("l1", "l2", "l3", "dram")]
    assert {"L1", "L2", "L3", "DRAM"} <= dict(picture.roofs()).keys()


def test_the_first_screen_answers(page):
    profile = even_job(flops=2, dram=9)
    page.open(profile.write())
    assert "4.00 GFLOP/s" in page.find("#speed").text and "software" in page.find("#speed").text
    assert "memory-bound" in page.texts("#bound")[0] and "90% of the DRAM" in page.texts("#bound")[0]
    assert "cache model" in page.find("#bound").text
    assert "100%" in page.find("#balanced").text
    assert merged()["advice"][0]["title"] in page.texts("#first")[0]
    box = page.find("#answers").rect
    assert box["y"] + box["height"] < 500


def test_a_job_that_mostly_waits_is_not_blamed_on_a_roof(page):
    page.open(even_job(seconds=10, useful=1, flops=2, dram=9).write())
    assert page.texts("#bound .answer") == ["Time in MPI"] and "90%" in page.find("#bound").text


def test_zoom_and_pan_keep_every_coordinate(page):
    data = merged(generated("-r 8 -n 2 -p 5"))
    page.open("run.h5")
    before = page.show()
    after = page.press("+", Keys.SHIFT, Keys.ARROW_UP, Keys.NULL)
    assert after.y(0) / after.y(150) == near(before.y(0) / before.y(100))
    assert after.dot("whole job")["at"][1] > before.dot("whole job")["at"][1] + 50
    assert_dots(after, [data["job"]], lambda row: "whole job", "dram_bytes")
    assert_roofs(after, data["job"]["roofs"])
    assert_dots(page.press("-", "-"), data["phases"], lambda row: row["name"], "dram_bytes")
    assert page.press("0").dots == [(name, near(x), near(y)) for name, x, y in before.dots]


def test_the_mouse_hovers_zooms_and_drags(page):
    from selenium.webdriver import ActionChains
    from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
    page.open(even_job(flops=2, dram=9).write())
    dot = page.find("[data-name=phases-0] .dot")
    ActionChains(page.driver, 0).move_to_element(dot).perform()
    assert "solve" in page.find("#tooltip").text and "4.00 GFLOP/s" in page.find("#tooltip").text
    before = page.show()
    ActionChains(page.driver, 0).drag_and_drop_by_offset(dot, 50, 20).perform()
    x, y = before.dot("solve")["at"]
    assert page.show().dot("solve")["at"] == pytest.approx([x + 50, y + 20], abs=1.5)
    dot = page.find("[data-name=phases-0] .dot")
    ActionChains(page.driver, 0).scroll_from_origin(ScrollOrigin(dot, 0, 0), 0, -100).perform()
    after = page.show()
    assert after.x(120) / after.x(0) == near(before.x(100) / before.x(0))


def test_labels_never_collide_or_stray(page):
    chance = random.Random(7)
    profile = even_job(seconds=100, flops=900, dram=900)
    for index in range(60):
        name = "".join(chance.choices("WMmw@%ilO_:求", k=chance.randint(3, 40))) + str(index)
        counts = work(chance.lognormvariate(0, 0.8), chance.lognormvariate(0, 0.8))
        profile.phase(name, (1, 1, counts), (1, 1, counts))
    page.open(profile.write())
    for view in "dram", "cache-aware", "hierarchical":
        for picture in page.show(view), page.press("+"), page.press("+", "+"):
            assert len(picture.labels) > 3 and picture.collisions() == picture.strays() == []


def test_labels_return_to_their_places_after_a_zoom(page):
    page.open(generated("-r 8 -n 2 -p 5"))
    drawn = page.press("0").seen["labels"]
    page.press("+")
    assert len(drawn) > 6 and page.press("0").seen["labels"] == drawn
    page.find("#roofs [data-name=L2] [name=show]").click()
    assert any(label.startswith("L2 ") for label in page.show().labels)


def test_ticks_and_labels_follow_a_zoom_about_the_chosen_dot(page):
    data = merged(generated("-r 8 -n 2 -p 5 -d"))
    page.open("run.h5")
    hottest, chosen = data["functions"][0], data["functions"][4]
    page.show("functions")
    for row in hottest, chosen:
        for _ in range(3):
            picture = page.press("++++")
            assert row["name"] in picture.labels and min(map(len, picture.ticks())) >= 3
            assert_dots(picture, [row], lambda row: row["name"], "dram_bytes")
        page.click("tr[data-id=functions-4] .go")
        page.press("0", Keys.ESCAPE)
    assert 3 <= len(page.press("-" * 12).ticks()[0]) <= 16


def test_a_chart_without_any_width_is_still_drawn(page):
    """As in a hidden frame, or while a browser captures the whole page."""
    page.open(wordy_job())
    assert page.driver.execute_script("""
        document.querySelector("#roofline").hidden = true;
        dispatchEvent(new Event("resize"));
        return document.querySelectorAll("#roofline .tick").length;""") >= 4


def test_a_tiny_dot_does_not_stretch_an_axis(page):
    profile = even_job(seconds=10, flops=50, dram=50)
    profile.code("sweep", 9, depth=0, **work(90, 90))
    profile.code("tiny", 0.2, depth=0, line=20, **work(1, 1e-7))
    page.open(profile.write())
    x, _ = page.show("functions").ticks()
    assert max(x) / min(x) <= 1e4 and "Outside this view: 1" in page.find("figcaption").text
    page.click("tr[data-id=functions-1] .go")
    assert ("tiny", near(1e7), near(5)) in page.show().dots


def test_size_shows_time_and_outline_shows_estimates(page):
    path = generated("-r 8 -n 2 -p 5")
    page.open(path)
    assert page.show("cache-aware").dot("phase0")["dashed"]  # the engine slowed it
    with h5py.File(path, "r+") as file:  # as if it had run outside the engine, with exact FLOPs
        rows = file["node_phases"][:]
        rows["extrapolated_ns"], rows["flops_error"] = rows["thread_busy_ns"], 0
        file["node_phases"][:] = rows
    page.open(path)
    modelled, counted = page.show("dram"), page.show("cache-aware")
    widths = [counted.dot(name)["width"] for name in ("phase0", "phase2", "phase4", "whole job")]
    assert widths == sorted(set(widths))
    assert modelled.dot("phase0")["dashed"] and not counted.dot("phase0")["dashed"]


def test_filters_apply_to_dots_and_rows(page):
    profile = even_job(seconds=10, flops=50, dram=50)
    vector = dict(flops_dp_scalar=0, flops_sp_scalar=0, flops_dp_128=0, flops_dp_256=0,
                  flops_dp_512=9, flops_sp_128=0, flops_sp_256=0, flops_sp_512=0)
    scalar = {**vector, "flops_dp_scalar": 9, "flops_dp_512": 0}
    for name, seconds, mix in ("wide", 5, vector), ("narrow", 3, scalar), ("brief", 0.2, vector):
        profile.code(name, seconds, depth=0, line=len(name), **work(9, 9, **mix))
    page.open(profile.write())
    page.show("functions")
    for selector, value, names in [("[name=code]", "vector", ["wide", "brief"]),
                                   ("[name=share]", "0.05", ["wide"]),
                                   ("[name=code]", "scalar", ["narrow"])]:
        assert [dot[0] for dot in page.choose(selector, value).dots] == ["whole job", *names]
        assert page.names("functions") == names
        hidden = f"Hidden by the filters: {3 - len(names)}."
        assert hidden in page.texts(".filtered") and hidden in page.find("figcaption").text
    assert "5% of the time or more, mostly scalar code" in page.find("#filters").text
    page.click("#filters > :last-child")
    assert len(page.names("functions")) == 3 and not page.find("#filters").is_displayed()


def test_filters_of_the_command_line_are_stated(page):
    page.open(generated("-r 8 -n 4 -p 5"), "--node", "node[12]", "--min-self", "15")
    assert "--node node[12] --min-self 15" in page.find("#selection").text
    assert "2 of the job's 4 nodes" in page.find("#selection").text
    assert "--min-self 15" in page.texts("#work > p")[0]


def test_a_search_finds_whole_names_and_rows_of_much_total_time(page):
    profile = even_job(seconds=200, flops=50, dram=50)
    for index in range(410):
        profile.code(f"leaf{index}", 0.4, depth=0, line=index, **work(1, 1))
    long_name = f"ns::Grid<{'Hidden, ' * 20}3>::drive"
    profile.code(long_name, 0.001, depth=0, line=999, total_seconds=390, **work(0, 0))
    page.open(profile.write())
    page.type("[name=search]", " hidden DRIVE")
    assert page.names("functions") == ["Grid::drive"]
    assert page.texts("#functions-table tr:not([hidden]) .go") == [], "it has no dot to go to"
    page.type("[name=search]", "leaf10")
    assert {dot[0] for dot in page.show("functions").dots} == {"whole job", *page.names("functions")}
    assert "Functions: 11" in page.find("#filters").text


def test_a_finding_leads_to_its_row_dot_and_source_and_back(page):
    Path("src").mkdir()
    Path("src/solver.c").write_text("\n" * 9 + "the loop\n")
    profile = even_job(seconds=10, flops=20, dram=90)
    profile.code("sweep", 9.5, depth=0, line=1, **work(40, 180))
    profile.code("sweep", 9.5, **work(40, 180))
    page.open(profile.write(), "--source")
    name = merged()["advice"][0]["subject"]
    page.show("ranks", "hierarchical")
    page.type("[name=search]", "rank")
    before = page.show().dots
    assert page.texts("#findings .go") == ["Its row", "Its dot", "Its source"]

    page.click("#findings .go:nth-child(1)")
    assert page.focused().text == name
    page.click("#findings .go:nth-child(3)")
    assert page.find("#loops-table mark").text.endswith("the loop")
    page.click("#findings .go:nth-child(2)")
    assert page.texts("#tooltip b") == [name] and name in page.show().labels

    for steps in 3, 1:  # within the page, and then from another one
        for _ in range(steps):
            page.driver.back()
        assert page.texts(".tabs :checked + span") == ["Ranks", "Hierarchical"]
        assert page.find("[name=search]").get_property("value") == "rank"
        assert page.show().dots == [(name, near(x), near(y)) for name, x, y in before]
        page.driver.get("about:blank")


def roofs_on_screen(page):
    """The list's switches and rates, and what two of the charts draw."""
    fields = page.driver.execute_script("""return [...document.querySelectorAll("#roofs tbody tr")].map(row =>
        [row.closest("table").dataset.name, row.dataset.name, row.querySelector("small").textContent,
         ...[...row.querySelectorAll("input")].map(e => e.type === "text" ? Number(e.value) : e.checked)])""")
    pictures = page.show("cache-aware"), page.show("dram")
    return sorted(fields), [
        (sorted((name, float(f"{rate:.3g}"), roof["dashed"])
                for (name, rate), roof in zip(picture.roofs(), picture.seen["roofs"])),
         sorted(dot[0] for dot in picture.dots)) for picture in pictures]


def test_what_is_saved_is_what_was_on_screen_twice_over(page):
    measured = merged(generated("-r 8 -n 2 -p 5"))["nodes"][0]["roofs"]
    Path("roofs.json").write_text(json.dumps({
        "roofs": [{"name": "L1", "hide": True}],
        "points": [{"name": "GPU", "flops": 4e11, "bytes": 2e11, "seconds": 2}]}))
    page.open("run.h5", "--roofs", "roofs.json")
    for name in "L3", "L3", "DP scalar":
        page.click(f"#roofs [data-name='{name}'] [name=show]")
    page.click("#roofs [data-name=L2] [name=use]")
    page.type("#roofs [data-name=DRAM] [name=rate]", "50")
    page.find("#add-roof [name=title]").send_keys('<b>"CXL"')
    page.find("#add-roof [name=rate]").send_keys("20", Keys.ENTER)
    page.add_roof("far above", "1e6", "GFLOP/s")
    page.add_roof("unwanted", "3")
    page.click("#roofs [data-name=unwanted] [name=remove]")
    assert any(label.startswith('<b>"CXL" 40 GB/s') for label in page.show().labels)
    assert dict(page.show("ranks").roofs())["DRAM"] == near(12.5)
    page.show("phases")

    on_screen = roofs_on_screen(page)
    roofs, dots = on_screen[1][1]
    assert "GPU" in dots and roofs == [
        ('<b>"CXL"', 40, True),
        ("DP AVX FMA", pytest.approx(2 * rate(named(measured, "DP AVX FMA")), rel=0.02), False),
        ("DRAM", 100, True), ("far above", 2e6, True)]
    for _ in range(2):
        page.download()
        page.open("run.h5", "--roofs", "roofs.json")
        assert roofs_on_screen(page) == on_screen
    roofs = merged("run.h5", "--roofs", "roofs.json")["nodes"][0]["roofs"]
    assert {roof["name"]: rate(roof) for roof in roofs} == {
        "DRAM": near(50), '<b>"CXL"': 20, "far above": 1e6,
        **{name: rate(named(measured, name)) for name in ("L3", "DP scalar", "DP AVX FMA")}}


def test_a_bad_roof_gets_a_message_and_is_never_saved(page):
    page.open(even_job(flops=2, dram=9).write())
    for name, value, unit, words in [
            (" ", "1", "GB/s", "name"), ("a\x07", "1", "GB/s", "control"),
            ("求" * 22, "1", "GB/s", "63 bytes"),
            ("hbm", "1", "GFLOP/s", "GB/s"), ("dp scalar", "1", "GB/s", "GFLOP/s"),
            *[("new", bad, "GB/s", "number") for bad in ("", "0", "-1", "1e16", "1,5", "0x10", "2 TB/s")]]:
        assert words in page.add_roof(name, value, unit)
    assert page.texts("#roofs [name=remove]") == []
    page.type("#roofs [data-name=DRAM] [name=rate]", "fast")
    assert "DRAM" in page.find("#roof-message").text and not page.save()
    page.type("#roofs [data-name=DRAM] [name=rate]", "")
    assert page.add_roof(" hbm ", " 900 gb/s") == page.add_roof("求" * 21, "1e-6") == ""
    assert page.add_roof("l2", "1e9") == "" and page.save()
    roofs = merged("run.h5", "--roofs", "roofs.json")["nodes"][0]["roofs"]
    assert [rate(named(roofs, name)) for name in ("DRAM", "HBM", "L2")] == [20, 900, near(1e9)]


def two_types():
    """The ranks of the second type do the same work in half the time."""
    profile = Profile()
    for index, (name, dram) in enumerate([("old [a]", 10), ("new*", 20)]):
        profile.node(type=profile.type(name, dram=dram))
        for _ in range(2):
            profile.rank(90 / dram, 10, node=index, **work(20, 80))
    return profile.write()


def test_each_node_type_has_its_own_switches(page):
    page.open(two_types())
    page.click("[data-name='new*'] [data-name=DRAM] [name=show]")
    page.type("[data-name='old [a]'] [data-name=L2] [name=rate]", "70")
    on_screen = roofs_on_screen(page)
    assert [roof[:2] for roof in on_screen[1][1][0] if roof[0] in ("DRAM", "L2")] == [("DRAM", 20), ("L2", 70)]
    assert page.save()
    page.open("run.h5", "--roofs", "roofs.json")
    assert roofs_on_screen(page) == on_screen


def test_tables_sort_and_are_linked_to_the_dots(page):
    data = merged(generated("-r 8 -n 2 -p 5 -d"))
    page.open("run.h5")
    by_rate = [row["name"] for row in sorted(data["loops"], key=lambda row: -row["gflops"])]
    header = page.texts("#loops-table th button").index("GFLOP/s") + 1
    for order in by_rate, by_rate[::-1]:
        page.find(f"#loops-table th:nth-child({header}) button").send_keys(Keys.ENTER)
        assert page.names("loops") == order

    name = data["loops"][2]["name"]
    page.find("tr[data-id=loops-2] button").send_keys(Keys.ENTER)
    assert page.find("figcaption h3").text.endswith("loops") and page.texts("#tooltip b") == [name]
    page.press(Keys.ARROW_RIGHT, Keys.ENTER, Keys.ENTER)
    assert page.focused().text == data["loops"][3]["name"]


def test_a_table_is_one_tab_stop_with_arrows_inside(page):
    page.open(generated("-r 8 -n 2 -p 5 -d"))
    names = page.names("functions")
    page.find("#phases-table th button").send_keys(Keys.TAB)
    for keys, text in [([Keys.UP], "Name"), ([Keys.DOWN, Keys.DOWN], names[1]), ([Keys.END], names[-1]),
                       ([Keys.UP, Keys.RIGHT], page.rows("functions")[-2]["Selfslowest rank"]),
                       ([Keys.TAB], "Name"),
                       ([Keys.SHIFT, Keys.TAB], page.rows("functions")[-2]["Selfslowest rank"])]:
        page.focused().send_keys(*keys)
        assert page.focused().text == text
    assert len(page.texts("table")) == len(page.texts("table [tabindex='0']"))


def wordy_job():
    profile = even_job(seconds=10, useful=8, flops=50, dram=50)
    name = "a_very_long_routine_name_" * 8
    mix = {f"flops_{precision}_{width}": 1 for precision in ("dp", "sp") for width in ("scalar", 128, 256, 512)}
    profile.phase(name, (4, 5, work(9, 9)), (3, 5, work(9, 9)))
    for depth in 0, 1:
        profile.code(name, 5, depth=depth, gathers=1, divides=1, square_roots=1, conversions=1,
                     **work(8, 9, **mix))
    profile.call("MPI_Neighbor_alltoallw", 1, function=name)
    profile.add("messages", **{"from": 0, "to": 1, "messages": 7, "bytes": 7000})
    profile.add("series", node=0, start_seconds=0, seconds=10, flops=1e9, mpi_share=0.1)
    return profile.write()


def test_columns_fit_and_explain_themselves(page):
    page.resize(1280)
    page.open(wordy_job())
    assert page.driver.execute_script(
        """return [...document.querySelectorAll("html, .scroll")]
               .filter(e => e.scrollWidth > e.clientWidth)""") == []
    assert page.texts(".table th:not([data-details])") == []
    assert page.rows("mpi")[0]["Timesum of ranks"] == "1.00 s"
    page.find("#phases-table th button").send_keys(Keys.RIGHT)
    assert "with the phases inside it" in page.find("#tooltip").text


@browser.chromium_only
def test_a_phone_can_read_and_tap_everything(page):
    page.resize(390, touch=True)
    page.open(wordy_job())
    width, least_text, widest_name = page.driver.execute_script("""
        const all = selector => [...document.querySelectorAll(selector)];
        const size = text => parseFloat(getComputedStyle(text).fontSize) * text.closest("svg").getScreenCTM().a;
        return [document.documentElement.scrollWidth, Math.min(...all("svg text").map(size)),
                Math.max(...all(".name").map(cell => cell.offsetWidth))];""")
    assert width == 390 and least_text >= 10.5 and widest_name < 0.4 * width
    assert "solve" in page.tap("[data-name=phases-0] .dot") or "whole job" in page.find("#tooltip").text
    assert "rank 0 on node0" in page.tap("#heatmap .cell")
    assert "7.00 kB" in page.tap("#matrix .cell")
    assert page.tap("#sites-table .name > span") == "a_very_long_routine_name_" * 8
    assert page.tap("h1") == ""
    assert "a_<wbr>very_<wbr>" in page.find("#sites-table .name").get_attribute("innerHTML")


def test_source_lines_appear_only_on_request(page):
    Path("src").mkdir()
    Path("src/solver.c").write_bytes(b"\r\n" * 9 + b"\tfor (i = 0; i<n; i++) // </pre>\r\nsecret\r\n")
    profile = even_job(flops=2, dram=9)
    profile.code("sweep", 0.5, **work(1, 1))
    page.open(profile.write())
    assert "secret" not in Path("run.html").read_text()
    page.open("run.h5", "--source")
    assert page.texts("mark") == ["   10      for (i = 0; i<n; i++) // </pre>"]
    Path("src").rename("moved")
    page.open("run.h5", "--source-dir", "moved")
    assert "secret" in page.texts("pre")[0]


def test_balance_and_mpi_charts_give_the_figures(page):
    profile = Profile()
    profile.node("left"), profile.node("right")
    for useful, node in (4, 0), (3, 1), (2, 0), (1, 1):
        profile.rank(useful, 5, node=node)
    profile.add("messages", **{"from": 1, "to": 3, "messages": 7, "bytes": 7000})
    page.open(profile.write())

    def details(selector):
        return [shape.get_attribute("aria-label")
                for shape in page.driver.find_elements("css selector", selector)]
    assert details("#heatmap .cell") == [
        f"rank {rank} on {node}\n{useful}.00 s outside MPI, {excess:+}.0% from the mean"
        for rank, node, useful, excess in
        [(0, "left", 4, 60), (2, "left", 2, -20), (1, "right", 3, 20), (3, "right", 1, -60)]]
    words = page.texts("#efficiency g text")
    assert dict(zip(words[::2], words[1::2])).items() >= {
        "Parallel efficiency": "50%", "Communication efficiency": "80%",
        "Between nodes": "83%", "Within nodes": "75%"}.items()
    computing, waiting = (bar.rect["width"] for bar in page.driver.find_elements(
        "css selector", "#rank-times .bar:last-of-type rect"))
    assert waiting / computing == pytest.approx(4, rel=0.01)
    assert details("#matrix .cell") == ["1 → 3\n7.00 kB in 7 messages"]


@pytest.mark.parametrize("mixed", [False, True])
def test_node_types_are_overlaid_and_joined_by_arrows(page, mixed):
    if mixed:
        paths = [generated("-r 8 -n 2 -t 2 -p 3")]
    else:
        paths = [even_job(2, flops=2, dram=9).write("old.h5"),
                 even_job(1, flops=2, dram=4, machine={"name": "new", "dram": 30}).write("new.h5")]
    changes = json.loads(mproof("compare", *paths, "--json").stdout)["changes"]
    page.open(*paths)
    picture = page.press("-")
    expected = {}
    for change in changes:
        expected.setdefault(change["phase"], []).append(
            (near(change["intensity"]), near(change["gflops"])))
    arrows = [[picture.values(end) for end in arrow] for arrow in picture.seen["arrows"]]
    assert len(arrows) == len(expected) and all(pair in arrows for pair in expected.values())
    first, second = [rate for name, rate in picture.roofs() if name == "DRAM"]
    assert second / first == pytest.approx(1 / 1.125 if mixed else 3, rel=0.02)


def test_runs_on_one_node_type_share_their_roofs(page):
    page.open(even_job(2, flops=2, dram=9).write("old.h5"), even_job(1, flops=2, dram=4).write("new.h5"))
    names = [name for name, _ in page.show().roofs()]
    assert "DRAM" in names and len(names) == len(set(names))


def test_the_slowest_nodes_ranks_and_the_heaviest_pairs_are_named(page):
    profile = Profile()
    for node in range(130):
        profile.node(f"host{node}")
        for useful in (9, 1) if node == 77 else (5 + node / 100,) * 2:
            profile.rank(useful, 10, node=node)
    profile.phase("solve", *[(4 if rank == 201 else 1.4, 5) for rank in range(260)])
    for sender, receiver, size, node in [(3, 250, 4e6, 1), (9, 8, 6e6, 4),
                                         (3, 250, 4e6, 125), (250, 3, 2e6, 125)]:
        profile.add("messages", **{"from": sender, "to": receiver, "messages": 1, "bytes": size, "node": node})
    page.open(profile.write())
    table = mproof("merge", "run.h5").stdout.split("Busiest nodes")[1].split("\n\n")[0]
    in_terminal = set(re.findall(r"host\d+", table))
    assert page.names("nodes")[0] == "host77" and set(page.names("nodes")[:10]) == in_terminal
    assert page.rows("gains")[0].items() >= {
        "Slowest rank": "201", "On node": "host100", "Gainelapsed": "2.59 s"}.items()
    assert [list(row.values())[:5] for row in page.rows("pairs")[:2]] == [
        ["3 → 250", "host1", "host125", "8.00 MB", "50%"], ["9 → 8", "host4", "host4", "6.00 MB", "38%"]]
    words = page.texts("#heatmap text")
    assert "plain" in words and any(word.startswith("host0 to host") for word in words)


def test_an_imbalance_of_the_whole_job_leads_to_its_slowest_rank(page):
    profile = Profile()
    for useful in 3, 9:
        profile.rank(useful, 10)
    page.open(profile.write())
    page.click("#findings .go")
    assert page.focused().text == "rank 1"


@pytest.mark.parametrize("mixed", [False, True])
def test_the_first_screen_says_which_is_faster_and_why(page, mixed):
    paths = [two_types()] if mixed else [
        even_job(2, flops=2, dram=18).write("old.h5"),
        even_job(1, flops=2, dram=18, machine={"name": "new", "dram": 20}).write("new.h5")]
    page.open(*paths)
    verdict = page.find("#verdict")
    assert verdict.rect["y"] < 200
    assert re.search(r"new.* 2(\.0+)?( times|x).*(bandwidth|DRAM)", verdict.text)


def test_the_time_split_kernels_and_the_awaited_rank_are_shown(page):
    profile = Profile()
    idle = dict.fromkeys(["system_call_seconds", "page_fault_seconds", "blocked_seconds",
                          "descheduled_seconds", "device_seconds"], 0)
    for rank, useful in enumerate([7, 9]):
        profile.rank(useful, 10, wait_seconds=9 - useful, file_io_seconds=5, **idle, **work(2, 9))
        profile.call("MPI_Barrier", 10 - useful, 9 - useful, line=rank + 1)
        profile.add("arrivals", rank=rank, call=rank, phase=NO_ROW, is_ranks_time=1, operation=1,
                    members=2, parts=1, stride=1, posted_seconds=useful, entered_seconds=useful,
                    left_seconds=10, guessed_seconds=1, site_seconds=10 - useful,
                    site_guessed_seconds=1, site_transfer_seconds=1)
        profile.add("devices", rank=rank, apis=1, name="A100", busy_seconds=1)
        profile.add("kernels", rank=rank, name="axpy", calls=3, seconds=1 + rank)
    profile.add("time_routines", kind=0, function="dump", callee="write", seconds=10)
    page.open(profile.write())
    assert page.rows("routines")[0]["Kind"] == "file I/O"
    assert page.texts("#bound .answer") == ["File I/O"] and "A100" in page.find("#split").text
    assert page.texts("#split .legend span") == ["computing 30%", "MPI 20%", "file I/O 50%"]
    assert page.find("#rank-times .bar").get_attribute("aria-label").splitlines()[1:] == [
        "computing: 2.00 s", "file I/O: 5.00 s", "MPI: waiting (estimate): 2.00 s",
        "MPI: transfer (estimate): 1.00 s"]
    assert list(page.rows("waits")[0].values())[:3] == ["rank 1", "node0", "2.00 s"]
    assert list(page.rows("kernels")[0].values())[:4] == ["axpy", "2.00 s", "20%", "6"]


def test_watched_loops_show_their_dependences_and_lead_to_their_dots(page):
    profile = even_job(4, flops=4, dram=8)
    reduction, load_after_store = 5, 13  # as in profile/dependence.h
    profile.code("dot", 1, dependence=reduction, watched_iterations=500, total_seconds=6, **work(1, 1))
    profile.code("sweep", 2, dependence=load_after_store, dependence_distance=1, **work(1, 1))
    profile.code("cold", 0.5, **work(1, 1))
    page.open(profile.write())
    carried, summed = page.rows("dependences")
    assert (carried["Dependence"], summed["Dependence"]) == ("carried", "reduction")
    assert "1 iteration later" in carried["What was seen"] and "500" in summed["What was seen"]
    assert float(carried["~Vectorsloop"]) == 1
    page.click("#dependences-table .go")
    assert page.find("#tooltip").text.startswith("sweep")


def test_the_flame_graph_is_as_wide_as_the_times_and_widens_on_a_click(page):
    profile = even_job(seconds=10, flops=2, dram=9)
    for name, caller, seconds in [("solver", NO_ROW, 0), ("main", 0, 2), ("<forces>", 1, 9),
                                  ("pairs", 2, 3), ("output", 1, 6)]:
        profile.add("tree", name=name, caller=caller, kind=caller != NO_ROW, library="solver",
                    samples=1000 * seconds, entries=100, seconds=seconds, mpi_seconds=0,
                    thread_seconds=0)
    page.open(profile.write())

    def widths():
        frames = page.driver.execute_script("""return [...document.querySelectorAll(".frame > span")]
            .map(frame => [frame.ariaLabel.split("\\n")[0], frame.getBoundingClientRect().width])""")
        return {name: round(width / frames[0][1], 2) for name, width in frames if width}
    whole = {"solver": 1, "main": 1, "<forces>": 0.6, "pairs": 0.15, "output": 0.3}
    assert widths() == whole
    page.find(".flames").send_keys(Keys.DOWN * 3, Keys.ENTER)
    assert widths() == {"solver": 1, "main": 1, "<forces>": 1, "pairs": 0.25}
    assert "~6.00 s in all" in page.find("#tooltip").text
    page.find(".frame > span").click()
    page.type("[name=search]", "pairs")
    assert widths() == whole and page.texts(".found") == ["pairs"]


def test_a_deep_flame_graph_scrolls_and_follows_the_keys(page):
    profile = even_job(seconds=10, flops=2, dram=9)
    for depth in range(60):
        profile.add("tree", name=f"level{depth}", caller=depth - 1 if depth else NO_ROW, kind=depth > 0,
                    library="solver", samples=100, entries=100, seconds=1 / 3, mpi_seconds=0, thread_seconds=0)
    page.open(profile.write())
    graph = page.find(".flames")
    graph.send_keys(Keys.DOWN, Keys.UP)
    assert page.texts("#tooltip b") == ["level59"]
    assert graph.rect["height"] <= 500 < graph.get_property("scrollTop")


def test_a_python_job_goes_by_its_script(page):
    profile = even_job(flops=2, dram=9)
    profile.attributes |= {"program": "python3", "command": "/usr/bin/python3 -u cases/wave.py 20"}
    page.open(profile.write())
    assert page.texts("h1") == ["wave.py"] and "of wave.py" in page.find("figcaption h3").text


def test_a_series_of_runs_gets_its_scaling_chart(page):
    page.open(*(even_job(8 / ranks, ranks, flops=8 / ranks, dram=8 / ranks).write(f"{ranks}.h5")
                for ranks in (1, 2, 4)))
    assert page.texts("#scaling h3") == ["Strong scaling"] and "100%" in page.find("#verdict").text


def test_names_stay_text(page):
    page.open(awkward(), "--source")
    shown = set(AWKWARD_NAMES.values())
    assert page.texts("h1") == ["<img src=x onerror=alert(1)>"]
    assert page.texts("img") == [] and len(page.texts("script:not(#data)")) == 1
    for table in "phases", "functions", "nodes":
        assert set(page.names(table)) == shown
    assert shown <= {dot[0] for dot in page.press("0", Keys.ARROW_RIGHT, Keys.ARROW_RIGHT).dots}
    assert page.texts("#tooltip b")[0] in shown and page.texts("img") == []


def test_a_job_in_cache_gets_the_cache_aware_view(page):
    page.open(even_job(flops=20, dram=0, l1=80).write())
    assert ("whole job", near(0.25), near(40)) in page.show().dots
    page.open(even_job(flops=20, dram=0.01, l1=80).write("nearly.h5"))
    assert ("whole job", near(0.25), near(40)) in page.show().dots
    page.open("run.h5")
    off_the_scale = page.show("dram")
    assert off_the_scale.y(off_the_scale.dot("whole job")["at"][1]) == near(40)
    assert "no traffic: off the scale" in page.texts(".legend span")


@pytest.mark.parametrize("roofs", [False, True])
def test_unknown_figures_are_explained_and_never_zero(page, roofs):
    profile = Profile()
    profile.type(roofs=roofs)
    profile.rank(1, 2, flops_source=None, dram_source=None)
    profile.phase("solve", (1, 2))
    page.open(profile.write())
    assert page.press("+").dots == []
    assert "not known" in page.find("#speed").text and "One rank" in page.find("#balanced").text
    assert "not counted" in page.find("figcaption").text
    text = page.find("body").text.lower()
    assert "nan" not in text and "(null)" not in text and "0 flop" not in text


@browser.chromium_only
def test_dark_on_screen_and_light_on_paper(page):
    def paper():
        return page.find("#heatmap rect").value_of_css_property("fill")
    page.emulate(scheme="dark")
    page.open(generated("-r 8 -n 2 -p 5 -d"))
    assert paper() == "rgb(26, 30, 38)"
    page.emulate(media="print", scheme="dark")
    assert paper() == "rgb(255, 255, 255)" and not page.find("aside").is_displayed()
    page.emulate(scheme="dark")
    page.click("#theme")
    assert paper() == "rgb(255, 255, 255)"
    page.emulate()
    Path("run.pdf").write_bytes(base64.b64decode(page.driver.print_page()))
    printed = run(need("pdftotext"), "run.pdf", "-").stdout
    assert "kernel11 at solver.c:1200" in printed and "Communication matrix" in printed


def test_a_large_job_gives_a_small_page_that_keeps_its_outliers(page):
    ranks = merged(generated("-r 20000 -n 160 -p 20 -t 2 -d"))["ranks"]
    page.open("run.h5")
    assert Path("run.html").stat().st_size < 2.5e6
    rates = [y for _, _, y in page.show("ranks").dots]
    assert len(rates) <= 300
    for extreme in min, max:
        assert extreme(rates) == near(extreme(rank["gflops"] for rank in ranks))
