import csv
import json
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import networkx
import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import make_figure_mask

from shapescope.core import Model

SKELETON_FORMATS = ("--format", "raster,graphml,csv")


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def reuse_loaded_model(sketches, monkeypatch):
    monkeypatch.setattr(Model, "load", lambda _: sketches)


def save_mask(name, mask=None):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(make_figure_mask("star", 30) if mask is None else mask).convert("L").save(name)


def list_files(directory):
    paths = Path(directory).rglob("*")
    return sorted(path.relative_to(directory).as_posix() for path in paths if path.is_file())


def read_table(directory="out"):
    with Path(directory, "branches.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_svg_text(name):
    return "".join(ElementTree.parse(name).getroot().itertext())


def test_batch_writes_default_formats_for_equal_file_names(run_cli):
    save_mask("data/a/x.png")
    save_mask("data/b/x.png", make_figure_mask("moon", 40))
    status, _, stderr = run_cli("inspect", "data", "data/a/x.png", "-o", "out")
    assert (status, stderr) == (0, "")
    assert list_files("out") == [
        "branches.csv",
        "figures/a/x_shape1.png",
        "figures/b/x_shape1.png",
        "graphs/a/x.graphml",
        "graphs/b/x.graphml",
        "skeletons/a/x.png",
        "skeletons/b/x.png",
    ]
    for name in ("a/x.png", "b/x.png"):
        assert Image.open(f"out/skeletons/{name}").size == Image.open(f"data/{name}").size
    keys = [(row["source"], row["branch_id"]) for row in read_table()]
    assert len(keys) == len(set(keys))


def test_batch_separates_equal_stems_and_pages(run_cli):
    save_mask("data/x.gif")
    save_mask("data/x.png")
    page = Image.open("data/x.png")
    page.save("data/y.tif", save_all=True, append_images=[Image.new("L", page.size), page])
    status, _, stderr = run_cli("inspect", "data", "-o", "out", "--format", "raster", "--format", "csv")
    assert status == 1
    assert "y.tif (frame 1) shows no shape" in stderr
    assert list_files("out/skeletons") == ["x.png", "x~2.png", "y-000000.png", "y-000002.png"]
    assert {row["frame"] for row in read_table() if row["source"].endswith("y.tif")} == {"0", "2"}


def test_table_and_graph_use_conventions_of_skan(run_cli):
    mask = np.zeros((200, 260), bool)
    mask[10:21, 20:240] = True  # a bar
    mask[50:61, 20:140] = mask[50:150, 75:86] = True  # a T
    rows, columns = np.indices(mask.shape)
    mask |= np.abs(np.hypot(rows - 120, columns - 195) - 32) < 14  # a ring
    save_mask("x.png", mask)
    assert run_cli("inspect", "x.png", "-o", "out", *SKELETON_FORMATS).exit_status == 0
    table = read_table()
    assert sorted(row["branch_type"] for row in table) == ["0", "1", "1", "1", "3"]
    graph = networkx.read_graphml("out/graphs/x.graphml", node_type=int, force_multigraph=True)
    assert networkx.number_connected_components(graph) == 3
    assert (graph.graph["height"], graph.graph["width"]) == mask.shape
    edges = {edge["branch_id"]: edge for *_, edge in graph.edges(data=True)}
    for row in table:
        edge = edges[int(row["branch_id"])]
        assert all(str(edge[name]) == row[name] for name in list(row)[2:])
        node = graph.nodes[edge["node_id_src"]]
        assert (node["y"], node["x"]) == (edge["coord_src_0"], edge["coord_src_1"])
    (bar,) = (edge for edge in edges.values() if edge["branch_type"] == 0)
    assert bar["image_coord_src_0"] == bar["image_coord_dst_0"] == 15
    assert bar["branch_distance"] == pytest.approx(209, abs=6)
    assert bar["mean_radius"] == pytest.approx(5.5, abs=0.3)
    assert np.array(Image.open("out/skeletons/x.png"))[15, 30:230].all()
    (loop,) = (edge for edge in edges.values() if edge["branch_type"] == 3)
    assert loop["branch_distance"] == pytest.approx(2 * math.pi * 32, rel=0.03)
    assert loop["euclidean_distance"] == 0


def test_branches_option_prunes_every_format(run_cli):
    save_mask("x.png")
    run_cli("inspect", "x.png", "-o", "out", "--format", "raster,graphml,csv,json", "--branches", 0)
    assert read_table() == []
    assert len(networkx.read_graphml("out/graphs/x.graphml")) == 1
    assert np.count_nonzero(Image.open("out/skeletons/x.png")) == 1
    assert json.loads(Path("out/geometry/x_shape1.json").read_text())["skeleton"]["branches"] == []


def test_batch_names_bad_files_and_continues(run_cli):
    name = "=<猫>&,\x07.png"
    save_mask(name)
    Path("damaged.png").write_text("text")
    Path("empty").mkdir()
    arguments = ("damaged.png", "missing.png", "empty", name)
    status, _, stderr = run_cli("inspect", *arguments, "-o", "out", *SKELETON_FORMATS)
    assert status == 1
    assert all(argument in stderr for argument in arguments[:3])
    assert {row["source"] for row in read_table()} == {f"'{name}"}
    (graph_path,) = Path("out/graphs").iterdir()
    assert networkx.read_graphml(graph_path).graph["source"] == "=<猫>&,\\x07.png"


def test_no_label_runs_no_classifier(run_cli, monkeypatch):
    save_mask("x.png")
    run_cli("inspect", "x.png", "-o", "labelled.svg")
    assert "by best" in read_svg_text("labelled.svg")
    for method_name in ("classify", "fit_methods", "get_classifier"):
        monkeypatch.delattr(Model, method_name)
    assert run_cli("inspect", "x.png", "-o", "out", "--format", "svg,json,csv", "--no-label").exit_status == 0
    assert run_cli("inspect", "x.png", "-o", "single.svg", "--no-label").exit_status == 0
    for name in ("out/figures/x_shape1.svg", "single.svg"):
        assert "junction" in read_svg_text(name)
        assert not re.search(r"by best|x\.png", read_svg_text(name))


def test_pdf_is_one_vector_page(run_cli):
    save_mask("x.png")
    assert run_cli("inspect", "x.png", "-o", "x.pdf", "--no-label") == (0, "", "")
    content = Path("x.pdf").read_bytes()
    assert content.startswith(b"%PDF")
    assert re.findall(rb"/MediaBox \[0 0 (\d+)\S* (\d+)", content) == [(b"480", b"420")]
    assert b"/Subtype /Image" not in content


def test_repeated_batch_does_not_read_its_outputs(run_cli):
    save_mask("data/figures/x.png")
    options = ("--format", "png,pdf,raster,graphml,csv", "--no-label")
    first_result = run_cli("inspect", "data", "-o", "data", *options)
    first_files = list_files("data")
    assert first_result.exit_status == 0
    assert run_cli("inspect", "data", "-o", "data", *options) == first_result
    assert list_files("data") == first_files
    run_cli("inspect", "data", "-o", "out", *SKELETON_FORMATS)
    assert list_files("out/skeletons") == ["figures/x.png"]


def test_batch_never_overwrites_input(run_cli):
    save_mask("out/skeletons/x.png")
    original_bytes = Path("out/skeletons/x.png").read_bytes()
    status, _, stderr = run_cli("inspect", "out/skeletons", "-o", "out", "--overwrite", *SKELETON_FORMATS)
    assert status == 1
    assert "is one of the inputs" in stderr
    assert Path("out/skeletons/x.png").read_bytes() == original_bytes


@pytest.mark.parametrize("name", ["out/branches.csv", "out/graphs/x.graphml"])
def test_batch_replaces_edited_output_only_with_overwrite(run_cli, name):
    save_mask("x.png")
    arguments = ("inspect", "x.png", "-o", "out", *SKELETON_FORMATS)
    run_cli(*arguments)
    original_text = Path(name).read_text()
    Path(name).write_text(original_text + "a note\n")
    assert "--overwrite" in run_cli(*arguments).stderr
    assert Path(name).read_text().endswith("a note\n")
    assert run_cli(*arguments, "--overwrite").exit_status == 0
    assert Path(name).read_text() == original_text


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("x.png x.png", "need an output directory"),
        ("x.png x.png -o a.svg", "need an output directory"),
        ("x.png -o out --format png,eps", "no format 'eps'"),
        ("x.png -o out --compare x.png", "--compare is for"),
        ("x.png -o out --layers bones", "no layer 'bones'"),
        ("x.png -o x.png/", "is a file"),
        ("x.png --no-label", "--no-label is for"),
    ],
)
def test_batch_rejects_invalid_option_without_writing(run_cli, arguments, expected_message):
    save_mask("x.png")
    status, _, stderr = run_cli("inspect", *arguments.split())
    assert status == 2
    assert expected_message in stderr
    assert list(Path().iterdir()) == [Path("x.png")]
