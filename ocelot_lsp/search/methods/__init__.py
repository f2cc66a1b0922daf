"""The search methods of OCELOT and its neighbours, each as its paper has it. They see only a `Problem`."""
