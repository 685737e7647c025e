"""Loads that agent through imitation, and takes one step with it."""

from imitation.policies import serialize
from stable_baselines3.common.env_util import make_vec_env

carts = make_vec_env("CartPole-v1", n_envs=2)
policy = serialize.load_policy("ppo", carts, path="agent.zip")
actions, _ = policy.predict(carts.reset())
print("actions for", len(actions), "carts")
