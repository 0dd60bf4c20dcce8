"""The exercises on information, impurity, trees and pruning, answered from what their statements show."""

import itertools
import math
import tomllib
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gabarito.exercises.lookup import SHIPPED, Catalogue

CATALOGUE = Catalogue()
UNITS = {"nats": math.e, "bits": 2}


@cache
def variants(id, unit="nats", count=25):
    return [CATALOGUE.get(id).variant(bytes([index]), unit) for index in range(count)]


def as_typed(value):
    if isinstance(value, str):
        return value
    return "; ".join(f"{entry:.6f}" for entry in np.ravel(value).astype(float))


def marks(variant, **answers):
    marked = variant.mark({name: as_typed(value) for name, value in answers.items()})
    return {mark.name: mark for mark in marked if mark.name in answers}


def verdicts(variant, **answers):
    return {name: mark.verdict for name, mark in marks(variant, **answers).items()}


def assert_right(variant, **answers):
    assert verdicts(variant, **answers) == dict.fromkeys(answers, "correct"), (variant.show, answers)


def exact_gini(*children):
    return sum(sum(c) - Fraction(sum(n * n for n in c), sum(c)) for c in children) / sum(map(sum, children))


def scored_questions(X, y, names):
    """Every question with its exact weighted Gini. Thresholds are data values, not midpoints."""
    return {
        f"{name} <= {value}": exact_gini(*(np.bincount(y[(column <= value) == s]).tolist() for s in (True, False)))
        for name, column in zip(names, X.T, strict=True)
        for value in np.unique(column)[:-1]
    }


def best_questions(X, y, names=("x1", "x2")):
    scores = scored_questions(X, y, names)
    return [question for question, score in scores.items() if score == min(scores.values())]


def answers_yes(X, question, names=("x1", "x2")):
    name, threshold = question.split(" <= ")
    return X[:, names.index(name)] <= float(threshold)


class Student:
    """Simulated: rounds each intermediate value, or a random half of them, and may reach bits by way of nats."""

    def __init__(self, seed, base, places=3):
        self.rng, self.base, self.places = np.random.default_rng(seed), base, places
        self.always, self.in_nats = seed % 2, seed // 2 % 2

    def r(self, value):
        return round(value, self.places) if self.always or self.rng.random() < 0.5 else value

    def log(self, value):
        return self.r(math.log(value, math.e if self.in_nats else self.base))

    def final(self, information):
        return round(information / self.r(math.log(self.base)) if self.in_nats else information, self.places)

    def entropy(self, counts):
        shares = [self.r(count / sum(counts)) for count in counts if count]
        return self.r(-sum(self.r(p * self.log(p)) for p in shares))

    def gini(self, counts):
        return self.r(1 - sum(self.r(self.r(count / sum(counts)) ** 2) for count in counts))

    def weighted(self, measure, children):
        return self.r(sum(self.r(self.r(sum(c) / np.sum(children)) * measure(c)) for c in children))

    def gain(self, children):
        return self.final(self.entropy(np.sum(children, axis=0)) - self.weighted(self.entropy, children))

    def three_entropies(self, joint):
        margins = self.entropy(np.sum(joint, axis=0)) + self.entropy(np.sum(joint, axis=1))
        return self.final(margins - self.entropy(np.ravel(joint)))

    def error(self, counts):
        return self.r(min(counts) / sum(counts))

    def divergence(self, p, q):
        return self.final(sum(self.r(a * self.log(self.r(a / b))) for a, b in zip(p, q, strict=True)))

    def log_likelihood(self, *leaves):
        return sum(self.r(n * self.r(math.log(self.r(n / sum(leaf))))) for leaf in leaves for n in leaf)


