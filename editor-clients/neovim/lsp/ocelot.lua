-- How Neovim starts Ocelot's server. Override any field with vim.lsp.config('ocelot', { ... }).
-- It names no root: the server finds each file's project, and one server has to see both a source and its tests.

local levels = { vim.log.levels.ERROR, vim.log.levels.WARN, vim.log.levels.INFO }

local function notify(message, level)
  vim.notify('Ocelot: ' .. message, level)
end

return {
  cmd = { 'ocelot', 'serve' },
  filetypes = { 'c' },

  -- The server computes an edit from the text that it last heard of, so it hears of each change at once.
  flags = { debounce_text_changes = 0 },

  handlers = {
    ['window/showMessage'] = function(_, params)
      notify(params.message, levels[params.type])
    end,
    ['workspace/executeCommand'] = function(err)
      if err then
        notify(err.message, vim.log.levels.ERROR)
      end
    end,
  },
}
