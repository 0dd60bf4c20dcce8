"""The three simulators. Every step is fitted by the reference and drawn here; the page only flips through them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises.figures import scatter_figure, tree_figure
from gabarito.exercises.figures.axes import Axes, colour, marker
from gabarito.exercises.randomness import Rng, stream
from gabarito.grader.publish.practice.pictures import Picture, plot, symbols
from gabarito.reference.inputs import Floats
from gabarito.templates.markup import number
from gabarito.templates.phrases import say

SIDE = 10  # every feature runs from 0 to this
FEATURES = ("x₁", "x₂")
TREE_DRAWN_UP_TO = 7  # leaves; a wider diagram takes too much scrolling on a phone
ADABOOST_ROUNDS = 25
LOSSES = ("squared_error", "absolute_error", "huber")
SHRINKAGES = (1.0, 0.3, 0.1)
# The page opens at this one and its question names it. At 1, the Huber loss reaches the outliers too.
FIRST_SHRINKAGE = 0.3
BOOSTING_ROUNDS = (0, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 45, 60)  # those shown
_MARGINS = (-0.3, SIDE + 0.3)
_SIGNS = ("−1", "+1")


@dataclass
class Step:
    caption: str  # Markdown
    pictures: list[Picture]


@dataclass
class Simulator:
    name: str
    runs: dict[tuple[int, ...], list[Step]]  # by the option chosen in each control
    controls: dict[str, list[str]] = field(default_factory=dict)
    first: tuple[int, ...] = ()  # the run at which the page opens

    @property
    def file(self) -> str:
        return f"simulator-{self.name}.html"


def simulators(language: str) -> list[Simulator]:
    return [growing_tree(language), adaboost(language), gradient_boosting(language)]


def tree_data() -> tuple[Floats, Any, Floats, Any]:
    """Training and validation rows: two classes either side of a wave, with one label in ten flipped."""
    rng = stream(b"simulator", "tree", "7")  # a sample whose validation curve has a clear low point

    def sample(size: int) -> tuple[Floats, Any]:
        X = _points(rng, size)
        return X, ((X[:, 1] > 5 + 3.5 * np.sin(X[:, 0] * 0.8)) ^ (rng.rand(size) < 0.1)).astype(int)

    return (*sample(120), *sample(1000))


def growing_tree(language: str) -> Simulator:
    X, y, X_validation, y_validation = tree_data()
    sizes = range(1, reference.ClassificationTree().fit(X, y).n_leaves + 1)
    trees = [reference.ClassificationTree(growth="best_first", max_leaf_nodes=size).fit(X, y) for size in sizes]
    errors = {
        "training": [tree.error(X, y) for tree in trees],
        "validation": [tree.error(X_validation, y_validation) for tree in trees],
    }
    classes = [say("practice.class", language, label=label) for label in (0, 1)]
    steps = []
    for size, tree in zip(sizes, trees, strict=True):
        nodes, cut = _labelled(tree.root), tree.trace[-1] if tree.trace else None
        line = [_cut_line(nodes, cut.node.path)] if cut else []
        plane = scatter_figure(X, y, classes=("", ""), tree=nodes, lines=line, limits=(_MARGINS, _MARGINS))
        pictures = [
            Picture(plane.to_svg(language), symbols(classes)),
            _progress(sizes, errors, size, ("leaves", "error_rate"), language),
        ]
        if size <= TREE_DRAWN_UP_TO:
            diagram = tree_figure(nodes, FEATURES, highlight=cut.node.path if cut else None, classes=classes)
            pictures.append(Picture(diagram.to_svg(language), shrinks=False))
        caption = say(
            "practice.tree_step",
            language,
            leaves=size,
            cut=cut,
            features=FEATURES,
            **{name: curve[size - 1] for name, curve in errors.items()},
        )
        steps.append(Step(caption, pictures))
    return Simulator("tree", {(): steps})


def adaboost_data() -> tuple[Floats, Any]:
    """A disc of one class inside the other, which no single stump separates."""
    X = _points(stream(b"simulator", "adaboost", "5"), 36)  # a sample that the rounds shown end up fitting
    return X, np.where(np.hypot(*(X - SIDE / 2).T) < 3.7, 1, -1)


def adaboost(language: str) -> Simulator:
    X, y = adaboost_data()
    rounds = reference.AdaBoost(ADABOOST_ROUNDS).fit(X, y).rounds
    counts = range(1, len(rounds) + 1)
    committees = [reference.AdaBoost(count).fit(X, y) for count in counts]
    curves = {
        "training": [float(np.mean(committee.predict(X) != y)) for committee in committees],
        "bound": [reference.training_error_bound([each.error for each in rounds[:count]]) for count in counts],
    }
    steps = []
    for count, latest, committee in zip(counts, rounds, committees, strict=True):
        stump = latest.stump
        halves = {"left": {"label": stump.left}, "right": {"label": -stump.left}}
        plane = scatter_figure(
            X,
            y,
            latest.weights,
            classes={-1: "", 1: ""},
            tree={"feature": stump.feature, "threshold": stump.threshold, **halves},
            limits=(_MARGINS, _MARGINS),
            title=say("practice.stump_figure", language),
        )
        pictures = [
            Picture(plane.to_svg(language), symbols(_SIGNS)),
            Picture(_vote_map(committee, X, y, language), symbols(_SIGNS)),
            _progress(counts, curves, count, ("round", "error_rate"), language),
        ]
        wrong = int(np.sum(committee.predict(X) != y))
        values = {"count": count, "latest": latest, "feature": FEATURES[stump.feature], "wrong": wrong, "size": len(y)}
        steps.append(Step(say("practice.adaboost_step", language, **values), pictures))
    return Simulator("adaboost", {(): steps})


def boosting_data() -> tuple[Floats, Floats, Floats, Floats]:
    """A noisy wave. Three training targets are gross errors; the validation rows have none."""
    rng = stream(b"simulator", "boosting")

    def sample(x: Floats) -> tuple[Floats, Floats]:
        return x[:, None], 2 * np.sin(x * 0.8) + 0.4 * rng.randn(len(x))

    X, y = sample(np.linspace(0, SIDE, 41))
    y[[9, 21, 27]] += (-5, 5, 6)
    return X, y, *sample(rng.rand(400) * SIDE)


def gradient_boosting(language: str) -> Simulator:
    runs: dict[tuple[int, ...], list[Step]] = {
        (row, column): _boosting_run(LOSSES[row], SHRINKAGES[column], language)
        for row, column in product(range(len(LOSSES)), range(len(SHRINKAGES)))
    }
    controls = {
        say("practice.loss", language): [say(f"practice.{loss}", language) for loss in LOSSES],
        say("practice.shrinkage", language): [number(rate, language) for rate in SHRINKAGES],
    }
    return Simulator("boosting", runs, controls, (0, SHRINKAGES.index(FIRST_SHRINKAGE)))


def _boosting_run(loss: str, rate: float, language: str) -> list[Step]:
    X, y, X_validation, y_validation = boosting_data()
    model = reference.GradientBoosting(
        loss, n_estimators=BOOSTING_ROUNDS[-1], learning_rate=rate, max_depth=2, min_samples_leaf=3
    ).fit(X, y, validation=(X_validation, y_validation))
    x = X[:, 0]
    # Thresholds are midpoints, so the model is constant between these edges.
    edges = [0, *(x[1:] + x[:-1]) / 2, SIDE]
    fits = [np.full(len(y), model.initial_value), *model.staged_decision_function(X)]
    losses = {"training": model.train_losses, "validation": model.validation_losses}
    reach = 1.1 * np.abs(model.loss.pseudo_residuals(y, fits[0])).max()
    steps = []
    for count in BOOSTING_ROUNDS:
        residuals = model.loss.pseudo_residuals(y, fits[count])
        staircase = (np.repeat(edges, 2)[1:-1], np.repeat(fits[count], 2))
        pictures = [
            plot(
                {say("practice.model", language): staircase},
                {say("practice.training", language): (x, y)},
                ("x", "y"),
                (_MARGINS, (y.min() - 0.7, y.max() + 0.7)),
                language,
            ),
            plot(
                {},
                {"": (x, residuals)},
                ("x", say("practice.pseudo_residual", language)),
                (_MARGINS, (-1.2 * reach, 1.2 * reach)),
                language,
            ),
            _progress(range(len(fits)), losses, count + 1, ("trees", "mean_loss"), language),
        ]
        values = {name: curve[count] for name, curve in losses.items()}
        caption = say("practice.boosting_step", language, count=count, start=model.initial_value, **values)
        steps.append(Step(caption, pictures))
    return steps


def _points(rng: Rng, size: int) -> Floats:
    return np.asarray(np.round(rng.rand(size, 2) * SIDE, 1))


def _progress(
    x: Sequence[int], curves: dict[str, list[float]], shown: int, axes: Sequence[str], language: str
) -> Picture:
    """The first `shown` points of each curve, in a frame that fits them all."""
    # A lone point is drawn as a short dash.
    along = [x[0], x[0] + len(x) / 50] if shown == 1 else x[:shown]
    series = {
        say(f"practice.{name}", language): (along, curve[:1] * 2 if shown == 1 else curve[:shown])
        for name, curve in curves.items()
    }
    limits = ((0, x[-1] + 1), (0, 1.08 * max(map(max, curves.values()))))
    return plot(series, {}, [say(f"practice.{name}", language) for name in axes], limits, language)


def _labelled(node: reference.Node) -> dict[str, Any]:
    """The tree as figures take it, with each leaf's class."""
    if node.is_leaf:
        return {"label": int(node.value), "counts": node.counts}
    children = {"left": _labelled(node.left), "right": _labelled(node.right)}
    return {"feature": node.feature, "threshold": node.threshold, **children}


