"""Read the printed equations back, and work them in decimals with a calculator of our own."""

import ast
import operator
import re
from decimal import Decimal
from itertools import pairwise

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textbook import NAMES, Example

import autograd as ag
from autograd import Value, explain
from autograd.errors import DataError
from autograd.view import LEVELS
from nn.functional import mse_loss
from nn.scalar import MLP

mp = mpmath.mp.clone()
mp.dps = 60
FUNCTIONS = {
    **{name: getattr(mp, name) for name in ["sin", "cos", "tan", "exp", "log", "sqrt", "tanh"]},
    "sign": mp.sign,
    "floor": mp.floor,
    "arctan": mp.atan,
    "abs": abs,
    "maximum": max,
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "relu": lambda x: max(x, 0),
    "step": lambda x, y: (mp.sign(x - y) + 1) / 2,
    "mse_loss": lambda x, y: (x - y) ** 2,
    "steep": lambda x: x**9,
}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.Gt: operator.gt,
}
AS_PYTHON = {"−": "-", "×": "*", "·": "*", "²": "**2", "³": "**3", "^": "**", "[": "(", "]": ")"}
NUMBER = r"−?\d+(?:\.\d+)?(?:e−?\d+)?"


def calculate(printed):
    """The value of some arithmetic, or None if it has a name in it."""
    source = re.sub(r"\|([^|]+)\|", r"abs(\1)", printed).translate(str.maketrans(AS_PYTHON))

    def value(node):
        match node:
            case ast.Constant():
                return mp.mpf(ast.get_source_segment(source, node))
            case ast.UnaryOp(ast.USub(), x):
                return -value(x)
            case ast.BinOp(x, sign, y) | ast.Compare(x, [sign], [y]):
                result = OPERATORS[type(sign)](value(x), value(y))
                cancels = type(sign) in (ast.Add, ast.Sub) and abs(result) < 1e-50 * abs(value(x))
                return 0 * result if cancels else result  # mpmath is binary too
            case ast.Call(ast.Name(name), arguments):
                return FUNCTIONS[name](*map(value, arguments))
        raise KeyError(node)

    try:
        return value(ast.parse(source, mode="eval").body)
    except (KeyError, SyntaxError):
        return None


def stages(side, following):
    """What is worked out between two sides: in `2 × (1 + 2) × 5 = 6 × 5`, 2 × (1 + 2) = 6."""
    call = re.compile(r"(\w+)\((.*)\)")
    outer, inner = call.fullmatch(side), call.fullmatch(following)
    if outer and inner and outer[1] == inner[1]:
        before, after = outer[2], inner[2]
    else:
        before, after = side.split(" × "), following.split(" × ")
        for factor in after[:]:  # these are only carried over
            if len(after) > 1 and (same := [x for x in before if is_same_number(x, factor)]):
                before.remove(same[0])
                after.remove(factor)
        before, after = " × ".join(before), " × ".join(after).strip("()")
    if re.fullmatch(NUMBER, after) and (worked := calculate(before)) is not None:
        yield before, worked, "=", after


def is_same_number(a, b):
    a, b = (x.strip("()") for x in (a, b))
    are_numbers = re.fullmatch(NUMBER, a) and re.fullmatch(NUMBER, b)
    return a == b or (are_numbers and rounds_to(calculate(a), b))


def equations(text):
    """Each side that is arithmetic, with a sign and a number that it is said to give."""
    for line in text.splitlines():
        for clause in re.split(r"^ *\d+\.  |: |│|, (?![^()]*\))| so far|\. |\.$", line):
            *sides, sign, result = ["", "", *re.split(r" (\+=|=|≈|←) ", clause.strip())]
            if re.fullmatch(NUMBER, result):
                worked = {side: x for side in sides[2::2] if (x := calculate(side)) is not None}
                yield from ((side, x, sign, result) for side, x in worked.items())
                for side, following in pairwise(worked):
                    yield from stages(side, following)


