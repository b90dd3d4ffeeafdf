"""Exports, each read back by the tool that it is meant for."""
import csv
import html
import io
import json
import re
import struct
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import SOURCE, merged, mproof, named, need, run
from jobs import AWKWARD_NAMES, Profile, awkward, even_job, generated, work

CHARTS = {"roofline", "heatmap", "phase-times", "rank-times", "efficiency", "sites", "matrix",
          "series"}


def export(*arguments, **options):
    result = mproof("export", *arguments, check=False, **options)
    if "without cairo" in result.stderr:
        pytest.skip("built without cairo")
    assert result.returncode == 0, result.stderr
    return result.stdout


def svg_texts(svg):
    return ["".join(text.itertext()).strip()
            for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def bare():
    profile = Profile()
    profile.type(roofs=False)
    profile.rank(0, 0, flops_source=None, dram_source=None)
    return profile.write()


def extreme():
    profile = even_job(flops=2, dram=9)
    profile.phase("off every scale", (1e-9, 1e-9, work(1e9, 1e-300)))
    return profile.write()


JOBS = {"extreme": extreme,
        "full": lambda: generated("-r 8 -n 2 -p 5 -d"), "awkward": awkward, "bare": bare,
        "mixed": lambda: generated("-r 400 -n 16 -t 8 -p 30 -d -c"),
        "in cache": lambda: even_job(flops=20, dram=0, l1=80).write()}


@pytest.mark.parametrize("job", JOBS)
def test_every_chart_is_sound_svg(job):
    export(JOBS[job](), "--all", "-o", "charts")
    assert {path.stem for path in Path("charts").iterdir()} == CHARTS
    for path in Path("charts").iterdir():
        assert svg_texts(path.read_bytes())
        for element in ElementTree.parse(path).iter():
            assert not any("nan" in value or "inf" in value for value in element.attrib.values())


def test_pictures_for_a_paper():
    export(awkward(), "-o", "figure.PDF")
    text = run(need("pdftotext"), "figure.PDF", "-").stdout
    assert "DP 512 FMA 900 GFLOP/s" in text and "=1+2" in text
    assert "DP scalar FMA" not in text, "a hidden roof must not be in the picture"
    export("run.h5", "--all", "--format", "png", "-o", "charts")
    assert {path.stem for path in Path("charts").glob("*.png")} == CHARTS
    header = Path("charts/roofline.png").read_bytes()[:24]
    assert header.startswith(b"\x89PNG") and struct.unpack(">I", header[16:20]) == (2700,)


def same_cell(text, value):
    if isinstance(value, bool):
        return text == str(value).lower()
    return float(text) == value if isinstance(value, (int, float)) else text == (value or "")


def test_every_table_is_the_same_as_csv_and_as_json():
    data = merged(generated("-r 8 -n 2 -p 5 -t 2 -d"))
    for kind in "csv", "json":
        export("run.h5", "--all", "--format", kind, "-o", "tables")
    paths = list(Path("tables").glob("*.csv"))
    assert {path.stem for path in paths} >= {"job", "nodes", "ranks", "phases", "functions", "loops",
                                             "mpi", "sites", "roofs", "rank_phases", "messages"}
    for path in paths:
        rows = json.loads(path.with_suffix(".json").read_text())
        lines = list(csv.DictReader(io.StringIO(path.read_text()), strict=True))
        assert len(lines) == len(rows), path
        for line, row in zip(lines, rows):
            row.update({f"time_split.{key}": value for key, value in row.pop("time_split", {}).items()})
            assert line.keys() == row.keys() - {"roofs"}
            assert all(same_cell(text, row[key]) for key, text in line.items()), path
    assert json.loads(Path("tables/phases.json").read_text()) == data["phases"]
    assert json.loads(export("run.h5", "--format", "json")) == data


def test_several_profiles_give_their_comparison():
    paths = [even_job(seconds, flops=2, dram=9).write(f"{seconds}.h5") for seconds in (3, 2)]
    rows = list(csv.DictReader(io.StringIO(export(*paths, "--format", "csv"))))
    assert [row["speedup_over_first"] for row in rows if row["run"] == "2.h5"] == ["1.5", "1.5"]


def test_csv_names_are_not_formulas():
    names = {row["name"] for row in csv.DictReader(io.StringIO(export(awkward(), "-f", "csv")))}
    assert names == {"'" * name.startswith("=") + name for name in AWKWARD_NAMES.values()}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("view", ["dram", "hierarchical"])
def test_gnuplot_runs_the_script(job, view):
    export(JOBS[job](), "--view", view, "-o", "roofline.gp")
    result = run(need("gnuplot"), "roofline.gp")
    assert result.stderr == "" and not Path("ran").exists()
    texts = list(map(html.unescape, re.findall("<text>(.*)</text>", result.stdout)))
    assert "Performance (GFLOP/s)" in texts
    if job == "awkward":
        assert {name.replace("'", "’") for name in AWKWARD_NAMES.values()} <= set(texts)


def test_gnuplot_plots_the_figures_of_the_json():
    data = merged(generated("-r 8 -n 2 -p 5"))
    export("run.h5", "-o", "roofline.gp")
    run(need("gnuplot"), "-e", "set table 'plotted'; set format '%.9g'", "roofline.gp")
    for row in data["phases"]:
        block = Path("plotted").read_text().split(f'title: "{row["name"]}"')[1].splitlines()
        point = next(line for line in block if line and not line.startswith("#")).split()
        assert list(map(float, point[:2])) == pytest.approx([row["intensity"], row["gflops"]])


def test_the_trace_adds_up_to_the_series():
    generated("-r 8 -n 2 -p 5 -d")
    export("run.h5", "-o", "run.trace.json")
    events = json.loads(Path("run.trace.json").read_text())["traceEvents"]
    flops = {}
    for process in (event for event in events if event["ph"] == "M"):
        samples = [(event["ts"], event["args"]["value"]) for event in events
                   if event["pid"] == process["pid"] and event["name"] == "GFLOP/s"]
        flops[process["args"]["name"]] = sum(
            (end - start) * value * 1e3 for (start, value), (end, _) in zip(samples, samples[1:]))
    h5py = pytest.importorskip("h5py")
    with h5py.File("run.h5") as file:
        series = file["series"][:]
    assert flops == pytest.approx({"whole job": series["flops"].sum(), **{
        f"node{node}": series["flops"][series["node"] == node].sum() for node in (0, 1)}}, rel=1e-4)


def test_trace_names_stay_text():
    events = json.loads(export(awkward(), "--format", "trace"))["traceEvents"]
    assert {event["args"].get("name") for event in events} >= set(AWKWARD_NAMES.values())


def test_the_file_name_chooses_the_chart_or_table():
    generated("-r 4 -n 2 -p 2 -d")
    for name in "Heatmap.svg", "ranks.csv":
        export("run.h5", "-o", name)
    export("run.h5", "--format", "svg", "--chart", "matrix", "-o", "ranks")
    assert "Load by rank and phase" in Path("Heatmap.svg").read_text()
    assert len(Path("ranks.csv").read_text().splitlines()) == 5
    assert "Communication matrix" in Path("ranks").read_text()


def test_loose_parts_are_one_run():
    generated("-r 8 -n 4 -p 2", "parts/")
    assert json.loads(export(*Path("parts").iterdir(), "-f", "json"))["job"]["ranks"] == 8


def test_title_size_and_ranges():
    even_job(flops=2, dram=9).write()
    svg = export("run.h5", "--title", "Our <solver>", "--size", "6 X 4 in", "--x-range", "0.01:1e3", "--y-range", ":5000")
    assert [float(ElementTree.fromstring(svg).get(side)) for side in ("width", "height")] == [576, 384]
    assert {"Our <solver>", "0.01", "1000"} <= set(svg_texts(svg)) and "0.001" not in svg_texts(svg)
    assert not any("roofline" in text for text in svg_texts(export("run.h5", "--untitled")))
    script = export("run.h5", "-f", "gnuplot", "--title", "Ours", "--size", "700x400", "--x-range", "0.5:8")
    assert "size 700,400" in script and "title 'Ours'" in script and "xrange [5.000000000e-01:8.0" in script


def test_a_choice_of_rows_and_columns():
    ranks = merged(generated("-r 12 -n 2 -p 3"))["ranks"]
    longest = sorted((row for row in ranks if str(row["rank"])[0] in "15"), key=lambda row: -row["mpi_seconds"])
    chosen = "--table ranks --rows 1* --rows 5 --sort mpi_seconds --top 3 --columns".split()
    assert json.loads(export("run.h5", "-f", "json", *chosen, "Node, rank")) \
        == [{"node": row["node"], "rank": row["rank"]} for row in longest[:3]]
    assert export("run.h5", *chosen, "rank").split() == ["rank", *(str(row["rank"]) for row in longest[:3])]
    assert export("run.h5", "--table", "rank_phases", "--rows", 11, "--columns", "rank").split() == ["rank"] + ["11"] * 3


def test_tables_for_a_paper():
    profile = even_job(flops=2, dram=9)
    profile.phase(r"[a|b] 5% & $x_1^2$ \end{tabular} <b>*--", (0.123456, 0.123456))
    chosen = profile.write(), "--columns", "name,seconds,dram_bytes"
    assert export(*chosen, "-f", "markdown").splitlines() == [
        "| name | seconds | dram_bytes |", "|---|---:|---:|", "| solve | 1 | ~1.80e10 |",
        r"| \[a\|b\] 5% \& \$x_1^2\$ \\end{tabular} \<b\>\*-- | 0.123 | - |"]
    export(*chosen, "-o", "table.tex")
    assert Path("table.tex").read_text().splitlines() == [
        r"\begin{tabular}{lrr}", r"\hline", r"name & seconds & dram\_bytes \\", r"\hline",
        r"solve & 1 & $\sim$1.80$\times10^{10}$ \\",
        r"{[}a\textbar{}b{]} 5\% \& \$x\_1\textasciicircum{}2\$ \textbackslash{}end\{tabular\} "
        r"\textless{}b\textgreater{}{*}{-}- & 0.123 & -- \\", r"\hline", r"\end{tabular}"]
    export("run.h5", "--all", "-f", "markdown", "-o", "tables")
    for path in Path("tables").iterdir():
        assert 2 <= path.read_text().splitlines()[0].count("|") <= 10, path


def test_the_scaling_chart_and_table():
    paths = [even_job(8 / ranks + 1, ranks, 8 / ranks, flops=8 / ranks, dram=1).write(f"{ranks}.h5") for ranks in (1, 2, 8)]
    export(*paths, "--all", "-o", "charts")
    assert {path.stem for path in Path("charts").iterdir()} == {"roofline", "scaling"}
    assert {"Strong scaling", "The first phase to stop scaling is solve.", "Transfer efficiency (%)", "8"} \
        <= set(svg_texts(Path("charts/scaling.svg").read_text()))
    export(*paths, "-o", "scaling.md")
    assert "| whole job | 8 | 2 | 4.50 | 0.562 | 1 | 0.500 |" in Path("scaling.md").read_text()


@pytest.mark.parametrize("arguments, status, words", [
    ("export run.h5 -o out.svg --size 8by5", 2, "800x500"),
    ("export run.h5 -o out.svg --size 2x2cm", 2, "for the text to fit"),
    ("export run.h5 -o out.svg --x-range 0:5", 2, "above 0"),
    ("export run.h5 -o out.svg --chart sites --y-range 1:5", 2, "only to the roofline"),
    ("export run.h5 -o out.svg --columns name", 2, "does not apply"),
    ("export run.h5 -o out.svg -f csv --columns gflop", 2, 'did you mean "gflops"'),
    ("export run.h5 -o out.svg -f csv --rows absent", 2, "no row"),
    ("export run.h5 run.h5 -o out.svg --chart scaling", 2, "three or more"),
    ("export run.h5 -o out.svg --chart miss-curves", 1, "no reuse distances"),
    ("export run.h5 -o out.xyz", 2, "--format"),
    ("export run.h5 -o out.svg --chart heatmp", 2, 'did you mean "heatmap"'),
    ("export run.h5 -o out.svg --table ranks", 2, "does not apply"),
    ("export run.h5 -o out.gp --chart matrix", 2, "no chart"),
    ("export run.h5 run.h5 --table ranks", 2, "several profiles"),
    ("export run.h5 --all", 2, "-o"),
    ("export run.h5 --format svg -o run.h5", 2, "not be overwritten"),
    ("report run.h5 -o run.h5", 2, "not be overwritten"),
    ("export absent.h5 -o out.svg", 1, "absent.h5"),
    ("report run.h5 absent.h5 -o out.svg", 1, "absent.h5"),
    ("report run.h5 -o nowhere/run.html", 1, "nowhere/run.html"),
    ("report run.h5 --source-dir nowhere", 1, "nowhere"),
    ("report run.h5 -o /dev/full", 1, "No space"),
])
def test_a_mistake_gets_one_line_and_loses_nothing(arguments, status, words):
    before = Path(generated("-r 2 -n 1")).read_bytes()
    Path("out.svg").write_text("earlier")
    result = mproof(*arguments.split(), check=False)
    assert result.returncode == status and words in result.stderr and result.stderr.count("\n") == 1
    assert Path("run.h5").read_bytes() == before and Path("out.svg").read_text() == "earlier"


def test_the_pandas_example_agrees_with_merge():
    pytest.importorskip("pandas")
    phases = merged(generated("-r 8 -n 2 -p 5"))["phases"]
    header, _, *lines = run(sys.executable, SOURCE / "examples/read_profile.py",
                            "run.h5").stdout.splitlines()
    assert len(lines) == len(phases)
    for name, *figures in map(str.split, lines):
        assert list(map(float, figures)) == pytest.approx(
            [named(phases, name)[key] for key in header.split()], rel=1e-5)