def by_hand(id, s, show):
    match id:
        case "split_diagnostic":
            a, b = show["a"], show["b"]
            return {"err_a": s.weighted(s.error, a), "gini_b": s.weighted(s.gini, b), "ig_a": s.gain(a)}
        case "impurity_of_node":
            return {"g": s.gini(show["counts"]), "h": s.final(s.entropy(show["counts"]))}
        case "criteria_disagree":
            s.places = 4
            return {"gini_a": s.weighted(s.gini, show["a"]), "h_b": s.final(s.weighted(s.entropy, show["b"]))}
        case "gain_is_likelihood":
            return {"ll_split": s.log_likelihood(*show["children"]), "ig": s.gain(show["children"])}
        case "categorical_leaf":
            return {"ll_hat": s.log_likelihood(show["counts"])}
        case "surprise_and_entropy":
            return {"s": s.final(-s.log(show["p"][show["asked"]])), "h_gap": s.final(s.log(4) - s.entropy(show["p"]))}
        case "twenty_questions":
            sizes = [[show["yes"]], [show["total"] - show["yes"]]]
            return {"h_0": s.final(s.log(show["total"])), "h_1": s.final(s.weighted(lambda c: s.log(c[0]), sizes))}
        case "chain_rule":
            joint = show["joint"]
            return {"h_xy": s.final(s.entropy(np.ravel(joint))), "h_y_x": s.final(s.weighted(s.entropy, joint))}
        case "shared_information":
            return {"i_xy": s.gain(show["joint"])}
        case "telling_word":
            a, b = ([row, show["sizes"] - row] for row in show["found"])
            return {"i_a": s.gain(a), "i_b": s.three_entropies(b)}
        case "divergence_both_ways":
            return {"kl_pq": s.divergence(show["p"], show["q"]), "kl_qp": s.divergence(show["q"], show["p"])}
        case "greedy_blind_spot":
            s.places, cells = 4, show["cells"]
            root = s.gini(cells.sum(axis=0))
            halves = [cells[0] + cells[1], cells[2] + cells[3]]
            return {"d_1": root - s.weighted(s.gini, halves), "d_12": root - s.weighted(s.gini, cells)}


ROUNDED = """split_diagnostic impurity_of_node criteria_disagree gain_is_likelihood categorical_leaf
surprise_and_entropy twenty_questions chain_rule shared_information telling_word divergence_both_ways
greedy_blind_spot"""


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("id", ROUNDED.split())
def test_careful_rounding_costs_nothing(id, unit):
    for index, variant in enumerate(variants(id, unit)):
        for seed in range(4 * index, 4 * index + 4):
            assert_right(variant, **by_hand(id, Student(seed, UNITS[unit]), variant.show))


def test_split_diagnostic_ties_on_error_alone():
    for variant in variants("split_diagnostic"):
        a, b = variant.show["a"], variant.show["b"]
        assert np.sum(a, axis=0).tolist() == np.sum(b, axis=0).tolist() == variant.show["parent"]
        assert sum(map(min, a)) == sum(map(min, b))
        gains = [mutual_info_score(None, None, contingency=np.array(split)) for split in (a, b)]
        assert_right(variant, gini_a=exact_gini(*a), ig_b=gains[1], best="AB"[int(np.argmax(gains))])


def test_a_gain_that_two_mistakes_give_is_told_of_both():
    coincidences = 0
    for variant in variants("split_diagnostic", count=60):
        for name in "ab":
            children = np.array(variant.show[name])
            slips = {
                "other_unit": mutual_info_score(None, None, contingency=children) / math.log(2),
                "unweighted": stats.entropy(children.sum(axis=0)) - stats.entropy(children, axis=1).mean(),
            }
            gap = abs(slips["other_unit"] - slips["unweighted"])
            coincidences += gap < 0.001
            for slip, value in slips.items():
                named = set(marks(variant, **{f"ig_{name}": value})[f"ig_{name}"].mistakes) & slips.keys()
                assert slip in named
                assert named == slips.keys() if gap < 0.001 else named == {slip} or gap < 0.02
    assert coincidences


def test_a_count_of_cuts_that_two_mistakes_give_is_told_of_both():
    told = {}
    for variant in variants("customer_split"):
        distinct = sum(len(set(column)) for column in variant.show["X"].T)
        told[distinct] = marks(variant, n_cuts=distinct)["n_cuts"].mistakes
    # Eight rows of two features have 14 gaps, if those between equal values are counted too.
    assert told.pop(14) == ["repeated_values", "one_per_value"]
    assert set(map(tuple, told.values())) == {("one_per_value",)}


def test_a_choice_follows_the_students_numbers_unless_they_tie():
    for variant in variants("split_diagnostic"):
        wrong = "AB".replace(variant.key("en")["best"], "")
        ginis = {"gini_a": 0.9, "gini_b": 0.9}
        assert verdicts(variant, **ginis, best=wrong)["best"] == "wrong"
        assert verdicts(variant, **ginis | {f"gini_{wrong.lower()}": 0.8}, best=wrong)["best"] == "follows"


def test_the_criteria_really_disagree():
    for variant in variants("criteria_disagree"):
        splits = variant.show["a"], variant.show["b"]
        by_gini = np.argmin([exact_gini(*split) for split in splits])
        by_entropy = np.argmin([sum(sum(child) * stats.entropy(child) for child in split) for split in splits])
        assert by_gini != by_entropy
        assert_right(variant, best_g="AB"[by_gini], best_h="AB"[by_entropy])


