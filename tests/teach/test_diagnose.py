import numpy as np
import pytest

import autograd as ag
import nn
from autograd import Value, diagnose

rng = np.random.default_rng(0)
X, LABELS = rng.normal(size=(64, 10)).astype(np.float32), rng.integers(0, 3, 64)


def network(activation, depth, std=None):
    sizes = [10, *[32] * depth]
    net = nn.Sequential(
        *(part for n in sizes[:-1] for part in (nn.Linear(n, 32), activation())), nn.Linear(32, 3)
    )
    for name, parameter in net.named_parameters():
        if std is not None and name.endswith("weight"):
            nn.init.normal_(parameter, std=std)
    return net


def loss_of(net, inputs=X):
    return nn.CrossEntropyLoss()(net(inputs), LABELS[: len(inputs)])


def kinds(diagnosis):
    return [finding.kind for finding in diagnosis.findings]


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh, nn.Sigmoid, nn.ELU])
@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("samples", [1, 64])
def test_a_fresh_network_gets_no_finding(activation, depth, samples):
    diagnosis = diagnose(loss_of(network(activation, depth), X[:samples]))
    assert diagnosis.findings == []
    assert "No problem found" in str(diagnosis)


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh, nn.Sigmoid])
@pytest.mark.parametrize("criterion", [nn.MSELoss, nn.BCELoss])
def test_a_network_that_learns_xor_never_gets_one(activation, criterion):
    inputs, targets = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0], [1], [1], [0]])
    net = nn.Sequential(nn.Linear(2, 8), activation(), nn.Linear(8, 1), nn.Sigmoid())
    optimizer = nn.optim.Adam(net.parameters(), lr=0.05)
    for step in range(401):
        loss = criterion()(net(inputs), targets)
        assert step % 100 or diagnose(loss).findings == []
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert loss.item() < 0.01


def test_layers_are_listed_in_order_and_gradients_left_alone():
    net = network(nn.Tanh, 2)
    loss = loss_of(net)
    layers = diagnose(loss).layers
    assert all(parameter.raw_grad is None for parameter in net.parameters())
    loss.backward()
    assert [layer.name for layer in layers] == ["0 (Linear)", "2 (Linear)", "4 (Linear)"]
    expected = [np.linalg.norm([*net[i].weight.grad.flat, *net[i].bias.grad]) for i in (0, 2, 4)]
    assert [layer.norm for layer in layers] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("activation", [nn.Tanh, nn.Sigmoid])
def test_saturated_layers_are_named(activation):
    findings = diagnose(loss_of(network(activation, 2, std=5))).findings
    name = activation.__name__
    assert [x[:2] for x in findings] == [("saturated", f"Layer {i} ({name})") for i in (1, 3)]


def test_a_saturated_unit_is_named():
    s = Value(-20.0)
    z = s.sigmoid()
    (finding,) = diagnose((z - 1) ** 2).findings
    assert finding[:2] == ("saturated", "z = sigmoid(s)")
    assert diagnose(nn.BCELoss()(z, 1.0)).findings == []  # its gradient is z − 1


@pytest.mark.parametrize("units", [32, 16])
def test_dead_relus_are_counted(units):
    net = network(nn.ReLU, 2)
    net[0].bias.data[:units] = -100
    finding = diagnose(loss_of(net)).findings[0]
    assert finding[:2] == ("dead", "Layer 1 (ReLU)")
    assert f"{units} of 32" in finding.message


def test_scalar_networks_are_judged_by_layer():
    net = nn.scalar.MLP(2, [8, 8, 1])

    def hinge():
        return sum((1 + net(x)).relu() for x in X[:10, :2].tolist())

    assert diagnose(hinge()).findings == []
    assert len(diagnose(hinge()).layers) == 3
    for neuron in net.layers[1].neurons:
        neuron.b.data = -100.0
    (finding,) = diagnose(hinge()).findings
    assert "layers.1" in finding.where
    assert "8 of 8" in finding.message


