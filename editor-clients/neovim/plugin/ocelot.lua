-- Starts Ocelot's server for C buffers. Its settings are in lsp/ocelot.lua.

if vim.g.loaded_ocelot then
  return
end
vim.g.loaded_ocelot = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('Ocelot needs Neovim 0.11 or later.', vim.log.levels.WARN)
  return
end

vim.lsp.enable('ocelot')

-- Neovim itself only logs a command that it cannot find.
vim.api.nvim_create_autocmd('FileType', {
  group = vim.api.nvim_create_augroup('ocelot', {}),
  pattern = 'c',
  once = true,
  callback = function()
    local cmd = vim.lsp.config.ocelot.cmd
    if type(cmd) == 'table' and vim.fn.executable(cmd[1]) == 0 then
      local advice = "Ocelot: '%s' was not found. Run `pipx install .` in a checkout of Ocelot, "
        .. "or give its path: vim.lsp.config('ocelot', { cmd = { '/path/to/ocelot', 'serve' } })"
      vim.notify(advice:format(cmd[1]), vim.log.levels.WARN)
    end
  end,
})
