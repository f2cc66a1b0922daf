-- Starts Ocelot's server for C buffers, and defines :Ocelot. The server's settings are in lsp/ocelot.lua.

if vim.g.loaded_ocelot then
  return
end
vim.g.loaded_ocelot = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('Ocelot needs Neovim 0.11 or later.', vim.log.levels.WARN)
  return
end

vim.lsp.enable('ocelot')

vim.api.nvim_create_user_command('Ocelot', function(call)
  require('ocelot.command').run(call.fargs)
end, {
  nargs = '*',
  desc = 'Generate and run unit tests for C',
  complete = function(_, line, column)
    return require('ocelot.command').complete(line:sub(1, column))
  end,
})

for name, link in pairs({
  OcelotCovered = 'DiagnosticOk',
  OcelotPartial = 'DiagnosticWarn',
  OcelotOpen = 'DiagnosticError',
  OcelotUnreachable = 'Comment',
  OcelotType = 'Comment',
  OcelotLimits = 'Comment',
  OcelotError = 'DiagnosticError',
  OcelotStale = 'DiagnosticWarn',
  OcelotKey = 'Special',
}) do
  vim.api.nvim_set_hl(0, name, { link = link, default = true })
end

local group = vim.api.nvim_create_augroup('ocelot', {})

-- Neovim itself only logs a command that it cannot find.
vim.api.nvim_create_autocmd('FileType', {
  group = group,
  pattern = 'c',
  once = true,
  callback = function()
    local server = require('ocelot.server')
    local advice = server.advice_if_missing()
    if advice then
      server.notify(advice, vim.log.levels.WARN)
    end
  end,
})

vim.api.nvim_create_autocmd('LspAttach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_clients({ name = 'ocelot', bufnr = event.buf })[1]
    if not client then
      return
    end
    require('ocelot.server').yield_symbols(client, event.buf)
    if client.id == event.data.client_id then
      require('ocelot.signs').refresh(vim.uri_from_bufnr(event.buf))
    end
  end,
})

vim.api.nvim_create_autocmd('LspProgress', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'ocelot' and vim.g.ocelot_progress ~= false then
      require('ocelot.progress').show(event.data.params.value)
    end
  end,
})
