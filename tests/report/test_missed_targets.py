"""A sampler that falls short says which target it missed."""

import brute_force
import pytest

import bnrobust


@pytest.fixture
def short_run(write, monkeypatch, tmp_path):
    """Audits with one target out of reach, and gives the result and all that it says."""

    def run(target, value, kind, prior):
        for module in ("mcmc.driver", "sampled", "base"):
            monkeypatch.setattr(f"bnrobust.posterior.{module}.{target}", value, raising=False)
        monkeypatch.setattr("bnrobust.posterior.mcmc.driver.Run._extend", lambda *_: None)
        network = write("tiny.bif", brute_force.NETWORK)
        result = bnrobust.audit(network, brute_force.records(kind), functioning=prior)
        result.write(tmp_path / "r.md")
        texts = str(result), (tmp_path / "r.md").read_text(encoding="utf-8"), result.network.reason
        return result, [" ".join(text.split()) for text in texts]

    return run


def test_imprecise_chains_are_not_called_unconverged(short_run):
    result, texts = short_run("MOST_ERROR", 1e-5, "gaps", "elicited:10")
    assert result.provenance.sampling.missed == {"error": 1e-5}
    for text in texts:
        assert "chains mixed, but the error of a mean is 0.00" in text
        assert "against a target of 1e-05" in text
        assert "no verdict on distance" in text
        assert "NOT converge" not in text


def test_too_few_draws_are_named_with_complete_records_too(short_run):
    result, texts = short_run("LEAST_ESS", 1e9, "complete", "logistic:0.7")
    assert result.matters is None
    assert result.network.given_finding.worst is None
    for text in texts:
        assert "did NOT converge: the effective draws are" in text
        assert "distances are withheld" in text


def test_chains_that_did_not_mix_rank_and_blame_no_row(write, monkeypatch):
    monkeypatch.setattr("bnrobust.posterior.mcmc.driver.LEAST_ESS", 1e9)
    monkeypatch.setattr("bnrobust.posterior.base.LEAST_ESS", 1e9)
    monkeypatch.setattr("bnrobust.posterior.mcmc.driver.Run._extend", lambda *_: None)
    network = write("tiny.bif", brute_force.NETWORK)
    records = brute_force.records("complete")
    result = bnrobust.audit(network, records, functioning="logistic:1", queries=[brute_force.QUERY])
    assert not result.queries[0].rows
    assert "Where most?" not in str(result)
    assert "did NOT converge" in result.to_html()
