-- The :Ocelot command and its completion.

local actions = require('ocelot.actions')
local server = require('ocelot.server')

local M = {}

local function generate(options)
  return function(scope)
    server.execute('ocelot.generate', vim.tbl_extend('force', scope, options))
  end
end

---@class ocelot.Subcommand
---@field run fun(scope: ocelot.Scope, line: integer)
---@field name? 'cursor'|'file' It takes a function's name, and this is what it acts on without one.

---@type table<string, ocelot.Subcommand>
local SUBCOMMANDS = {
  pick = { run = actions.pick },
  generate = { run = generate({}), name = 'cursor' },
  ranges = { run = actions.ranges, name = 'cursor' },
  insert = { run = generate({ inline = true }), name = 'cursor' },
  skeleton = { run = generate({ inline = true, skeleton = true }), name = 'cursor' },
  file = { run = generate({}) },
  run = { run = actions.run, name = 'file' },
  measure = {
    run = function(scope)
      actions.run(vim.tbl_extend('force', scope, { coverage = true }))
    end,
    name = 'file',
  },
  reach = {
    run = function(scope, line)
      actions.with_function_at(scope.uri, line, generate({ line = line }))
    end,
  },
  cancel = {
    run = function(scope)
      server.execute('ocelot.cancel', scope)
    end,
    name = 'file',
  },
  coverage = { run = require('ocelot.signs').toggle },
}

local NAMES = vim.tbl_keys(SUBCOMMANDS)
table.sort(NAMES)

---@param words string[]
---@return string?
local function mistake_in(words)
  local subcommand = SUBCOMMANDS[words[1]]
  if not subcommand then
    return ("There is no ':Ocelot %s'. There are: %s."):format(words[1], table.concat(NAMES, ', '))
  elseif #words > (subcommand.name and 2 or 1) then
    return ("':Ocelot %s' takes %s."):format(words[1], subcommand.name and "one function's name" or 'no argument')
  elseif vim.bo.filetype ~= 'c' then
    return 'Open a C file first.'
  elseif vim.api.nvim_buf_get_name(0) == '' then
    return 'Save this buffer first, with a name that ends in .c.'
  end
end

---@param words string[]
function M.run(words)
  words = #words > 0 and words or { 'pick' }
  local mistake = mistake_in(words)
  if mistake then
    return server.notify(mistake, vim.log.levels.ERROR)
  end
  local subcommand, uri, line = SUBCOMMANDS[words[1]], vim.uri_from_bufnr(0), vim.fn.line('.') - 1
  if subcommand.name == 'cursor' and not words[2] then
    actions.with_function_at(uri, line, function(target)
      subcommand.run(target, line)
    end)
  else
    subcommand.run({ uri = uri, ['function'] = words[2] }, line)
  end
end

local PATIENCE = 3000 -- milliseconds; completion blocks the editor

local function function_names()
  local client = vim.bo.filetype == 'c' and server.client()
  local params = { command = 'ocelot.listFunctions', arguments = { { uri = vim.uri_from_bufnr(0) } } }
  local answer = client and client:request_sync('workspace/executeCommand', params, PATIENCE)
  return vim.tbl_map(function(each)
    return each.name
  end, answer and answer.result or {})
end

---@param line string The command line, up to the cursor.
---@return string[]
function M.complete(line)
  local words = vim.split(line:match('Oc%a*%s+(.*)') or '', '%s+')
  local takes_name = #words == 2 and vim.tbl_get(SUBCOMMANDS, words[1], 'name')
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, words[#words])
  end, #words == 1 and NAMES or takes_name and function_names() or {})
end

return M
