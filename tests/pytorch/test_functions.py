"""Each function, called in the ways that people call it, gives PyTorch's values and gradients."""
# ruff: noqa: E501

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from pytorch.comparing import assert_like_pytorch
from torch import nn

pytestmark = pytest.mark.peer

# x is (2, 3, 4) and m is (4, 4), both parameters. i is (2, 3) of the integers 0 to 3, an input.
EXPRESSIONS = """
x + 1, 2 - x, 2 * x, 1 / (x * x + 1), -x, +x, abs(x), x**2, 2**x, x % 0.7, x @ m
torch.add(x, m[0], alpha=2), x.sub(1), torch.mul(x, other=x), x.div(2), torch.pow(input=x, exponent=3)
x.sum() * (i + 1), i // 2, i % 2, i * i, -i, i / 2, i * 0.5, i.sum(1), (i > 1).sum(), i.float().mean()
x.sum(), torch.div(i - 2, 2, rounding_mode="trunc"), torch.div(i, 2, rounding_mode="floor"), i.cumsum(1)
x * ((x > 0) & ~(x > 1) | (x == 3)), torch.logical_not(x > 0), (x > 0).any(1), (x > 0).all()
x.exp(), x.abs().log(), x.abs().sqrt(), x.abs().rsqrt(), x.sin(), x.tanh().asin(), x.atan(), x.sign()
x.floor(), x.round(), x.square(), x.clamp(-0.5, 0.5), torch.clip(x, min=0), i.clamp(max=2), x.expm1()
torch.maximum(x, m[0]), torch.min(x, m[0]), x.max(), x.max(1), x.min(dim=-1, keepdim=True).values
x.max(np.int64(1)), x.norm(2, np.int64(1))
x.amax((0, 1)), x.argmax(), x.argmin(1), i.max(1).values, torch.max(x.relu(), 2)[0], i.amax(0)
x.sum((0, 2), keepdim=True), x.mean(axis=1), x.mean([1, 2]), x.prod(1), x.logsumexp(1), x.cumprod(1)
x.var(), x.std(1), x.var(-1, unbiased=False, keepdim=True), x.std(dim=0, correction=0), x.var(False)
x.norm(), m.norm(1), x.norm(dim=1), x.norm(2, (0, 2), True), torch.norm(x, p=3, dim=-1)
torch.linalg.norm(x, dim=1), torch.linalg.vector_norm(m), torch.linalg.norm(m)
x.sort(1), x.sort(descending=True), x.topk(2), x.topk(1, 1, largest=False), x.argsort(0)
x.softmax(1), torch.log_softmax(x, -1), F.softmax(x, dim=0, dtype=torch.float64), x.sum(dtype=torch.float64)
x.view(-1, 4), x.reshape((4, 6)), x.flatten(1), x.unflatten(2, (2, 2)), x.view_as(x), x.view(x.shape[:1] + (12,))
x.transpose(0, 1), x.permute(2, 0, 1), m.t(), m.T, x.mT, x.movedim(0, 2), x.swapaxes(0, 2)
x[:1].squeeze(), x.squeeze(0), x[:, :1].squeeze(1), x.unsqueeze(-1), x[:, :1].expand(-1, 5, -1)
x.repeat(2, 1, 1, 2), x.repeat_interleave(2, dim=1), x.tile(2), x.flip(1), torch.flip(x, dims=[0, 2]), x.roll(1, 2)
x.split(3, 2), x.split([1, 2], dim=1), torch.split(x, 1), x.chunk(3, -1), x.unbind(1), list(x), x.narrow(2, -3, 2)
torch.cat([x, x], dim=-1), torch.stack((x, x), 1), torch.cat([x, torch.ones(1, 3, 4)]), torch.vstack([m, m])
x[0], x[..., ::2], x[:, None, -1], m[i], x[torch.arange(2), i[:, 0] % 3], x[[1, 0]], x.select(1, 2), x[1, 2, 3]
x.gather(2, i[..., None]), m.index_select(1, i[0]), x.take_along_dim(i[..., None], 2), torch.eye(4)[i]
torch.where(x > 0, x, 0.0), x.where(x < 0, m[0]), x.masked_fill(x > 0, -1), m.tril(), m.triu(1), m.diag(), m.diagonal()
torch.zeros(2, 3, 4).scatter_(2, i[..., None], 1.0) * x, x.scatter_add(2, i[..., None], x[..., :1]), m.index_add(0, i[0], x[0])
torch.einsum("bij,jk->bik", x, m), torch.bmm(x, x.mT), m.mm(m), m.mv(m[0]), m[0].dot(m[1]), torch.outer(m[0], m[1])
torch.addmm(m[0], m, m), torch.lerp(x, m[0], 0.3), m.trace(), torch.linalg.inv(m + 5 * torch.eye(4)), x.unfold(2, 2, 1)
x.double().float(), x.to(torch.float64), x.long(), x.to("cpu"), i.to(x), i.type(torch.FloatTensor), i.type_as(x), x.bool()
x * x.detach(), x * x.data, x + (x.round() - x).detach(), x.clone(), x.numel() * x.sum() / len(x) / x.dim()
x + torch.ones_like(x), x.new_zeros(2), torch.full_like(i, 7), x * torch.linspace(0, 1, 4), x * torch.tensor(2.0)
x * torch.exp(torch.arange(4) * -0.1), x + torch.Tensor([1, 2, 3, 4]), x + torch.autograd.Variable(torch.ones(4))
F.relu6(9 * x), F.elu(x), F.selu(x), F.silu(x), F.gelu(x), F.mish(x), F.softplus(x), F.logsigmoid(x), F.softsign(x)
F.hardtanh(x), F.hardswish(4 * x), F.hardsigmoid(4 * x), F.prelu(x, m[0, :3]), F.glu(x), F.tanh(x), F.sigmoid(x), F.tanhshrink(x)
F.normalize(x), F.cosine_similarity(x, m[0], -1), F.group_norm(x, 3, m[0, :3]), F.instance_norm(x), F.rms_norm(x, [4], m[0])
F.pad(x, (1, 2)), F.pad(x, (-1, 1, 1, 0), value=2), F.pad(x, (2, 1), "reflect"), F.pad(x, (1, 1), "circular"), F.pad(i, (1, 0))
F.max_pool1d(x, 2), F.avg_pool1d(x, 3, 1, 1), F.avg_pool2d(x, 2), F.adaptive_avg_pool2d(x, (2, 3)), F.adaptive_max_pool1d(x, 1)
F.conv1d(x, x, padding="same"), F.conv_transpose1d(x[:, :2], x, None, 2, 1, 1, 2, 2), F.conv_transpose2d(x[None], x[:, None], stride=(1, 3))
F.interpolate(x, scale_factor=2), F.interpolate(x[None], (5, 3)), F.interpolate(x[None], scale_factor=2, mode="bilinear")
F.interpolate(x, 7, mode="linear", align_corners=True), F.pixel_shuffle(x.view(1, 4, 3, 2), 2), F.unfold(x[None], 2, padding=1)
F.cross_entropy(x.mT, i, label_smoothing=0.1), F.nll_loss(x[0], i[0], reduction="none"), F.l1_loss(x[0], x[1]), F.smooth_l1_loss(x[0], x[1], beta=0.5), F.smooth_l1_loss(x[0], x[1], beta=0)
F.binary_cross_entropy_with_logits(x, (x > 0).float()), F.kl_div(x.log_softmax(1), x.flip(0).softmax(1), reduction="batchmean")
F.embedding_bag(i, m), F.embedding_bag(i.flatten(), m, torch.tensor([0, 2, 2])), F.embedding_bag(i.flatten(), m, torch.tensor([0, 4]), mode="sum")
F.local_response_norm(x, 2, 0.5), F.bilinear(m[:, :3], m, x, m[0, :2]), torch.cdist(x, m), x.diff(dim=1), torch.cat([torch.empty(0), x], 1)
torch.nan_to_num(x.masked_fill(x > 1, torch.nan)), torch.linalg.cholesky(m @ m.T + torch.eye(4)), nn.Softmax(1)(x), nn.L1Loss()(x[0], x[1])
F.triplet_margin_loss(m, m.T, -m), F.celu(x, 2.0), x.sum().sum(0), torch.distributions.MultivariateNormal(x, torch.eye(4) + 0.1).log_prob(m[0])
nn.GaussianNLLLoss(full=True, eps=0.5)(x, m[0].expand_as(x), x.flip(0) ** 2), F.gaussian_nll_loss(m, m.T, m[0] ** 2), F.nll_loss(m[0].double(), i[0, 0])
nn.MarginRankingLoss(0.2)(m[0], m[1], m[2].sign().detach()), nn.CosineEmbeddingLoss(0.1)(m, m.T, m[0].sign().detach())
torch.addmm(m[0], m, m, beta=0.5, alpha=2), torch.baddbmm(torch.full((3,), torch.nan), x, x.mT, beta=0), torch.addcdiv(x, x, m[0].exp(), value=2)
torch.xlogy(x.relu(), m[0] ** 2), m[0].vdot(m[1]), torch.logdet(m @ m.T + torch.eye(4)), torch.var_mean(x, 1), torch.std_mean(x, keepdim=True, correction=0)
torch.linalg.solve(m.expand(4, 4, 4) + 5 * torch.eye(4), m), (m * 1).fill_diagonal_(-9), F.embedding_bag(i, m, norm_type=2.0)
F.scaled_dot_product_attention(x, x, x, is_causal=True), F.embedding(i, m, padding_idx=0), F.dropout(x, training=False), torch.erf(x)
torch.distributions.Normal(x, m[0].exp()).log_prob(x.flip(0)), torch.distributions.Categorical(logits=x).entropy()
torch.distributions.Categorical(x.softmax(-1)).log_prob(i), F.pairwise_distance(m, m.T + 1), torch.broadcast_tensors(x, m[0])
""".strip().splitlines()

