"""Keep DDS on this machine unless the user asks otherwise."""

import os
from collections.abc import Mapping
from importlib import metadata

from colbag.paths import shipped

OPEN_NETWORK = "COLBAG_NETWORK"
_KILTED_RCLPY = 9
_OWN_CONFIGURATION = (
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
)


def _has_fast_dds_3() -> bool:
    try:
        return int(metadata.version("rclpy").split(".")[0]) >= _KILTED_RCLPY
    except metadata.PackageNotFoundError:
        return False


def dds_environment(network: bool, current: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Return the variables to set before a node's middleware starts.

    ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST would not do: Fast DDS still binds every interface.
    """
    if network or current.get(OPEN_NETWORK) == "1":
        return {OPEN_NETWORK: "1"}
    if any(current.get(name) for name in _OWN_CONFIGURATION):
        return {}
    profile = str(shipped("config/fastdds_loopback.xml"))
    return {
        "FASTDDS_DEFAULT_PROFILES_FILE": profile,
        # Its name before Fast DDS 3, which warns if it finds it. When in doubt, set both.
        **({} if _has_fast_dds_3() else {"FASTRTPS_DEFAULT_PROFILES_FILE": profile}),
        # Under this switch ROS selects the interface itself, and Cyclone refuses it a second time.
        **({} if current.get("ROS_LOCALHOST_ONLY") == "1" else {"CYCLONEDDS_URI": _cyclone()}),
    }


def _cyclone() -> str:
    return str(shipped("config/cyclonedds_loopback.xml"))


def advice_for_tools(middleware: str, current: Mapping[str, str] = os.environ) -> str:
    """Say what other programs need in order to hear the nodes, if they need anything."""
    if "cyclone" not in middleware or current.get("CYCLONEDDS_URI") != _cyclone():
        return ""
    return (
        "Cyclone DDS opens its ports on every interface; on a network that you do not trust, use a "
        "firewall or Fast DDS. It sends on loopback only, so a tool with the stock settings cannot "
        "hear it or call the emergency stop. "
        f"In each terminal, run: export CYCLONEDDS_URI={_cyclone()}"
    )
