"""Information, impurity and likelihood with NumPy vectors."""

import numpy as np


def surprise(probability, base):
    return -np.log(probability) / np.log(base)


def entropy(counts):
    p = counts[counts > 0] / counts.sum()
    return -np.sum(p * np.log(p))


def joint_entropy(joint):
    return -np.nansum(joint * np.log(joint))


def conditional_entropy(joint):
    return -np.nansum(joint * np.log(joint / joint.sum(axis=1, keepdims=True)))


def mutual_information(joint):
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    seen = joint > 0
    return joint[seen] @ np.log(joint[seen] / independent[seen])


def kl_divergence(p, q):
    return np.where(p > 0, p * (np.log(p) - np.log(q)), 0.0).sum()


def gini(counts):
    p = counts / counts.sum()
    return np.sum(p * (1 - p))


def misclassification_rate(counts):
    return (counts.sum() - counts.max()) / counts.sum()


def weighted_gini(left, right):
    table = np.stack([left, right])
    sizes = table.sum(axis=1)
    return 1 - np.sum((table**2).sum(axis=1) / sizes) / sizes.sum()


def information_gain(left, right):
    return entropy(left + right) - np.average([entropy(left), entropy(right)], weights=[left.sum(), right.sum()])


def sum_of_squares(values):
    return np.var(values) * values.size


def categorical_log_likelihood(counts, probabilities):
    return counts[counts > 0] @ np.log(probabilities[counts > 0])


def gaussian_log_likelihood(values, mean, variance):
    return -0.5 * (values.size * np.log(2 * np.pi * variance) + np.sum((values - mean) ** 2) / variance)
