"""The limits on YAML."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from marl_ros.config import MOST_LEVELS, parse_yaml, read_yaml
from marl_ros.errors import InputError


def doubling(levels, first="[1, 1]", rest="[*a{0}, *a{0}]"):
    anchored = (f"&a{k + 1} {rest.format(k)}" for k in range(levels))
    return f"task: [&a0 {first}, {', '.join(anchored)}]"


EXCESSIVE = {
    "long": ("task: arm\n" + "#" * 10**6, "1,000,000 characters"),
    "aliases": (doubling(25), "aliases written out"),
    "aliases of a long text": (doubling(8, first="x" * 10**4), "aliases written out"),
    "merges": (doubling(25, "{x: 1}", "{{<<: [*a{0}, *a{0}]}}"), "aliases|deep"),
    "endless": ("task: &a [*a]", "aliases written out"),
    "deep": ("route: " + "[" * 40 + "]" * 40, "32 deep"),
    "too deep for the parser": ("route: " + "[" * 2000 + "]" * 2000, "32 deep|nesting depth"),
    "deep and never closed": ("route: " + "[" * 900_000, "32 deep|nesting depth"),
    "deep by aliases": (doubling(2000, rest="[*a{0}]"), "32 deep"),
}


@pytest.mark.parametrize("name", EXCESSIVE)
def test_yaml_past_a_limit_is_refused_before_it_is_built(tmp_path, monkeypatch, name):
    text, cause = EXCESSIVE[name]
    (tmp_path / "mine.yaml").write_text(text)
    monkeypatch.delattr(yaml, "load")
    with pytest.raises(InputError, match=f"mine.yaml: .*({cause})"):
        read_yaml(tmp_path / "mine.yaml")


def test_anchors_and_merges_within_the_limits_work():
    document = parse_yaml("a: &g {x: [1, 2]}\nb: {<<: *g, y: *g}", "text")
    assert document["b"] == {"x": [1, 2], "y": {"x": [1, 2]}}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 30), st.integers(1, 30), st.integers(0, 30))
def test_an_aliases_depth_counts_where_it_is_used(before, inner, around):
    def nested(levels, text):
        return "[" * levels + text + "]" * levels

    text = f"[{nested(before, '1')}, &a {nested(inner, '1')}, {nested(around, '*a')}]"
    if 1 + around + inner <= MOST_LEVELS:
        assert parse_yaml(text, "text") == yaml.safe_load(text)
    else:
        with pytest.raises(InputError, match="deep"):
            parse_yaml(text, "text")
