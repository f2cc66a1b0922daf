"""Terms over bits and memory: what every analysis computes with. Nothing here knows C."""
