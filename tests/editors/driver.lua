-- Steps that a user takes in Neovim. A scenario uses them, and returns what the test should look at.

local M = { messages = {} }

local PATIENCE = 60000 -- milliseconds; it only ends a test that would hang

vim.notify = function(message)
  table.insert(M.messages, message)
end

local function wait_for(what, condition)
  assert(vim.wait(PATIENCE, condition, 10), 'gave up waiting for ' .. what)
end

function M.wait_for_server()
  wait_for('the server', function()
    return #vim.lsp.get_clients({ name = 'ocelot', bufnr = 0 }) > 0
  end)
end

--- Put the cursor on `text` in `file`, take the action titled `title`, and wait for what the server says.
function M.act(file, text, title)
  vim.cmd.edit(vim.fn.fnameescape(file))
  M.wait_for_server()
  assert(vim.fn.search(text, 'cw') > 0, text .. ' is not in ' .. file)
  vim.ui.select = function(choices, _, choose)
    choose(vim.iter(choices):find(function(choice)
      return choice.action.title == title
    end))
  end
  local heard = #M.messages
  vim.lsp.buf.code_action()
  wait_for('a message', function()
    return #M.messages > heard
  end)
end

--- Run a scenario, write what it returns to `result.json`, and quit.
function M.play(scenario)
  local ok, result = xpcall(dofile, debug.traceback, scenario)
  if not ok then
    io.stderr:write(result, '\n', vim.inspect(M.messages), '\n')
    vim.cmd('cquit')
  end
  result.messages = M.messages
  vim.fn.writefile({ vim.json.encode(result) }, 'result.json')
  vim.cmd('qall!')
end

return M
