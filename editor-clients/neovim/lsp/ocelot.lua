-- How Neovim starts Ocelot's server. Override any field with vim.lsp.config('ocelot', { ... }).
-- It names no root: the server finds each file's project, and one server has to see both a source and its tests.

local server = require('ocelot.server')

local levels = { vim.log.levels.ERROR, vim.log.levels.WARN, vim.log.levels.INFO }

--- A command of the server's, from a lens or an action, that the plugin carries out in its own way.
local function intercept(name)
  return function(command)
    require('ocelot.actions')[name](command.arguments[1])
  end
end

---@type vim.lsp.Config
return {
  cmd = { server.locate(), 'serve' },
  filetypes = { 'c', 'cpp', 'ocelot-ranges' },

  -- Neovim takes a .h file for C++. The server is attached to those, and to no other C++ file.
  root_dir = function(buffer, attach)
    if vim.bo[buffer].filetype ~= 'cpp' or vim.endswith(vim.api.nvim_buf_get_name(buffer), '.h') then
      attach()
    end
  end,

  -- The server computes an edit from the text that it last heard of, so it hears of each change at once.
  flags = { debounce_text_changes = 0 }, ---@diagnostic disable-line: missing-fields

  commands = {
    ['ocelot.pickFunction'] = intercept('pick'),
    ['ocelot.editRanges'] = intercept('ranges'),
    ['ocelot.runTests'] = intercept('run'),
  },

  handlers = {
    ['window/showMessage'] = function(_, params)
      server.notify(params.message, levels[params.type])
    end,
    ['workspace/executeCommand'] = server.report,
    ['ocelot/resultsChanged'] = function(_, params)
      require('ocelot.signs').refresh(params.uri)
    end,
  },
}
