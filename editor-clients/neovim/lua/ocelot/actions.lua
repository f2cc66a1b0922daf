-- What the user can ask for, by :Ocelot, a lens or a code action.

local server = require('ocelot.server')

local M = {}

---@param uri string
---@param use fun(functions: table[])
local function with_functions(uri, use)
  server.execute('ocelot.listFunctions', { uri = uri }, function(functions)
    if #functions == 0 then
      server.notify(vim.fs.basename(vim.uri_to_fname(uri)) .. ' defines no function.', vim.log.levels.WARN)
    else
      use(functions)
    end
  end)
end

local function choose(uri, functions, use)
  local options = {
    prompt = 'Generate TC for…',
    kind = 'ocelot.function',
    format_item = function(each)
      return each.signature
    end,
  }
  vim.ui.select(functions, options, function(choice)
    if choice then
      use({ uri = uri, ['function'] = choice.name })
    end
  end)
end

--- Find the function at a line, which counts from 0. Outside any function, ask.
---@param uri string
---@param line integer
---@param use fun(target: ocelot.Scope)
function M.with_function_at(uri, line, use)
  with_functions(uri, function(functions)
    local found = vim.iter(functions):find(function(each)
      return each.range.start.line <= line and line <= each.range['end'].line
    end)
    if found then
      use({ uri = uri, ['function'] = found.name })
    else
      choose(uri, functions, use)
    end
  end)
end

---@param scope ocelot.Scope
function M.pick(scope)
  with_functions(scope.uri, function(functions)
    choose(scope.uri, functions, M.ranges)
  end)
end

---@param target ocelot.Scope
function M.ranges(target)
  require('ocelot.dialog').open(target)
end

local QUICKFIX_TITLE = 'Ocelot: failed tests'

--- Failures go to the quickfix list, since their file may not be open. A run without any leaves other lists alone.
---@param scope ocelot.Scope
function M.run(scope)
  server.execute('ocelot.runTests', scope, function(answer)
    require('ocelot.signs').show_measured(answer.coverage or {})
    local items = {}
    for _, result in ipairs(answer.results) do
      if result.status ~= 'passed' then
        local text = ('%s: %s'):format(result.name, result.message)
        table.insert(items, { filename = vim.uri_to_fname(result.testUri), lnum = result.line + 1, text = text })
      end
    end
    local is_ours = vim.fn.getqflist({ title = 0 }).title == QUICKFIX_TITLE
    if is_ours or #items > 0 then
      local window = vim.api.nvim_get_current_win()
      vim.fn.setqflist({}, is_ours and 'r' or ' ', { title = QUICKFIX_TITLE, items = items })
      vim.cmd('botright cwindow')
      pcall(vim.api.nvim_set_current_win, window) -- it is gone if it was the list's own
    end
  end)
end

return M
