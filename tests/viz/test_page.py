"""The report, driven in a browser and held against the JSON."""
import base64
import json
import random
import time
from pathlib import Path

import h5py
import numpy
import pytest

import browser
from harness import merged, mproof, named, need, run
from jobs import AWKWARD_NAMES, Profile, awkward, even_job, generated, work
from picture import Picture

Keys = pytest.importorskip("selenium.webdriver.common.keys").Keys


def near(value):
    return pytest.approx(value, rel=2e-3)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, *arguments):
        mproof("report", *arguments, "-o", "run.html")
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
        self.find("#roofline figure:not([hidden]) svg").send_keys(*keys)
        return self.show()

    def emulate(self, media="", scheme=""):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})


@pytest.fixture(scope="module")
def driver():
    with browser.start() as chromium:
        chromium.get("about:blank")
        browser.requests(chromium)
        yield chromium


@pytest.fixture
def page(driver):
    """Whatever a test does, the page logs nothing and asks for nothing but itself."""
    yield Page(driver)
    assert browser.console(driver) == []
    asked = [url for url in browser.requests(driver) if not url.startswith(("data:", "chrome:"))]
    assert set(asked) == {Path("run.html").resolve().as_uri()}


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
    ActionChains(page.driver, 0).scroll_from_origin(ScrollOrigin(dot, 0, 0), 0, -100).perform()
    after = page.show()
    assert after.x(120) / after.x(0) == near(before.x(100) / before.x(0))


def test_labels_never_collide(page):
    chance = random.Random(7)
    profile = even_job(seconds=100, flops=900, dram=900)
    for index in range(60):
        name = "".join(chance.choices("WMmw@%ilO_:求", k=chance.randint(3, 40))) + str(index)
        counts = work(chance.lognormvariate(0, 0.8), chance.lognormvariate(0, 0.8))
        profile.phase(name, (1, 1, counts), (1, 1, counts))
    page.open(profile.write())
    for view in "dram", "cache-aware", "hierarchical":
        for picture in page.show(view), page.press("+"), page.press("+", "+"):
            assert len(picture.labels) > 3 and picture.collisions() == []


def test_labels_keep_their_places_beside_dots_and_roofs(page):
    page.open(generated("-r 8 -n 2 -p 5"))

    def places(picture):
        return {label["text"]: label["corners"][0] for label in picture.seen["labels"]}
    drawn = places(page.show())
    page.press("+")
    redrawn = places(page.press("0"))
    assert len(drawn) > 6
    for text, (x, y) in drawn.items():
        origin, new_origin = drawn["whole job"], redrawn["whole job"]
        assert numpy.subtract(redrawn[text], new_origin) \
            == pytest.approx([x - origin[0], y - origin[1]], abs=0.5)
    page.find("#roofs [data-name=L2] [type=checkbox]").click()
    assert any(label.startswith("L2 ") for label in page.show().labels)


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
    for selector, value, names in [("#vectors", "vector", ["wide", "brief"]),
                                   ("#least-share", "0.05", ["wide"]),
                                   ("#vectors", "scalar", ["narrow"])]:
        assert [dot[0] for dot in page.choose(selector, value).dots] == ["whole job", *names]
        assert page.texts("#functions-table tr:not([hidden]) .name button") == names


def test_roofs_can_be_hidden_changed_added_and_saved(page):
    generated("-r 8 -n 2 -p 5")
    page.open("run.h5")
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                {"behavior": "allow", "downloadPath": str(Path.cwd())})
    page.find("#roofs [data-name='DP scalar'] [type=checkbox]").click()
    page.find("#roofs [data-name=DRAM] [type=number]").send_keys(Keys.CONTROL, "a", Keys.NULL, "50")
    page.find("#add-roof [name=title]").send_keys('<b>"CXL"')
    page.find("#add-roof [name=rate]").send_keys("20", Keys.ENTER)
    picture = page.show()
    drawn = dict(picture.roofs())
    assert drawn.keys() == {"DRAM", "DP AVX FMA", '<b>"CXL"'}
    assert drawn["DRAM"] == pytest.approx(100, rel=0.02) and drawn['<b>"CXL"'] == near(40)
    assert any(label.startswith('<b>"CXL" 40 GB/s') for label in picture.labels)
    assert dict(page.show("ranks").roofs())["DRAM"] == near(12.5)

    page.find("#save-roofs").click()
    deadline = time.monotonic() + 60
    while not (Path("roofs.json").exists() and Path("roofs.json").read_text().endswith("\n")):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    roofs = merged("run.h5", "--roofs", "roofs.json")["nodes"][0]["roofs"]
    assert {roof["name"] for roof in roofs} == {"L1", "L2", "L3", "DRAM", "DP AVX FMA", '<b>"CXL"'}
    assert rate(named(roofs, "DRAM")) == 50 and rate(named(roofs, '<b>"CXL"')) == 20


def test_tables_sort_and_are_linked_to_the_dots(page):
    data = merged(generated("-r 8 -n 2 -p 5 -d"))
    page.open("run.h5")
    by_rate = [row["name"] for row in sorted(data["loops"], key=lambda row: -row["gflops"])]
    header = page.texts("#loops-table th").index("GFLOP/s") + 1
    for order in by_rate, by_rate[::-1]:
        page.find(f"#loops-table th:nth-child({header}) button").send_keys(Keys.ENTER)
        assert page.texts("#loops-table .name button") == order

    name = data["loops"][2]["name"]
    page.find("tr[data-name=loops-2] button").send_keys(Keys.ENTER)
    assert page.find("#loops-dram").is_displayed() and page.texts("#tooltip b") == [name]
    page.press(Keys.ARROW_RIGHT, Keys.ENTER)
    assert page.driver.switch_to.active_element.text == data["loops"][3]["name"]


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
    computing, waiting, _ = (bar.rect["width"] for bar in page.driver.find_elements(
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


def test_names_stay_text(page):
    page.open(awkward(), "--source")
    shown = set(AWKWARD_NAMES.values())
    assert page.texts("h1") == ["<img src=x onerror=alert(1)>"]
    assert page.texts("img") == [] and len(page.texts("script")) == 1
    for table in "phases", "functions", "nodes":
        assert set(page.texts(f"#{table}-table .name button")) == shown
    assert shown <= {dot[0] for dot in page.press("0", Keys.ARROW_RIGHT, Keys.ARROW_RIGHT).dots}
    assert page.texts("#tooltip b")[0] in shown and page.texts("img") == []


def test_a_job_in_cache_gets_the_cache_aware_view(page):
    page.open(even_job(flops=20, dram=0, l1=80).write())
    assert ("whole job", near(0.25), near(40)) in page.show().dots
    off_the_scale = page.show("dram")
    assert off_the_scale.y(off_the_scale.dot("whole job")["at"][1]) == near(40)
    assert "no traffic: off the scale" in page.texts("#phases-dram text")


@pytest.mark.parametrize("roofs", [False, True])
def test_unknown_figures_are_explained_and_never_zero(page, roofs):
    profile = Profile()
    profile.type(roofs=roofs)
    profile.rank(1, 2, flops_source=None, dram_source=None)
    profile.phase("solve", (1, 2))
    page.open(profile.write())
    assert page.press("+").dots == []
    assert "not known" in page.find("#speed").text and "One rank" in page.find("#balanced").text
    assert any("not counted" in text for text in page.texts("#phases-dram text"))
    text = page.find("body").text.lower()
    assert "nan" not in text and "(null)" not in text and "0 flop" not in text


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
