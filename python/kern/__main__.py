"""`python -m kern` lists the devices, and says why each absent one is absent."""

import argparse
import sys

from . import _devices, _native
from ._errors import DeviceError


def _describe(device: _devices.Device) -> str:
    units = {"cpu": "thread", "cuda": "multiprocessor"}.get(device.kind, "compute unit")
    count = f"{device.compute_units} {units}{'' if device.compute_units == 1 else 's'}"
    return f"{device.name} ({device.target}, {count})"


def main() -> None:
    version = f"kern {_native.version}"
    parser = argparse.ArgumentParser(
        "python -m kern", description="Lists the devices, and says why each absent one is absent."
    )
    parser.add_argument("--version", action="version", version=version)
    parser.parse_args()

    default, fault = None, None
    try:
        default = _devices.device()
    except DeviceError as error:
        fault = f"There is no default device: {error}"

    rows = [
        (device.id, _describe(device) + (", the default" if device is default else "")) for device in _devices.devices()
    ]
    rows += [(kind, f"absent: {why}") for kind, why in _devices.absent().items()]
    width = max(len(name) for name, _ in rows)
    print(version, *(f"  {name:<{width}}  {text}" for name, text in rows), sep="\n", flush=True)
    sys.exit(fault)


if __name__ == "__main__":
    main()
