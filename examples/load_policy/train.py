"""Saves an untrained agent whose learning rate is a function, which is pickled as bytecode."""

from stable_baselines3 import PPO


def decaying(remaining):
    return 0.001 * remaining


agent = PPO("MlpPolicy", "CartPole-v1", learning_rate=decaying, device="cpu")
agent.save("agent.zip")