# Each runs after `y = x * 1`, and then y and z are compared.
WRITES = """
z = y; y += 1; y *= x.detach(); y.clamp_(min=0)
z = y.view(6, 4); y.relu_()
z = y[0]; z += m[0]
z = y.transpose(0, 1); z[1] = m[0]; y[0, 0, 0] = 5
z = y.mT.reshape(-1); z += 1
z = y.reshape(-1); z[3:9] *= 2
z = y.mT.contiguous(); z.zero_()
z = y[i[:, 0] % 2]; z += 1
z = y.clone(); y[y > 0] = 0
z = torch.zeros(3, 4); z[1][2] = x.sum(); z[:, 0] += m[0, :3]
z = torch.Tensor(2, 4).fill_(1); row = z[0]; row.copy_(m[1])
z, _ = y.chunk(2, -1); z = z.detach(); y.mul_(3)
z = y[0]; y.masked_fill_(x > 1, 7); F.relu(y, inplace=True)
z = y.repeat(1, 1, 1); z += 1; z = F.pad(y, (0, 0)); z += 1; z = F.dropout(y, 0.5, False); z += 1
z = y; z.unsqueeze_(0); y.transpose_(1, 2)
z = torch.ones(3, 3); z.fill_diagonal_(0); z = z @ y
z = torch.ones(4, 4); z.as_strided((2,), (5,)).zero_(); z = y @ z
z = torch.inference_mode()(lambda: torch.ones(3, 3).fill_diagonal_(0))().clone() @ y
z = y[0]; y += m[0]; torch.no_grad()(z.sum)()
z = y[1, 2, 3]; z += x.sum()
m.data.clamp_(-0.5, 0.5); z = y @ m
m.data = m.data * 0.5; m.data[0] = 1; z = y @ m
z = torch.no_grad()(lambda: y @ m)() + y
""".strip().splitlines()


