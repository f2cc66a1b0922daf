"""The `ocelot` command. Only this package prints."""
