"""Small PyTorch models, in the styles in which tutorials and scripts are written.

`MODELS` has each with a function that makes its inputs.
"""

import math

import torch
import torch.nn.functional as F
from torch import nn

MODELS = {}


def takes(*makers):
    def register(model):
        MODELS[model.__name__] = model, lambda: [make() for make in makers]
        return model

    return register


def floats(*shape):
    return lambda: torch.randn(shape)


def tokens(count, *shape):
    return lambda: torch.randint(count, shape)


@takes(floats(4, 1, 3, 3))
def perceptron():
    return nn.Sequential(nn.Flatten(), nn.Linear(9, 8), nn.ReLU(), nn.Linear(8, 3))


@takes(floats(5, 3), lambda: torch.rand(5, 1).round())
class LogisticRegression(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.randn(3, 1))
        self.b = nn.Parameter(torch.zeros(1))

    def forward(self, x, y):
        return F.binary_cross_entropy(torch.sigmoid(x @ self.w + self.b), y)


@takes(floats(2, 1, 14, 14))
class LeNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 3, 3)
        self.conv2 = nn.Conv2d(3, 4, 3)
        self.pool = nn.MaxPool2d(2, 2)
        self.fc1 = nn.Linear(16, 8)
        self.fc2 = nn.Linear(8, 10)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), (2, 2))
        x = self.pool(F.relu(self.conv2(x)))
        x = x.view(x.size(0), -1)
        return F.log_softmax(self.fc2(F.relu(self.fc1(x))), dim=1)


@takes(floats(3, 2, 6, 6))
class ResidualBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(2, 4, 3, stride=2, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(4)
        self.relu = nn.ReLU(inplace=True)
        self.conv2 = nn.Conv2d(4, 4, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(4)
        self.downsample = nn.Sequential(nn.Conv2d(2, 4, 1, 2, bias=False), nn.BatchNorm2d(4))
        self.avgpool = nn.AdaptiveAvgPool2d((1, 1))

    def forward(self, x):
        out = self.relu(self.bn1(self.conv1(x)))
        out = self.bn2(self.conv2(out))
        out += self.downsample(x)
        self.relu(out)
        return torch.flatten(self.avgpool(out), 1)


@takes(tokens(5, 3))
class CharRNN(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden_size = 4
        self.i2h = nn.Linear(9, 4)
        self.h2o = nn.Linear(4, 3)
        self.softmax = nn.LogSoftmax(dim=1)

    def forward(self, word):
        hidden = torch.zeros(1, self.hidden_size).to(word.device)
        for letter in F.one_hot(word, 5).float():
            hidden = torch.tanh(self.i2h(torch.cat((letter.unsqueeze(0), hidden), 1)))
        return self.softmax(self.h2o(hidden))


@takes(tokens(7, 3))
class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embeddings = nn.Embedding(7, 3)
        self.lstm = nn.LSTM(3, 4)
        self.tags = nn.Linear(4, 3)

    def forward(self, sentence):
        out, _ = self.lstm(self.embeddings(sentence).view(len(sentence), 1, -1))
        return F.log_softmax(self.tags(out.view(len(sentence), -1)), dim=1)


@takes(tokens(6, 2, 4), tokens(6, 2, 4))
class NameMaker(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(7, 2)
        self.mlp = nn.Sequential(nn.Linear(6, 5), nn.Tanh(), nn.Linear(5, 6))

    def forward(self, idx, targets=None):
        context = []
        for _ in range(3):
            context.append(self.table(idx))
            idx = torch.roll(idx, 1, 1)
            idx[:, 0] = 6
        logits = self.mlp(torch.cat(context, -1))
        return logits, F.cross_entropy(logits.view(-1, 6), targets.view(-1), ignore_index=-1)


class CausalAttention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.register_buffer("mask", torch.tril(torch.ones(8, 8)).view(1, 1, 8, 8))

    def forward(self, x):
        B, T, C = x.size()
        parts = self.qkv(x).split(C, dim=2)
        q, k, v = (p.view(B, T, self.heads, C // self.heads).transpose(1, 2) for p in parts)
        scores = (q @ k.transpose(-2, -1)) * (1.0 / math.sqrt(k.size(-1)))
        scores = scores.masked_fill(self.mask[:, :, :T, :T] == 0, float("-inf"))
        y = F.softmax(scores, dim=-1) @ v
        return self.out(y.transpose(1, 2).contiguous().view(B, T, C))


@takes(tokens(6, 2, 5))
class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.wte, self.wpe = nn.Embedding(6, 8), nn.Embedding(8, 8)
        self.ln1, self.ln2 = nn.LayerNorm(8), nn.LayerNorm(8)
        self.attention = CausalAttention(8, 2)
        self.mlp = m = nn.ModuleDict(
            {"up": nn.Linear(8, 16), "act": nn.GELU("tanh"), "down": nn.Linear(16, 8)}
        )
        self.feed = lambda x: m.down(m["act"](m.up(x)))
        self.head = nn.Linear(8, 6, bias=False)
        self.wte.weight = self.head.weight

    def forward(self, idx):
        positions = torch.arange(0, idx.shape[1], dtype=torch.long, device=idx.device)
        x = self.wte(idx) + self.wpe(positions)
        x = x + self.attention(self.ln1(x))
        x = x + self.feed(self.ln2(x))
        return self.head(x[:, [-1], :])


@takes(floats(4, 6))
class VAE(nn.Module):
    noise = 0.0  # so that two generators give one result

    def __init__(self):
        super().__init__()
        self.fc1, self.mu, self.logvar = nn.Linear(6, 5), nn.Linear(5, 2), nn.Linear(5, 2)
        self.decoder = nn.Sequential(nn.Linear(2, 5), nn.ReLU(), nn.Linear(5, 6), nn.Sigmoid())

    def encode(self, x):
        h = F.relu(self.fc1(x))
        return self.mu(h), self.logvar(h)

    def forward(self, x):
        mu, logvar = self.encode(x.view(-1, 6))
        std = torch.exp(0.5 * logvar)
        z = mu + std * (1 + self.noise * torch.randn_like(std))
        self.kl = -0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp())
        return F.mse_loss(self.decoder(z), x, reduction="sum") + self.kl


@takes(floats(2, 1, 8, 8))
class Autoencoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Conv2d(1, 2, 3, 2, 1), nn.LeakyReLU(0.2, True))
        self.decoder = nn.Sequential(nn.ConvTranspose2d(2, 1, 3, 2, 1, output_padding=1), nn.Tanh())

    def forward(self, x):
        return self.decoder(self.encoder(x))
