-- Finds Ocelot's server, and sends it commands. docs/protocol.md describes them.

local M = {}

--- A C source, or one function of it.
---@class ocelot.Scope
---@field uri string
---@field function? string

--- The clone that the plugin lies in, unless the plugin was copied out of it.
---@return string?
local function clone()
  local here = debug.getinfo(1, 'S').source:sub(2)
  local root = vim.fn.fnamemodify(vim.uv.fs_realpath(here) or here, ':p:h:h:h:h:h')
  return vim.uv.fs_stat(root .. '/ocelot_lsp') and root or nil
end

--- On PATH, or in pipx's folder, or where `make setup` puts it.
---@return string
function M.locate()
  local root = clone()
  local places = { 'ocelot', vim.fs.normalize('~/.local/bin/ocelot'), root and root .. '/.venv/bin/ocelot' }
  return vim.iter(places):find(function(place)
    return vim.fn.executable(place) == 1
  end) or 'ocelot'
end

---@return string?
function M.advice_if_missing()
  local cmd = vim.lsp.config.ocelot.cmd
  if type(cmd) ~= 'table' or vim.fn.executable(cmd[1]) == 1 then
    return nil
  end
  local root = clone()
  local install = root and ('`pipx install %s`'):format(vim.fn.shellescape(root))
    or '`pipx install .` in a clone of Ocelot'
  local advice = "'%s' was not found. Run %s (it is not on PyPI), "
    .. "or give its path: vim.lsp.config('ocelot', { cmd = { '/path/to/ocelot', 'serve' } })"
  return advice:format(cmd[1], install)
end

---@param message string
---@param level? integer
function M.notify(message, level)
  vim.cmd.redraw() -- a long message waits for Enter, and the tests that it speaks of should be in view by then
  vim.notify('Ocelot: ' .. message, level)
end

--- The server tells of a cancelled run itself.
---@param err? lsp.ResponseError
function M.report(err)
  if err and err.code ~= vim.lsp.protocol.ErrorCodes.RequestCancelled then
    M.notify(err.message, vim.log.levels.ERROR)
  end
end

---@return vim.lsp.Client?
function M.client()
  return vim.lsp.get_clients({ name = 'ocelot' })[1]
end

--- Call `use` with the client, once it is up: a command may be typed in the second that the server takes to start.
---@param use fun(client: vim.lsp.Client)
---@param failed fun(err: lsp.ResponseError)
local function with_client(use, failed)
  local client = vim.iter(vim.lsp.get_clients({ name = 'ocelot', _uninitialized = true })):find(function(each)
    return not each:is_stopped()
  end)
  if not client then
    local advice = 'The server is not running. :edit starts it, and :checkhealth ocelot looks for the cause.'
    failed({ code = 0, message = M.advice_if_missing() or advice })
  elseif client.initialized then
    use(client)
  else
    vim.defer_fn(function()
      with_client(use, failed)
    end, 50)
  end
end

---@param command string
---@param argument table
---@param done? fun(result: any)
---@param failed? fun(err: lsp.ResponseError) By default the error is shown.
function M.execute(command, argument, done, failed)
  failed = failed or M.report
  with_client(function(client)
    client:request('workspace/executeCommand', { command = command, arguments = { argument } }, function(err, result)
      if err then
        failed(err)
      elseif done then
        done(result)
      end
    end)
  end, failed)
end

--- Leave the outline to another server, such as clangd, unless the user asked for ours.
---@param client vim.lsp.Client
---@param buffer integer
function M.yield_symbols(client, buffer)
  local outliners = vim.lsp.get_clients({ bufnr = buffer, method = 'textDocument/documentSymbol' })
  if #outliners > 1 and not vim.tbl_get(client.config, 'init_options', 'documentSymbols') then
    client.server_capabilities.documentSymbolProvider = false
  end
end

return M
