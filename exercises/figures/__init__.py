"""Small SVG figures. Item templates call them by name: `<< tree_figure(tree, [words.age, words.income]) >>`."""

from gabarito.exercises.figures.plots import bar_figure, plot_figure, scatter_figure
from gabarito.exercises.figures.svg import Figure
from gabarito.exercises.figures.tree import tree_figure

FIGURES = {draw.__name__: draw for draw in (bar_figure, plot_figure, scatter_figure, tree_figure)}

__all__ = ["FIGURES", "Figure", "bar_figure", "plot_figure", "scatter_figure", "tree_figure"]