def test_any_valid_pair_of_tied_splits_passes():
    for variant in variants("build_tied_splits")[:4]:
        (zeros, ones), errors = variant.show["parent"], variant.show["errors"]
        lefts = itertools.product(range(zeros + 1), range(ones + 1))
        valid = [(a, b) for a, b in lefts if min(a, b) + min(zeros - a, ones - b) == errors]
        for first, second in itertools.product(valid[::5], valid[::-3]):
            same = len({exact_gini((a, b), (zeros - a, ones - b)) for a, b in (first, second)}) == 1
            mark = marks(variant, answer=[*first, *second])["answer"]
            assert (mark.verdict, mark.mistakes) == (("wrong", ["same_impurity"]) if same else ("correct", []))
        for impossible in ([0, 0], [zeros + 1, 0], [-1, 2], [zeros - errors + 0.5, 0.5]):
            assert marks(variant, answer=[*impossible, *valid[0]])["answer"].mistakes == ["not_a_split"]
        assert marks(variant, answer=[2, 0, *valid[0]])["answer"].mistakes == ["other_error_count"]


def test_two_words_depend_only_through_the_class():
    for variant in variants("two_words", "bits"):
        show, joint = variant.show, np.zeros((2, 2))
        for prior, (u, v) in ((show["prior"], show["spam"]), (1 - show["prior"], show["other"])):
            joint += prior * np.array([[u * v, u * (1 - v)], [(1 - u) * v, (1 - u) * (1 - v)]])
        independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        assert_right(variant, p_uv=joint, i_uv=stats.entropy(joint.ravel(), independent.ravel(), 2), i_uv_c=0)
        assert verdicts(variant, p_uv=independent, i_uv=0) == {"p_uv": "wrong", "i_uv": "wrong"}


def test_an_error_in_one_entropy_is_charged_once():
    for variant in variants("shared_information", "bits"):
        in_nats = [float(variant.key("en")[name]) * math.log(2) for name in ("h_y", "h_y_x")]
        assert verdicts(variant, h_y=in_nats[0], h_y_x=in_nats[1], i_xy=in_nats[0] - in_nats[1])["i_xy"] == "follows"
        assert verdicts(variant, h_y=3, h_y_x=0, i_xy=3)["i_xy"] == "wrong"


def test_exactly_the_best_customer_questions_pass_and_the_rest_carry_forward():
    ties, names = 0, ("months", "bill")
    for variant in variants("customer_split"):
        X, y = variant.show["X"], variant.show["y"]
        scores, best = scored_questions(X, y, names), best_questions(X, y, names)
        ties += len(best) > 1
        assert_right(variant, n_cuts=len(scores))
        for question, score in scores.items():
            marked = marks(variant, cut=question, g_cut=score, delta=exact_gini(np.bincount(y).tolist()) - score)
            assert marked["cut"].credited == (question in best)
            assert marked["g_cut"].credited
        assert verdicts(variant, cut="bill <= 999", g_cut=exact_gini(np.bincount(y).tolist()))["g_cut"] == "wrong"
    assert ties


def test_two_levels_are_judged_under_the_students_own_root():
    followed = 0
    for variant in variants("grow_two_levels"):
        X, y = variant.show["X"], variant.show["y"]
        model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
        assert_right(variant, n_err=(model.predict(X) != y).sum())
        for root in scored_questions(X, y, ("x1", "x2")):
            left = answers_yes(X, root)
            if len(set(y[left])) < 2:
                continue
            for question in best_questions(X[left], y[left]):
                marked = marks(variant, cut_0=root, cut_l=question)
                assert marked["cut_0"].credited == (root in best_questions(X, y))
                assert marked["cut_l"].credited
                followed += marked["cut_l"].verdict == "follows"
    assert followed


def test_removing_the_point_changes_the_feature():
    for variant in variants("root_instability"):
        X, y = variant.show["X"], variant.show["y"]
        fewer = np.delete(X, variant.show["removed"] - 1, axis=0), np.delete(y, variant.show["removed"] - 1)
        old, new = (DecisionTreeClassifier(max_depth=1).fit(*data) for data in ((X, y), fewer))
        assert old.tree_.feature[0] != new.tree_.feature[0]
        changed = (old.predict(fewer[0]) != new.predict(fewer[0])).sum()
        assert_right(variant, cut_9=best_questions(X, y)[0], cut_8=best_questions(*fewer)[0], n_diff=changed)


def descend(tree, x, path=""):
    if "left" not in tree:
        return path, tree
    side = "left" if x[tree["feature"]] <= tree["threshold"] else "right"
    return descend(tree[side], x, path + side[0].upper())


