"""Makes the host copy: a source for another machine, rewritten so that this one computes what that one would."""
