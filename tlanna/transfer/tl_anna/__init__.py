"""Transfer learning via an ANN approximator (Cheng, Wang, Niu and Shen, 2019), algorithms 1 and 2."""

import numpy as np
from jax import Array

from tlanna.core.method import Context, Transfer
from tlanna.errors import InputError
from tlanna.transfer.tl_anna import network
from tlanna.transfer.tl_anna.examples import Examples
from tlanna.transfer.tl_anna.inputs import Params, activate, activate_all, scaling, source_knowledge
from tlanna.transfer.tl_anna.labels import desired_outputs
from tlanna.transfer.tl_anna.training import fit

SPLITS = (0.70, 0.85)  # training, validation, test
FEWEST_SAMPLES = 10


def prepare(context: Context) -> Transfer:
    samples = context.samples
    count = len(samples.action)
    if count < FEWEST_SAMPLES:
        raise InputError(f"TL-ANNA needs at least {FEWEST_SAMPLES} sampled decisions, and has {count}")
    knowledge, of_mapping = source_knowledge(context)
    order, cuts = context.random.permutation(count), (count * np.array(SPLITS)).astype(int)
    inputs = activate_all(knowledge, samples.features[order])
    outputs = desired_outputs(samples, context.target.actions, context.labels)[order]
    scale = scaling(inputs[: cuts[0]])
    inputs -= scale["middle"]
    inputs *= scale["gain"]
    train, validation, test = map(Examples, np.split(inputs, cuts), np.split(outputs, cuts))

    seed = int(context.random.integers(2**32))
    weights, report = fit(context.optimizer, train, validation, test, seed, context.scratch)
    weights = network.padded(network.multiplied_out(weights))
    return Transfer(params={**knowledge, **scale, **weights}, report=report | of_mapping)


def advise(params: Params, features: Array) -> Array:
    return network.predict(params, (activate(params, features) - params["middle"]) * params["gain"])
