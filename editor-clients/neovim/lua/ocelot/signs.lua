-- Coverage in the sign column.

local server = require('ocelot.server')

local M = {}

local namespace = vim.api.nvim_create_namespace('ocelot.signs')

local SIGNS = {
  covered = { '┃', 'OcelotCovered' },
  partial = { '◐', 'OcelotPartial' },
  open = { '✗', 'OcelotOpen' },
  unreachable = { '∅', 'OcelotUnreachable' },
}
local PRIORITY = 11 -- above a hint, whose sign says less, and below a warning

--- What is left to do outranks what is dead, which outranks what is done.
---@param has table<string, boolean> The statuses of a line's goals.
local function sign_of(has)
  if has.open then
    return has.covered and SIGNS.partial or SIGNS.open
  end
  return has.unreachable and SIGNS.unreachable or SIGNS.covered
end

--- What `:Ocelot measure` found, by buffer. It is shown in place of the goals until the buffer or its results change.
---@type table<integer, { tick: integer, lines: table[] }>
local measured = {}

--- The statuses on each line.
local function statuses(buffer, coverage)
  local lines = vim.defaulttable(function()
    return {}
  end)
  local run = measured[buffer]
  if run and run.tick == vim.b[buffer].changedtick then
    for _, each in ipairs(run.lines) do
      for _, count in ipairs({ each.count, unpack(each.branches) }) do
        lines[each.line][count > 0 and 'covered' or 'open'] = true
      end
    end
    return lines
  end
  for _, each in ipairs(coverage) do
    for _, goal in ipairs(each.stale and {} or each.goals) do
      lines[goal.line][goal.status] = true
    end
  end
  return lines
end

local function draw(buffer, coverage)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for line, has in pairs(vim.g.ocelot_signs == false and {} or statuses(buffer, coverage)) do
    local text, group = unpack(sign_of(has))
    local mark = { sign_text = text, sign_hl_group = group, priority = PRIORITY, strict = false }
    vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, mark)
  end
end

local function refresh(buffer)
  local tick = vim.b[buffer].changedtick
  local function answered(coverage)
    if not vim.api.nvim_buf_is_loaded(buffer) then
      return
    elseif vim.b[buffer].changedtick == tick then
      draw(buffer, coverage)
    else
      refresh(buffer) -- the answer's lines are those of an older text
    end
  end
  server.execute('ocelot.coverage', { uri = vim.uri_from_bufnr(buffer) }, answered, function()
    answered({})
  end)
end

--- Redraw a buffer's signs from the server's results.
---@param uri? string Without it, every C buffer, and what was measured stays.
function M.refresh(uri)
  local client = server.client()
  for buffer in pairs(client and client.attached_buffers or {}) do
    local is_named = uri and vim.uri_to_fname(uri) == vim.api.nvim_buf_get_name(buffer)
    if is_named then
      measured[buffer] = nil
    end
    if (is_named or not uri) and vim.bo[buffer].filetype == 'c' then
      refresh(buffer)
    end
  end
end

---@param files table[] The `coverage` of the answer to `ocelot.runTests`.
function M.show_measured(files)
  for _, file in ipairs(files) do
    local buffer = vim.uri_to_bufnr(file.uri)
    if vim.api.nvim_buf_is_loaded(buffer) then
      measured[buffer] = { tick = vim.b[buffer].changedtick, lines = file.lines }
      draw(buffer, {})
      vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI' }, {
        buffer = buffer,
        once = true,
        callback = function()
          refresh(buffer)
        end,
      })
    end
  end
end

function M.toggle()
  vim.g.ocelot_signs = vim.g.ocelot_signs == false
  M.refresh()
end

return M
