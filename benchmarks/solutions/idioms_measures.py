"""Information, impurity and likelihood by other habits: identities, fractions, epsilons, prints, changed arguments."""

import math
import statistics
from fractions import Fraction

import numpy as np
import pandas as pd


def surprise(probability, base):
    print("surprise of", probability)
    return math.log2(1 / probability) / math.log2(base)


def entropy(counts):
    p = np.asarray(counts) / np.sum(counts)
    return -(p * np.log(p + 1e-12)).sum()


def joint_entropy(joint):
    joint[joint == 0] = 1
    return -(joint * np.log(joint)).sum().item()


def conditional_entropy(joint):
    return sum(row.sum() * entropy(row) for row in joint if row.any())


def mutual_information(joint):
    return entropy(joint.sum(axis=0)) - conditional_entropy(joint)


def kl_divergence(p, q):
    return math.fsum(a * math.log(a / b) for a, b in zip(p, q, strict=True) if a)


def gini(counts):
    return 1 - sum(Fraction(int(count), int(sum(counts))) ** 2 for count in counts)


def misclassification_rate(counts):
    counts.sort()
    return np.asarray(counts[:-1].sum() / counts.sum())


def weighted_gini(left, right):
    return float(sum(int(sum(child)) * gini(child) for child in (left, right)) / int(sum(left) + sum(right)))


def information_gain(left, right):
    table = np.array([left, right])
    return mutual_information(table / table.sum())


def sum_of_squares(values):
    return sum(value * value for value in values) - len(values) * statistics.fmean(values) ** 2


def categorical_log_likelihood(counts, probabilities):
    return pd.Series(counts * np.log(probabilities)).sum()


def gaussian_log_likelihood(values, mean, variance):
    deviation = variance**0.5
    values -= mean
    values /= deviation
    return sum(-z * z / 2 - math.log(deviation * math.sqrt(math.tau)) for z in values)
