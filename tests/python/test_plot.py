from dataclasses import replace
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest

import jointdiag as jd


@pytest.fixture
def ax():
    yield plt.subplots()[1]
    plt.close("all")


@pytest.fixture(scope="module")
def matrices():
    return jd.simulate.matrix_set(4, 10)[0]


@pytest.fixture(scope="module")
def separation():
    return jd.separate(jd.simulate.mixture(jd.simulate.sources("qpsk", 2, 500))[0])


def test_constellation_draws_each_source(ax, separation):
    assert jd.plot.constellation(separation, ax) is ax
    np.testing.assert_array_equal(
        [line.get_xydata() @ [1, 1j] for line in ax.lines], separation.sources
    )


def test_sources_keep_a_lone_spike_of_a_long_record(ax):
    signals = np.zeros((2, 100_000))
    signals[1, 54_321] = 1e-300
    assert jd.plot.sources(signals, ax, sampling_rate=1000, labels=["flat", "spike"]) is ax
    times, heights = ax.lines[1].get_data()
    assert len(times) <= 4000
    assert times[heights.argmax()] == pytest.approx(54.321, abs=0.05)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["flat", "spike"]


def test_convergence_draws_each_history(ax, matrices):
    results = [jd.diagonalize(matrices, method=method) for method in ("aluja", "luj1d")]
    assert jd.plot.convergence(results, ax) is ax
    for line, result in zip(ax.lines, results, strict=True):
        assert line.get_label() == result.method
        np.testing.assert_array_equal(line.get_ydata(), result.history)
    assert ax.get_yscale() == "log"


@pytest.mark.parametrize("solve", [jd.diagonalize, jd.diagonalize_two_sided])
def test_matrix_set_is_diagonal_after(ax, matrices, solve):
    assert jd.plot.matrix_set(matrices, solve(matrices), ax) is ax
    before, after = (image.get_array() for image in ax.images)
    assert before.min() > -40
    np.testing.assert_array_equal(after > -80, np.eye(4))


def test_cp_factors_get_a_panel_per_mode(ax):
    model = jd.cpd(jd.simulate.tensor_set(2, 1, shape=(3, 4, 5), is_complex=False)[0][0], 2)
    for panel, factor in zip(jd.plot.cp_factors(model), model.factors, strict=True):
        np.testing.assert_array_equal([line.get_ydata() for line in panel.lines], factor.T)
    assert jd.plot.cp_factors(tuple(model), ax, modes=[2]) is ax
    with pytest.raises(ValueError, match="one axes per mode"):
        jd.plot.cp_factors(model, ax)


def test_what_cannot_be_drawn_is_named(ax, matrices, separation):
    with pytest.raises(ValueError, match="not finite"):
        jd.plot.constellation([1j, np.nan], ax)
    with pytest.raises(ValueError, match="batch"):
        jd.plot.convergence(jd.diagonalize_batch(matrices[None]), ax)
    with pytest.raises(TypeError, match="must come from diagonalize"):
        jd.plot.matrix_set(matrices, separation, ax)


def test_html_is_well_formed_and_escapes_its_notes(separation):
    result = replace(separation, notes=("a <b> & c",), history=np.array([1, 1e-3, 0]))
    table = ElementTree.fromstring(result._repr_html_())
    rows = {row[0].text: "".join(row[1].itertext()) for row in table.iter("tr")}
    assert (rows["unmixing"], rows["notes"]) == ("<2x2>", "a <b> & c")
    points = table.find(".//polyline").get("points").split()
    depths = [float(point.split(",")[1]) for point in points]
    assert depths[0] < depths[1] < depths[2]
