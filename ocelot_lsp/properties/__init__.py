"""OCELOT's `config.properties`: running one as it is, and converting it."""
