from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gabarito.exercises.figures import bar_figure, plot_figure, scatter_figure, tree_figure
from gabarito.exercises.figures.tree import MOST_LEAVES
from gabarito.templates.html import to_html
from gabarito.templates.markup import render

SVG = "{http://www.w3.org/2000/svg}"
TAGS = {"svg", "title", "rect", "text", "path", "g", "polyline", "polygon", "circle"}
TREE = {
    "feature": 0,
    "threshold": 2.5,
    "left": {"counts": [3, 4], "label": 0},
    "right": {"feature": 1, "threshold": 1.5, "left": {"label": 1}, "right": {"value": 0.25}},
}
HOSTILE = '</text><script>\n```\n$x$ & "\x00\ud800'


def parsed(figure, language="en"):
    root = ElementTree.fromstring(figure.to_svg(language))
    assert {element.tag.removeprefix(SVG) for element in root.iter()} <= TAGS
    return root


def texts(figure, language="en"):
    return [element.text for element in parsed(figure, language).iter(SVG + "text")]


def boxes(figure):
    return [[float(rect.get(name)) for name in ("x", "y", "width", "height")] for rect in nodes(figure)]


def nodes(figure):
    return parsed(figure).findall(SVG + "rect")[1:]


def every_figure(text):
    return [
        tree_figure(TREE, [text, "b"], {"L": text}, classes=[text], title=text),
        scatter_figure([[1, 1.5], [2, 3]], [0, 1], names=[text, text], classes=[text, "b"], tags=[text], tree=TREE),
        plot_figure({text: ([0, 1], [0.5, 1])}, {"step": ([0, 1, 2], [1, 2])}, {"dots": ([1], [1])}),
        bar_figure([text, "b"], [0.5, -1]),
    ]


@pytest.mark.parametrize("figure", every_figure("name"))
def test_a_figure_is_a_small_titled_document_with_local_decimals(figure):
    root = parsed(figure)
    assert root.get("viewBox") == f"0 0 {root.get('width')} {root.get('height')}"
    assert root.find(SVG + "title").text
    assert len(figure.to_svg("en")) < 3000
    assert any(".5" in (text or "") or ".6" in (text or "") for text in texts(figure))
    assert not any("." in (text or "") for text in texts(figure, "pt-BR"))


@pytest.mark.parametrize("figure", every_figure(HOSTILE))
def test_text_stays_text_through_markdown(figure):
    assert any("<script>" in (text or "") for text in texts(figure))
    page = to_html(render("before << figure >> after $<< 0.5 >>$", "pt-BR", {"figure": figure}))
    assert f"<figure>{figure.to_svg('pt-BR')}\n</figure>" in page
    assert "<script" not in page


def test_a_tree_shows_names_captions_and_the_path():
    figure = tree_figure(TREE, ["age", "income"], {"RL": "B"}, "RL", ["stays", "quits"])
    assert {"age ≤ 2.5", "income ≤ 1.5", "(3, 4)", "stays", "quits", "B", "0.25"} <= set(texts(figure))
    assert [bool(rect.get("stroke-width")) for rect in nodes(figure)] == [True, False, True, True, False]


def test_an_endless_tree_is_cut_short():
    loop = {"feature": 0, "threshold": 10**400}
    loop["left"] = loop["right"] = loop
    assert len(nodes(tree_figure(loop))) == 2 * MOST_LEAVES - 1
    assert "…" in texts(tree_figure(loop))


junk = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=60)
fields = dict.fromkeys(["feature", "threshold", "counts", "value", "label"], junk | st.lists(junk, max_size=3))
trees = st.recursive(
    junk | st.fixed_dictionaries({}, optional=fields),
    lambda inner: st.fixed_dictionaries({"left": inner}, optional={"right": inner, **fields}),
    max_leaves=15,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(trees)
def test_any_tree_is_drawn_inside_the_frame_without_overlap(tree):
    figure = tree_figure(tree, ["a", "b"], highlight="LR")
    width, height = (float(parsed(figure).get(name)) for name in ("width", "height"))
    assert all(x >= 0 and x + w <= width and y + h <= height for x, y, w, h in boxes(figure))
    for (x, y, w, h), (other_x, other_y, other_w, other_h) in combinations(boxes(figure), 2):
        assert x + w <= other_x or other_x + other_w <= x or y + h <= other_y or other_y + other_h <= y


def test_area_shows_weight_and_shape_shows_class():
    root = parsed(scatter_figure([1, 2, 3], [-1, -1, 1], weights=[1, 4, 2]))
    light, heavy = (float(circle.get("r")) for circle in root.findall(SVG + "circle")[:2])
    assert heavy / light == pytest.approx(2, rel=0.01)
    assert root.find(SVG + "polygon").get("fill") != root.find(SVG + "circle").get("fill")


def test_the_partition_follows_the_thresholds():
    root = parsed(scatter_figure([], tree=TREE, limits=[(0, 10), (0, 6)]))
    corners = [[point.split(",") for point in line.get("points").split()] for line in root.iter(SVG + "polyline")]
    areas = np.ptp(np.array(corners, dtype=float), axis=1).prod(axis=1)
    assert areas / areas.sum() == pytest.approx([15 / 60, 11.25 / 60, 33.75 / 60], abs=0.005)


@pytest.mark.parametrize(
    ("draw", "remedy"),
    [
        (lambda: scatter_figure([[1, 2, 3], [4, 5, 6]]), "has 3 columns"),
        (lambda: scatter_figure([1, 2, 3], [0.5, 0.7, 0.2]), "use plot_figure"),
        (lambda: scatter_figure([[1, 2], [3, 4]], [-1, 1], classes=["no", "yes"]), "does not name the label -1"),
        (lambda: scatter_figure([[1, 2], [3, 4]], [0]), "each of the 2 points"),
        (lambda: scatter_figure([[1, 2]], names="age"), "must be a list"),
        (lambda: scatter_figure([[1, 2]], limits=[0, 10]), "x low, x high"),
        (lambda: scatter_figure([[1, 2]], lines=[[0, 0], [1, 1]]), "a list of lines"),
        (lambda: plot_figure([1, 2], [3, 4]), "must be a dict"),
        (lambda: plot_figure({"a": [(0, 1), (1, 2), (2, 4)]}), "not a list of points"),
        (lambda: plot_figure(steps={"a": [[0, 1], [1, 2]]}), "one edge more"),
        (lambda: bar_figure([0.5, 0.5], ["sun", "rain"]), "labels come first"),
        (lambda: tree_figure(TREE, "age"), "must be a list"),
        (lambda: tree_figure(TREE, highlight="left"), "turns from the root"),
        (lambda: tree_figure(object()), "nested dicts"),
    ],
)
def test_arguments_that_would_be_misread_are_refused(draw, remedy):
    with pytest.raises(ValueError, match=remedy):
        draw()
