"""Loads documents through the real actions."""

import json

import tomli_w

from console.actions import config, evidence


def apply(**tables):
    return config.apply("test", tomli_w.dumps(tables).encode())


def import_scores(*scores, published=False):
    return evidence.import_scores("test", json.dumps({"scores": scores}).encode(), published)
