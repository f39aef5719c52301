"""The path under which a stored `model.zip` may name its policy's class."""

from zenv.networks.torch_network import NetworkPolicy as NetworkPolicy