def test_the_op_that_first_made_a_nan_is_named():
    x = Value([1.0, -1.0])
    bad = x.log()
    (finding,) = diagnose((bad * 2).tanh().sum()).findings
    assert finding[:2] == ("nan", "bad = log(x)")
    assert "forward" in finding.message


def test_a_nan_is_traced_to_the_overflow_behind_it():
    x = Value(1000.0)
    e = x.exp()
    (finding,) = diagnose(e / (1 + e)).findings
    assert finding[:2] == ("nan", "e = exp(x)")
    assert "∞/∞" in finding.message


def test_an_infinite_derivative_is_found_in_the_backward_pass():
    w = Value([0.0, 1.0])
    square = w * w
    (finding,) = diagnose(square.sqrt().sum()).findings
    assert finding[:2] == ("infinite", "sqrt(square)")
    assert "backward" in finding.message


def test_finite_contributions_can_overflow_in_their_sum():
    w = Value(1e-308)
    assert diagnose(w * 1e308 + w * 1e308).findings[0][:2] == ("infinite", "w")


def test_a_nan_in_the_data_or_in_a_weight_is_named():
    net, dirty = network(nn.Tanh, 1), X.copy()
    dirty[3, 2] = np.nan
    assert "the data dirty" in diagnose(loss_of(net, dirty)).findings[0].message
    net[2].weight.data[0, 0] = np.nan
    assert diagnose(loss_of(net)).findings[0][:2] == ("nan", "2.weight")


def test_an_infinity_that_nothing_feels_is_no_finding():
    x = Value([-1.0, 4.0])
    assert diagnose(ag.where(x > 0, x.sqrt(), 2 * x).sum()).findings == []
    assert diagnose(-(x + np.array([0, -np.inf])).logsumexp()).findings == []


def test_parameters_that_the_loss_never_reaches():
    class Forgetful(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.spare, self.last = nn.Linear(10, 4), nn.Linear(4, 4), nn.Linear(4, 3)

        def forward(self, x):
            return self.last(self.first(x).detach())

    (finding,) = diagnose(loss_of(Forgetful())).findings
    assert finding[:2] == ("unreached", "first.weight, first.bias, spare.weight, spare.bias")
    w, unused, frozen = Value(1.0), Value(1.0), Value(1.0, requires_grad=False)
    assert diagnose(w * w, [w, unused, frozen]).findings[0].where == "unused"
    assert kinds(diagnose(frozen * 2)) == ["unreached"]


def test_a_vanishing_gradient_is_blamed_on_its_factor():
    (finding,) = diagnose(loss_of(network(nn.Sigmoid, 10))).findings
    assert finding[:2] == ("vanishing", "0 (Linear)")
    assert "sigmoid, met 10 times" in finding.message
    assert "linear, met" in diagnose(loss_of(network(nn.Tanh, 6, std=0.01))).findings[0].message


def test_a_huge_gradient_is_blamed_on_its_factor():
    (finding,) = diagnose(loss_of(network(nn.ReLU, 10, std=1))).findings
    assert finding.kind == "exploding"
    assert "linear, met" in finding.message
    p = Value(1e-7)
    assert "log(p), which multiplies it by 1e7" in diagnose(p.log()).findings[0].message


def test_a_gradient_of_exactly_zero_is_blamed_on_its_op():
    assert kinds(diagnose(loss_of(network(nn.Tanh, 2, std=0)))) == ["blocked"]
    x = Value(2.0)
    assert diagnose(x.sign() * 3).findings[0][:2] == ("blocked", "sign(x)")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((1.0,), "takes a Value"), ((Value([1, 2]),), "single"), ((Value(1.0), "net"), "module")],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ag.GradwalkError, match=cause):
        diagnose(*arguments)


def test_a_layers_position_does_not_read_as_a_number():
    net = nn.MLP(2, [2] * 10, "sigmoid")
    report = diagnose(net(np.ones((4, 2))).mean())
    assert "vanishes: at layer 0 (Linear)" in report.findings[0].message
