vim.filetype.add({ extension = { ocelot = 'ocelot-ranges' } })
