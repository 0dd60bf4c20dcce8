"""Runs the lab's cells, and answers from what they compute."""

import re

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.base import clone

from gabarito.exercises.lookup import Catalogue

STEPS = ["meet", "one_question", "root", "key", "noise"]
NAMES = {
    "en": ["birds", "unseen", "model", "features", "results"],
    "pt-BR": ["aves", "novas", "modelo", "atributos", "resultados"],
}


def gini(labels):
    return 1 - (labels.value_counts(normalize=True) ** 2).sum()


def answers(step, variant, printed, birds, unseen, model, features, results):
    species = birds.iloc[:, 0]
    if step == "meet":
        return {"n_k": "; ".join(re.findall(r"^[ACG]\w+ +(\d+)$", printed, re.MULTILINE)), "g_0": gini(species)}
    if step == "one_question":
        table = np.array(re.findall(r"^(?:True|False) +(\d+) +(\d+) +(\d+)$", printed, re.MULTILINE), dtype=int)
        weighted = 1 - ((table**2).sum(axis=1) / table.sum(axis=1)).sum() / table.sum()
        return {"n_err": table.sum() - table.max(axis=1).sum(), "g_cut": weighted}
    if step == "root":
        cut, score = min(re.findall(r"^(\w+ <= \S+) +Gini (\S+)$", printed, re.MULTILINE), key=lambda line: line[1])
        return {"cut": cut, "g_cut": score, "delta": gini(species) - float(score)}
    if step == "key":
        # Other seeds break ties in other ways.
        models = [clone(model).set_params(random_state=seed).fit(birds[features], species) for seed in range(5)]
        assert all(np.array_equal(other.tree_.threshold, model.tree_.threshold) for other in models)
        bird = birds[features].head(1) * 0 + variant.show["bird"]
        return {
            "proba": "; ".join(map(str, model.predict_proba(bird)[0])),
            "y_hat": model.predict(bird)[0],
            "n_err": (model.predict(birds[features]) != species).sum(),
            "acc": model.score(unseen[features], unseen.iloc[:, 0]),
        }
    assert results.iloc[-1, 3] < 0.55
    commonest = species.value_counts(normalize=True).max()
    return {
        "acc_1": results.iloc[0, 2],
        "acc_full": results.iloc[-1, 2],
        "acc_0": commonest,
        "acc_luck": 1 - gini(species),
    }


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize(("language", "seed"), [("en", b"a"), ("pt-BR", b"b")])
def test_what_the_cells_print_earns_full_marks_with_any_prediction(language, seed, capsys):
    matplotlib.use("Agg")
    notebook = {}
    for number, step in enumerate(STEPS, 1):
        variant = Catalogue().get(f"penguins_{step}").variant(seed + step.encode())
        for cell in re.findall(r"```python run\n(.*?)\n```", variant.statement(language), re.DOTALL):
            exec(cell, notebook)
        plt.close("all")
        assert not variant.parts.keys() & notebook.keys(), "an answer field would overwrite a variable of the lab"
        variables = [notebook.get(f"{name}_{number}", notebook.get(name)) for name in NAMES[language]]
        found = answers(step, variant, capsys.readouterr().out, *variables)
        typed = {name: str(value) for name, value in found.items()}
        if "guess" not in variant.parts:
            assert variant.share(variant.mark(typed)) == 1
            continue
        assert variant.share(variant.mark(typed)) < 1
        for option in variant.parts["guess"].options:
            guess = variant.item.text(language).words.get(option, option)
            assert {mark.verdict for mark in variant.mark({**typed, "guess": guess})} == {"correct"}