def rounds_to(worked, result):
    """A tie may go either way, and a short result such as 0.5 stands for 0.500."""
    printed = Decimal(result.replace("−", "-"))
    if not printed:
        return worked == 0
    place = min(printed.as_tuple().exponent, printed.adjusted() - 2)
    return abs(worked - mp.mpf(str(printed))) <= mp.mpf(10) ** place * (0.5 + mp.mpf(1e-30))


def largest_angle(side):
    """A sine turns the rounding error of a large angle into an error as large."""
    starts = [call.end() for call in re.finditer(r"(?:sin|cos|tan)(?=\()", side)]
    ends = [i + 1 for i, character in enumerate(side) if character == ")"]
    angles = [calculate(side[i:j]) for i in starts for j in ends if j > i]
    return max((abs(x) for x in angles if x is not None), default=0)


def false_equations(text, epsilon=2e-16):
    for side, worked, sign, result in equations(text):
        printed = calculate(result)
        error = abs(worked - printed)
        largest = max(abs(float(x.replace("−", "-"))) for x in re.findall(NUMBER, side))
        if sign == "≈":  # only the last digits that a float holds may be blamed
            scale = max(100 * max(largest, 1) ** 2, 10 * largest_angle(side))
            allowed = epsilon * scale * max(1, abs(worked))
            is_true = "rounding error" in text and (error < allowed or rounds_to(worked, result))
            is_true |= "magnifies" in text and bool(re.search("sin|cos|log", side))
        else:
            is_true = rounds_to(worked, result) if printed else error <= 1e-15 * largest
        if not is_true:
            yield f"{side} {sign} {result}"


@pytest.mark.parametrize(
    "equation",
    [
        "sigmoid(1.22) = 0.773",
        "sigmoid(0.4 × 0.59 + 0.87) = sigmoid(1.107) = 0.752",
        "0.773 × (1 − 0.773) × 0.001 = 0.1754 × 0.001 = 0.000175",
    ],
)
def test_the_calculator_finds_an_error_of_one_in_a_last_digit(equation):
    assert list(false_equations(f"1.  y = {equation}"))


def test_the_calculator_finds_false_equations():
    text = "1.  v = z − t = 1.8e3 − 1.8e3 = 5\n  a: 1 − 0.987² = 0.0266\n2.  y = 3 × 0.333 = 1\n"
    text += "3.  u = 2 × 3 ≈ 7\n rounding error\n4.  maximum(1, 2) = 1, new w = 1 − 2 = 1"
    assert len(list(false_equations(text))) == 5


steep = ag.Elementwise("steep", lambda x: x**9, lambda out, x: 9 * x**8)
IN_OPS = [
    *(ag.tanh, ag.sigmoid, ag.relu, ag.sin, ag.cos, ag.softplus, ag.arctan, ag.abs, ag.floor),
    lambda x: -x,
    lambda x: x**2,
    lambda x: 1 - x,
    lambda x: x / 3 + 1005,
    lambda x: (x * x + 1).log(),
    lambda x: (x * x + 0.1) ** -0.5,
    lambda x: (20 * x.sin()).exp(),
]
UNARY = [*IN_OPS, lambda x: steep(x.tanh() + 2)]
BINARY = [
    *(ag.add, ag.subtract, ag.multiply, ag.maximum, mse_loss),
    lambda x, y: x / (y * y + 1),
    lambda x, y: (x + y) - x,
    lambda x, y: x * 1.001 - x + y,
    lambda x, y: x * y + y * x + x,
]