def _cut_line(nodes: dict[str, Any], path: str) -> list[tuple[float, ...]]:
    """The ends of the cut at `path`, across its own region."""
    low, high = [_MARGINS[0]] * 2, [_MARGINS[1]] * 2
    for turn in path:
        (high if turn == "L" else low)[nodes["feature"]] = nodes["threshold"]
        nodes = nodes["left" if turn == "L" else "right"]
    low[nodes["feature"]] = high[nodes["feature"]] = nodes["threshold"]
    return [tuple(low), tuple(high)]


def _vote_map(committee: reference.AdaBoost, X: Floats, y: Any, language: str) -> str:
    """The plane tinted by the committee's vote, which is constant between the stumps' thresholds."""
    axes = Axes(_MARGINS, _MARGINS, language, 290, 260)
    ticks = range(0, SIDE + 1, 2)
    axes.frame(FEATURES, ticks, ticks)
    stumps = [each.stump for each in committee.rounds]
    cuts = [sorted({*_MARGINS, *(stump.threshold for stump in stumps if stump.feature == axis)}) for axis in (0, 1)]
    cells = np.array(list(product(*map(pairwise, cuts))))
    for cell, vote in zip(cells, committee.predict(cells.mean(axis=2)), strict=True):
        axes.box(
            cell[:, 0], cell[:, 1], f'fill="{colour(int(vote > 0))}" fill-opacity=".2" shape-rendering="crispEdges"'
        )
    axes.body += "".join(marker(*axes.at(*point), int(label > 0)) for point, label in zip(X, y, strict=True))
    return axes.svg(say("practice.vote_figure", language))