def test_paths_and_rules_match_a_walk_down_the_tree():
    for variant in variants("follow_the_path"):
        path, leaf = descend(variant.show["tree"], variant.show["customer"])
        assert_right(variant, leaf=variant.show["names"][path], proba=np.divide(leaf["counts"], sum(leaf["counts"])))
    for variant in variants("read_the_rules"):
        show = variant.show
        inside = [x for x in itertools.product(range(11), range(51)) if descend(show["tree"], x)[0] == show["path"]]
        values = [x[show["feature"]] for x in inside]
        assert_right(variant, ab=[min(values) - 1, max(values)])


def test_the_staircase_error_matches_a_count_of_grid_points():
    for variant in variants("staircase")[:5]:
        side, steps = variant.show["side"], np.arange(120)
        grid = itertools.product((steps + 0.25) * side / 120, (steps + 0.75) * side / 120)
        counted = np.mean([descend(variant.show["tree"], x)[1]["label"] != (x[1] > x[0]) for x in grid])
        assert variant.parts["err"].key == pytest.approx(counted, abs=0.005)
        strips = next(k for k in itertools.count(1) if 1 / (4 * k) <= variant.show["target"])
        assert_right(variant, n_leaves=2 * strips)


def test_regression_keys_match_scipy_and_scikit_learn():
    for variant in variants("gaussian_leaf"):
        mean, deviation = stats.norm.fit(t := variant.show["t"])
        assert_right(variant, mu=mean, s2=deviation**2, ll=stats.norm.logpdf(t, mean, deviation).sum())
    for variant in variants("regression_split"):
        x, t = variant.show["x"][:, None], variant.show["t"]
        model = DecisionTreeRegressor(max_depth=1).fit(x, t)
        fitted = model.predict(x)
        assert_right(variant, cut=f"x <= {model.tree_.threshold[0]}", mu=fitted[[0, -1]], q_1=((t - fitted) ** 2).sum())


def prunings(tree, cost):
    """(total cost, leaves) of every subtree."""
    below = itertools.product(prunings(tree["left"], cost), prunings(tree["right"], cost)) if "left" in tree else []
    return [(cost(tree), 1), *((a[0] + b[0], a[1] + b[1]) for a, b in below)]


def test_pruning_keys_match_a_search_over_all_subtrees():
    for variant in variants("tree_cost"):
        subtrees = prunings(variant.show["tree"], lambda node: node["value"])
        cost, leaves = min((q + variant.show["penalty"] * n, n) for q, n in subtrees)
        assert_right(variant, c_min=cost, n_min=leaves)
    for variant in variants("first_link_to_cut"):
        subtrees = prunings(variant.show["tree"], lambda node: min(node["counts"]))
        sizes = [min((12 * q + twelfths * n, n) for q, n in subtrees)[1] for twelfths in range(600)]
        first, second = (np.flatnonzero(np.diff(sizes))[:2] + 1) / 12
        assert variant.parts["g"].key.min() == pytest.approx(first)
        assert_right(variant, lambda_2=second)


def test_the_range_of_penalties_selects_the_tree_that_validates_best():
    for variant in variants("penalty_by_validation"):
        sizes, costs, errors = (np.array(variant.show[name]) for name in ("sizes", "costs", "errors"))
        (best,), (low, high) = np.flatnonzero(errors == errors.min()), variant.parts["lambdas"].key
        chosen = [(costs + penalty * sizes).argmin() for penalty in (low - 1e-6, low + 1e-6, high - 1e-6, high + 1e-6)]
        assert chosen == [best - 1, best, best, best + 1]
        assert_right(variant, n_val=sizes[best], n_lambda=sizes[(costs + variant.show["penalty"] * sizes).argmin()])


FILES = ["information", "impurity", "trees", "regression_trees", "tree_limits", "pruning", "penguins"]
IDS = [id for name in FILES for id in tomllib.loads((SHIPPED / "typed" / f"{name}.toml").read_text("utf-8"))]
WILD = [0, 0, 1, -1, 0.5, 2, 3, 100, 1e-300, 3e304, 1e308, -1e308]


@pytest.mark.parametrize("id", IDS)
def test_wild_earlier_answers_are_marked_without_a_fault(id):
    rng, variant = np.random.default_rng(0), CATALOGUE.get(id).variant(b"wild")

    def wild(form):
        numbers = "; ".join(map(str, rng.choice(WILD, form.get("length", 1))))
        if "options" not in form:
            return numbers
        option = rng.choice(list(form["options"]))
        return option if form["kind"] == "choice" else f"{option} <= {numbers}"

    for _ in range(40):
        marked = variant.mark({name: wild(form) for name, form in variant.forms().items()})
        assert "unreadable" not in {mark.verdict for mark in marked}
        assert variant.share(marked) < 1