def random_graph(seed, dtype=float):
    rng = np.random.default_rng(seed)
    scale = 10.0 ** rng.integers(-6, 7)
    nodes = []
    for name in "abc":
        size = scale if rng.random() < 0.7 else 10.0 ** rng.integers(-6, 7)
        typed = f"{rng.uniform(-2, 2) * size:.{rng.choice([1, 2, 4, 7, 17])}g}"
        nodes.append(Value(dtype(typed), label=name))
    for n in range(rng.integers(2, 7)):
        if rng.random() < 0.6:
            node = rng.choice(BINARY)(nodes[-1], nodes[rng.integers(len(nodes))])
        else:
            node = rng.choice(UNARY)(nodes[-1])
        node.label = f"n{n}" if rng.random() < 0.5 else None
        nodes.append(node)
    return nodes[-1] * nodes[0]


def check_random_graph(seed, level, mode, digits, dtype):
    extras = {"lr": 0.01, "paths": "a"} if mode == "reverse" else {"wrt": "a"}
    result = random_graph(seed, dtype)
    text = explain(result, level=level, mode=mode, digits=digits, **extras).text()
    assert not list(false_equations(text, float(np.finfo(dtype).eps)))
    return len(list(equations(text)))


OPTIONS = (
    st.integers(0, 2**32),
    st.sampled_from([None, *LEVELS]),
    st.sampled_from(["reverse", "forward"]),
    st.sampled_from([None, None, None, 1, 4, 9]),
    st.sampled_from([float, float, np.float32]),
)


@settings(max_examples=80)
@given(st.tuples(*OPTIONS))
def test_no_printed_equation_of_a_random_graph_is_false(options):
    check_random_graph(*options)


def test_a_large_angle_in_float32_is_only_said_to_be_near():
    check_random_graph(12, None, "reverse", None, np.float32)


@pytest.mark.slow
@settings(max_examples=2000)
@given(st.tuples(*OPTIONS))
def test_nor_is_one_of_many_more(options):
    check_random_graph(*options)


@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_the_calculator_does_read_the_equations_of_random_graphs(mode):
    assert sum(check_random_graph(seed, "op", mode, None, float) for seed in range(5)) > 40


@pytest.mark.parametrize("level", [None, *LEVELS])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_no_printed_equation_of_a_network_is_false(level, scale):
    ag.manual_seed(0)
    loss = (MLP(2, [2, 1])([1.25 * scale, -scale / 3]) - scale) ** 2
    text = explain(loss, level=level, lr=0.1).text()
    assert list(equations(text)) or level in ("layer", "model", "neuron")
    assert not list(false_equations(text))


@pytest.mark.parametrize("name", NAMES)
def test_the_textbook_examples_add_up(name):
    text = Example(name).explain(lr=0.5).text()
    assert "≈" not in text and not list(false_equations(text))


def squared_error(*numbers, dtype=float):
    w, x, b, t = (Value(dtype(number)) for number in numbers)
    z = w * x + b
    return explain((z - t) ** 2, level="op").text()


def test_a_subtraction_that_cancels_gets_the_digits_that_it_needs():
    assert "1805 − 1800 = 5\n" in squared_error(150, 12, 5, 1800)
    assert "0.3333333 − 0.3333 = 3.33e−5\n" in squared_error(1 / 3, 1, 0, 0.3333)


def test_a_long_result_keeps_only_the_digits_that_a_large_angle_bears_out():
    for angle in np.random.default_rng(0).uniform(31000, 32000, 20):
        y = (20 * Value(angle, label="x").sin()).exp()
        assert not list(false_equations(explain(y, level="named", digits=9).text()))


def test_a_function_that_magnifies_a_rounding_error_is_not_said_to_be_equal():
    x = Value(1.25e-8)  # log(x² + 1) is 1.56e−16, but the float after 1 is 1 + 2.22e−16
    text = explain((x * x + 1).log(), level="named").text()
    assert "+ 1) ≈ 2.22e−16" in text and "magnifies" in text
    assert "log(1) = 0" in explain(Value(1.0).log()).text()


def test_a_tie_is_settled_by_another_digit():
    assert "246913/2 = 123456.5" in explain(Value(246913.0) / 2).text()
    assert "106292.5 + 20000 = 126292.5" in squared_error(1250.5, 85, 20000, 0)


