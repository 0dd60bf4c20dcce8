"""Information, impurity and likelihood in plain Python loops."""

import math


def surprise(probability, base):
    return -math.log(probability, base)


def entropy(counts):
    total = sum(counts)
    result = 0.0
    for count in counts:
        if count > 0:
            result -= count / total * math.log(count / total)
    return result


def joint_entropy(joint):
    result = 0.0
    for row in joint:
        for p in row:
            if p > 0:
                result -= p * math.log(p)
    return result


def conditional_entropy(joint):
    result = 0.0
    for row in joint:
        for p in row:
            if p > 0:
                result -= p * math.log(p / sum(row))
    return result


def mutual_information(joint):
    result = 0.0
    for i in range(len(joint)):
        for j in range(len(joint[0])):
            if joint[i][j] > 0:
                px = sum(joint[i])
                py = sum(row[j] for row in joint)
                result += joint[i][j] * math.log(joint[i][j] / (px * py))
    return result


def kl_divergence(p, q):
    result = 0.0
    for k in range(len(p)):
        if p[k] > 0:
            result += p[k] * math.log(p[k] / q[k])
    return result


def gini(counts):
    result = 1.0
    for count in counts:
        result -= (count / sum(counts)) ** 2
    return result


def misclassification_rate(counts):
    return 1 - max(counts) / sum(counts)


def weighted_gini(left, right):
    n = sum(left) + sum(right)
    return sum(left) / n * gini(left) + sum(right) / n * gini(right)


def information_gain(left, right):
    parent = [left[k] + right[k] for k in range(len(left))]
    n = sum(parent)
    return entropy(parent) - sum(left) / n * entropy(left) - sum(right) / n * entropy(right)


def sum_of_squares(values):
    mean = sum(values) / len(values)
    result = 0.0
    for value in values:
        result += (value - mean) ** 2
    return result


def categorical_log_likelihood(counts, probabilities):
    result = 0.0
    for k in range(len(counts)):
        if counts[k] != 0:
            result += counts[k] * math.log(probabilities[k])
    return result


def gaussian_log_likelihood(values, mean, variance):
    result = 0.0
    for value in values:
        result += -0.5 * math.log(2 * math.pi * variance) - (value - mean) ** 2 / (2 * variance)
    return result