class Running(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.x, self.m = nn.Parameter(torch.randn(2, 3, 4)), nn.Parameter(torch.randn(4, 4))
        namespace = {"torch": torch, "F": F, "nn": nn, "np": np}
        exec(f"def body(x, m, i): {body}", namespace)
        self.body = namespace["body"]

    def forward(self, i):
        return self.body(self.x, self.m, i)


def check(body, compiled):
    torch.manual_seed(0)
    assert_like_pytorch(Running(body), lambda: [torch.randint(4, (2, 3))], compiled)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("line", EXPRESSIONS)
def test_expressions(line, compiled):
    check(f"return {line}", compiled)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("line", WRITES)
def test_writes_show_in_views(line, compiled):
    check(f"y = x * 1; {line}; return y, z", compiled)


class Packed(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.embed, self.rnn = nn.Embedding(5, 2), layer(2, 3, 2, bidirectional=True)

    def forward(self, text, lengths):
        utils = nn.utils.rnn
        packed = utils.pack_padded_sequence(self.embed(text), lengths.cpu(), True, False)
        output, state = self.rnn(packed)
        return utils.pad_packed_sequence(output, True, -1.0, total_length=5), state


@pytest.mark.parametrize("layer", [nn.RNN, nn.GRU, nn.LSTM])
def test_packed_sequences(layer):
    torch.manual_seed(0)
    assert_like_pytorch(Packed(layer), lambda: [torch.randint(5, (5, 4)), torch.randint(1, 5, [5])])
