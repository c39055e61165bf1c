from xml.etree import ElementTree

import pytest

from benchmarks.locomo import Conversation, Question
from benchmarks.peers.chart import LONGEST_BAR, chart
from benchmarks.peers.child import PeerFailed
from benchmarks.peers.entrants import ENTRANTS
from benchmarks.peers.figures import (
    INGEST_RIVALS,
    LATENCY_RIVALS,
    LEAST_RECALL,
    Figures,
    evidence_recall,
    latencies,
    report,
    targets,
)
from benchmarks.peers.trial import Answer


def conversation(texts, *evidence):
    memories = {str(n): {"content": text} for n, text in enumerate(texts)}
    return Conversation("talk", memories, [Question("?", 1, frozenset(turns)) for turns in evidence])


def answers(*texts):
    return [Answer(list(each), 0.01) for each in texts]


def figures(key, *, recall=0.8, p50=10, p95=20, ingest=100):
    return Figures(key, key, recall, p50, p95, ingest, results=10, misses=0)


def test_recall_is_the_mean_share_of_evidence_over_all_questions():
    talks = [conversation("abc", "01", "2"), conversation(["d\ne"], "0")]

    assert evidence_recall(talks, answers("ac", "", ["d e"])) == pytest.approx((0.5 + 0 + 1) / 3)


def test_an_eleventh_result_does_not_count():
    assert evidence_recall([conversation("kabcdefghij", "0")], answers("abcdefghijk")) == 0


def test_a_turn_of_another_conversation_fails_the_system():
    with pytest.raises(PeerFailed, match="no turn of the conversation: 'b'"):
        evidence_recall([conversation("a", "0"), conversation("b", "0")], answers("ab", "b"))


def test_latencies_are_in_milliseconds():
    assert latencies([Answer([], n / 1000) for n in range(101)]) == pytest.approx((50, 95))


def test_each_target_is_met_at_its_bound_and_missed_beyond():
    measured = [figures("rollbook", recall=0.78, ingest=125), figures("mem0"), figures("langgraph-exact", p95=19)]

    assert {target.name: target.met for target in targets(measured)} == {
        "rollbook: recall@10": False,
        "rollbook: p50 over langgraph-exact": True,
        "rollbook: p95 over langgraph-exact": False,
        "rollbook: ingest over langgraph-exact": True,
    }
    assert report(measured).count("missed") == 2


def test_peers_alone_have_no_targets():
    assert "Target" not in report([figures("mem0"), figures("hindsight")])


def test_targets_name_systems_that_run():
    assert {*LEAST_RECALL, *LATENCY_RIVALS, *INGEST_RIVALS} <= {entrant.key for entrant in ENTRANTS}


def test_bars_are_in_proportion_and_labels_stay_text():
    drawing = ElementTree.fromstring(chart([figures("rollbook", ingest=50), figures("<b> & co", ingest=200)], "a < b"))

    ours, theirs = (float(bar.get("width")) for bar in drawing.findall("{*}rect")[-2:])
    assert (ours, theirs) == (LONGEST_BAR / 4, LONGEST_BAR)
    assert {"<b> & co", "a < b", "10 / 20"} <= {text.text for text in drawing.findall("{*}text")}
