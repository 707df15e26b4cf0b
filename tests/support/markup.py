"""Reading a page in a test."""

import json

from bs4 import BeautifulSoup


def soup(response):
    assert response.status_code == 200, response.text
    return BeautifulSoup(response.text, "html.parser")


def words(node):
    return " ".join(node.get_text(" ").split())


def chart_rows(page, name):
    return json.loads(page.select_one(f'[data-chart="{name}"] script').string)["datasets"]["rows"]
