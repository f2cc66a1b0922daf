"""OCELOT's cascade: several strategies in turn, over one archive. Each may use an equal part of what is left."""

from dataclasses import replace

from ocelot_lsp.search.engine import Context, Strategy


def cascade(*strategies: Strategy) -> Strategy:
    def search(context: Context) -> None:
        for done, strategy in enumerate(strategies):
            if context.archive.open and not context.budget.spent:
                strategy(replace(context, budget=context.budget.part(len(strategies) - done)))

    return search