@pytest.mark.parametrize("is_random", [True, False])
def test_an_op_that_does_not_repeat_itself_is_not_blamed_on_rounding(is_random):
    rng, offset = np.random.default_rng(0), [1.0]
    shaky = ag.Elementwise(
        f"shaky{is_random}", lambda x: x + offset[0] + is_random * rng.normal(), lambda out, x: 1
    )
    y = shaky(Value(2.0))
    offset[0] += not is_random
    text = explain(y).text()
    assert "≈" in text and "more than its operands" in text and "rounding" not in text


def test_a_rounding_error_is_called_one():
    text = squared_error(0.1, 2, 0.1, 0.3)
    assert "0.3 − 0.3 ≈ 5.55e−17\n" in text
    assert "give 0. The difference is a rounding error" in text


@pytest.mark.parametrize("level", ["op", "named"])
def test_a_sum_over_an_array_that_cancels_is_called_a_rounding_error(level):
    def remarks(result):
        steps = explain(result, level=level).steps
        return [step.phase for step in steps if "is a rounding error" in str(step)]

    x, b = Value([0.1, 0.2, -0.3]), Value(1.0)
    assert remarks(x.sum()) == ["forward"]
    shifted = Value([1.0, 0.0, 0.0]) + b
    assert remarks((shifted * x).sum()) == ["backward"]
    assert remarks((x * 1e-20 + b * 1e-20).sum()) == remarks((x + 50).sigmoid().sum()) == []


CANCELS = np.array([0.1, 0.2, -0.3])


@pytest.mark.parametrize("mode", ["reverse", "forward"])
@pytest.mark.parametrize("level", ["op", "named"])
@pytest.mark.parametrize(
    "function",
    [
        lambda b: (b * CANCELS).sum(),
        lambda b: (b * np.array([CANCELS, [1, 2, 3]])).sum(1)[0],
        lambda b: (np.tile(CANCELS, (20, 1)) @ (b * np.ones(3))).sum(),
        lambda b: ((Value(np.ones((3, 2))) + b) * np.outer(CANCELS, [1, 0])).sum(),
    ],
)
def test_so_is_every_such_sum_where_it_first_appears(function, level, mode):
    steps = explain(function(Value(1.0)), level=level, mode=mode).steps
    noisy = [step for step in steps if re.search(r"e−1[5-7]", step.text)]
    for kind in {step.kind for step in noisy} & {"operation", "tangent", "rule"}:
        assert "is a rounding error" in str(next(x for x in noisy if x.kind == kind))
    assert noisy


@pytest.mark.parametrize("dtype", [float, np.float32])
@pytest.mark.parametrize("typed", ["12.25", "1005", "1800", "0.1", "0.0005", "1234.567", "250000"])
def test_a_given_appears_as_typed_wherever_it_is_used(typed, dtype):
    w, x = Value(dtype(typed)), Value(dtype(3))
    text = explain(w * x + float(typed), level="op").text()
    for expected in (f"w = {typed},", f"= {typed} × 3 =", f"+ {typed} =", f"= 1 × {typed} ="):
        assert expected in text
    v = Value(np.array([typed, 2], dtype))
    assert f"v = [{typed}, 2]" in explain(v.sum()).text()


def test_digits_gives_the_numbers_of_the_books():
    text = Example("mazur").explain(lr=0.5, digits=9).text()
    for published in ["0.298371109\n", "0.082167041\n", "0.358916480\n", "0.149780716\n"]:
        assert published in text
    assert not list(false_equations(text))
    text = Example("baydin").explain(digits=3).text()
    assert "= 11.652\n" in text and "= 1.716" in text


@pytest.mark.parametrize("digits", [0, 16, 2.5, "3"])
def test_digits_is_a_small_whole_number(digits):
    with pytest.raises(DataError, match="from 1 to 15"):
        explain(Value(1.0) * 2, digits=digits)
