"""Stable radix sort. It takes one spare copy of the keys and values."""

import elements
import sort_cores
import sort_passes
import sort_sweeps
import tuning

import kern


def _as_bits(arrays):
    return (arrays[0].view(elements.unsigned(arrays[0].itemsize)),) + arrays[1:]


def run(target, inputs, outputs, descending, in_place):
    order, inputs, outputs = (inputs[0].dtype, descending), _as_bits(inputs), _as_bits(outputs)
    spares = tuple(kern.scratch(len(array), array.dtype) for array in inputs)
    if tuning.family(target) == "cores":
        sort_cores.run(target, inputs, spares, outputs, order)
    elif tuning.family(target) == "single pass":
        sort_sweeps.run(target, inputs, spares, outputs, order, in_place)
    else:
        sort_passes.run(target, inputs, spares, outputs, order)


def number(i, positions):
    positions[i] = i


def order(target, keys, positions, descending):
    kern.dispatch(number, len(positions), positions)
    run(target, (keys, positions), (kern.scratch(len(keys), keys.dtype), positions), descending, True)
