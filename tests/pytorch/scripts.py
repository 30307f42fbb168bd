"""More small PyTorch models, in the styles of research scripts, libraries and older blogs."""

import math
from collections import OrderedDict

import torch
import torch.nn.functional as F
from pytorch.tutorials import floats, takes, tokens
from torch import nn
from torch.autograd import Variable


class PositionalEncoding(nn.Module):
    def __init__(self, width):
        super().__init__()
        angles = torch.arange(9)[:, None] * torch.exp(torch.arange(0, width, 2) * -0.5)
        table = torch.zeros(9, width)
        table[:, 0::2], table[:, 1::2] = angles.sin(), angles.cos()
        self.register_buffer("table", table, persistent=False)

    def forward(self, x):
        return x + self.table[: x.size(1)].requires_grad_(False)


@takes(lambda: F.pad(torch.randint(1, 6, (2, 3)), (0, 1)))
class TextClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(6, 4, padding_idx=0)
        self.position = PositionalEncoding(4)
        layer = nn.TransformerEncoderLayer(4, 2, 8, dropout=0.0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)

    def forward(self, ids):
        x = self.position(self.embed(ids) * math.sqrt(4))
        return self.encoder(x, src_key_padding_mask=ids.eq(0))[:, 0]


@takes(floats(3, 2, 4), floats(2, 2, 4))
class Translator(nn.Module):
    def __init__(self):
        super().__init__()
        self.transformer = nn.Transformer(4, 2, 1, 1, 8, dropout=0.0, activation="gelu")

    def forward(self, source, target):
        mask = nn.Transformer.generate_square_subsequent_mask(len(target)).to(source.device)
        return self.transformer(source, target, tgt_mask=mask)


@takes(floats(2, 1, 4, 4))
class VisionTransformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(1, 4, kernel_size=2, stride=2)
        self.token = nn.Parameter(torch.randn(1, 1, 4))
        self.attention = nn.MultiheadAttention(4, 2, batch_first=True)
        self.norm = nn.RMSNorm(4)

    def forward(self, image):
        assert isinstance(image, torch.Tensor) and torch.is_tensor(self.token)
        x = self.patches(image).flatten(2).transpose(1, 2)
        x = torch.cat([self.token.expand(x.shape[0], -1, -1), x], dim=1)
        y, weights = self.attention(x, x, x)
        return {"features": self.norm(x + y).mean(1), "weights": weights}


@takes(floats(2, 3, 2))
class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(2, 3, num_layers=2, batch_first=True, bidirectional=True)
        self.rnn = nn.RNN(6, 2, nonlinearity="relu", bias=False, batch_first=True)

    def forward(self, x):
        self.lstm.flatten_parameters()
        h0 = Variable(torch.zeros(4, x.size(0), 3))
        c0 = torch.zeros(4, x.size(0), 3).requires_grad_()
        out, (h, _) = self.lstm(x, (h0, c0.detach()))
        return self.rnn(out)[0][:, -1, :], torch.cat((h[-2], h[-1]), dim=1)


@takes(tokens(5, 3, 2))
class Seq2Seq(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.encoder = nn.Embedding(5, 3), nn.GRU(3, 4)
        self.decoder, self.cell, self.out = nn.GRUCell(7, 4), nn.LSTMCell(4, 4), nn.Linear(4, 5)

    def forward(self, source):
        memory, hidden = self.encoder(self.embed(source))
        hidden, token = hidden.squeeze(0), source[0]
        outputs = torch.zeros(2, source.shape[1], 5, device=source.device)
        for t in range(2):
            weights = torch.einsum("tbh,bh->bt", memory, hidden).softmax(-1)
            context = torch.bmm(weights.unsqueeze(1), memory.permute(1, 0, 2)).squeeze(1)
            hidden = self.decoder(torch.cat([self.embed(token), context], -1), hidden)
            outputs[t] = self.out(self.cell(hidden)[0])
            token = outputs[t].topk(1)[1].squeeze(-1).detach()
        return outputs


@takes(floats(3, 2, 2))
class StatefulLSTM(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(2, 3)
        self.hidden = (torch.zeros(1, 2, 3), torch.zeros(1, 2, 3))
        self.register_buffer("average", torch.zeros(3))

    def forward(self, x):
        out, hidden = self.lstm(x, self.hidden)
        self.hidden = tuple(h.detach() for h in hidden)
        before = self.average
        with torch.no_grad():
            self.average = 0.9 * self.average + 0.1 * out.mean((0, 1))
        return out - before


@takes(floats(2, 1, 4, 4))
class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        layers = {"conv": nn.Conv2d(1, 4, 3, padding=1, padding_mode="reflect")}
        self.down = nn.Sequential(OrderedDict(layers, norm=nn.GroupNorm(2, 4), act=nn.SiLU(True)))
        self.up = nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True)
        self.out = nn.Sequential(nn.Conv2d(8, 2, 1, groups=2), nn.PReLU(), nn.Dropout2d(0.0))

    def forward(self, x):
        skip = self.down(x)
        return self.out(torch.cat([skip, self.up(F.max_pool2d(skip, 2))], dim=1))


@takes(tokens(6, 2, 5))
class TextCNN(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding.from_pretrained(torch.randn(6, 3))  # and so frozen
        self.convs = nn.ModuleList(nn.Conv1d(3, 2, size) for size in (2, 3))
        self.fc = nn.utils.parametrizations.weight_norm(nn.Linear(4, 2))

    def forward(self, text):
        maps = [F.relu(conv(self.embed(text).permute(0, 2, 1))) for conv in self.convs]
        return self.fc(torch.cat([F.max_pool1d(m, m.shape[2]).squeeze(2) for m in maps], 1))


@takes(floats(4, 3), tokens(4, 2, 6))
class GraphNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = nn.ParameterList([torch.randn(3, 3), torch.randn(3, 2)])

    def forward(self, x, edges):
        source, target = edges
        for weight in self.weights:
            x = torch.mm(x, weight)
            x = F.elu(torch.zeros_like(x).index_add_(0, target, x[source]))
        return F.normalize(x + 1, dim=-1)


@takes(floats(5, 3), tokens(2, 5))
class ActorCritic(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.utils.spectral_norm(nn.Linear(3, 4))
        self.actor, self.critic = nn.Linear(4, 2), nn.Linear(4, 1)
        self.actor.register_forward_hook(lambda module, inputs, output: output / 2)

    def forward(self, state, action):
        x = self.body(state).tanh()
        policy = torch.distributions.Categorical(logits=self.actor(x))
        advantage = 1 - self.critic(x).squeeze()
        return -(policy.log_prob(action) * advantage.detach()).mean() + advantage.pow(2).mean()


@takes(floats(6, 3))
class MixtureOfExperts(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate = nn.Linear(3, 3)
        self.experts = nn.ModuleList([nn.Linear(3, 2) for _ in range(3)])
        self.norm = nn.BatchNorm1d(2)

    def forward(self, x):
        top, chosen = self.gate(x).topk(2, dim=-1)
        shares = torch.full((len(x), 3), -math.inf).scatter(-1, chosen, top).softmax(-1)
        return self.norm(sum(shares[:, [i]] * f(x) for i, f in enumerate(self.experts)))

    def train(self, mode=True):
        super().train(mode)
        self.norm.eval()
        return self
