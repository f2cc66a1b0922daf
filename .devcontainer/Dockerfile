# An image with Ocelot, the tools that it needs, and its extension for VS Code. Build it from the repository's root:
#     docker build --tag ocelot --file .devcontainer/Dockerfile .

FROM node:20-bookworm-slim AS extension
COPY editor-clients/vscode /extension
WORKDIR /extension
RUN npm ci --ignore-scripts && npm run package

FROM debian:12
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        bear ca-certificates check clang cmake gcc git libc6-dev libclang-rt-dev libcmocka-dev llvm make meson \
        pkg-config python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /opt/ocelot/source/
COPY scripts /opt/ocelot/source/scripts
COPY templates /opt/ocelot/source/templates
COPY ocelot_lsp /opt/ocelot/source/ocelot_lsp
RUN python3 -m venv /opt/ocelot/venv \
    && /opt/ocelot/venv/bin/pip install --no-cache-dir /opt/ocelot/source \
    && ln -s /opt/ocelot/venv/bin/ocelot /usr/local/bin/ocelot
COPY --from=extension /extension/ocelot.vsix /opt/ocelot/ocelot.vsix

# An editor that opens the image as a dev container reads this label, so a project's own file only names the image.
LABEL devcontainer.metadata='[{"customizations": {"vscode": {"extensions": ["/opt/ocelot/ocelot.vsix"]}}}]'

RUN useradd --create-home --shell /bin/bash developer
USER developer
WORKDIR /project
