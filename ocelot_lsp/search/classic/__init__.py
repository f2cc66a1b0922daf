"""The search methods of OCELOT and its neighbours, each as its paper has it. The main path knows only `registry`."""
