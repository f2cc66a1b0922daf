"""From `cc -E` and libclang to plain data: types, the typed tree, the CFG and goals."""
