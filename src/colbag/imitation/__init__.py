"""Learning from recordings: a sequence network that predicts what the player did next."""

import os

# By default torch's threads spin while they wait for each other, which makes these small networks
# several times slower as soon as another program takes a core. OpenMP reads this as torch loads.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
